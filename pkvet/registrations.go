package pkvet

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// registrations is a fact about a package: the types that it and its imports register.
// Each is named by its package path and its name, with no type arguments.
//
// A generic function may register one of its type parameters. The sets then have that
// parameter too, so that the function's callers are known to register their arguments.
type registrations struct {
	Translated map[string]bool

	// Reshaped has the types that have a conversion or are retagged. Their source no longer tells
	// which tags they take.
	Reshaped map[string]bool
}

func (*registrations) AFact() {}

func (r *registrations) String() string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Translated)), maps.Keys(r.Reshaped))
	slices.Sort(names)
	return "registers " + strings.Join(names, ", ")
}

// findRegistrations returns the package's registrations, and exports them to its importers.
func findRegistrations(pass *analysis.Pass) *registrations {
	all := &registrations{Translated: map[string]bool{}, Reshaped: map[string]bool{}}
	for _, imported := range pass.Pkg.Imports() {
		var inherited registrations
		if pass.ImportPackageFact(imported, &inherited) {
			maps.Copy(all.Translated, inherited.Translated)
			maps.Copy(all.Reshaped, inherited.Reshaped)
		}
	}
	if pass.Pkg.Path() != pkPath {
		addRegistered(pass.TypesInfo, all.Translated, "Register", "RegisterIn")
		addRegistered(pass.TypesInfo, all.Reshaped, "RegisterConversion", "RegisterConversionIn", "Retag", "RetagIn")
	}
	if len(all.Translated) > 0 || len(all.Reshaped) > 0 {
		pass.ExportPackageFact(all)
	}
	return all
}

// addRegistered adds to set each type that a package gives to one of pk's named functions,
// whether directly or through generic functions.
func addRegistered(info *types.Info, set map[string]bool, pkFunctions ...string) {
	parameters := parameterNames(info)
	for size := -1; size != len(set); {
		size = len(set)
		for name, instance := range info.Instances {
			function, isFunction := info.Uses[name].(*types.Func)
			for i := 0; isFunction && i < instance.TypeArgs.Len(); i++ {
				if i == 0 && isPk(function, pkFunctions...) || set[parameterName(function, i)] {
					argument := instance.TypeArgs.At(i)
					set[cmp.Or(parameters[argument], fullName(argument))] = true
				}
			}
		}
	}
}

// parameterNames names the type parameters of the functions that a package declares.
func parameterNames(info *types.Info) map[types.Type]string {
	names := map[types.Type]string{}
	for _, declared := range info.Defs {
		if function, ok := declared.(*types.Func); ok {
			parameters := function.Signature().TypeParams()
			for i := range parameters.Len() {
				names[parameters.At(i)] = parameterName(function, i)
			}
		}
	}
	return names
}

func parameterName(function *types.Func, index int) string {
	return fmt.Sprintf("%s[%d]", function.FullName(), index)
}
