package inspect

import (
	"runtime/debug"
	"strings"
)

// isEditable reports whether the user can change the source of a package. That is not
// so for the standard library, or for a module that the go command has downloaded.
// home is the package of the message's outermost struct.
func isEditable(importPath, home string) bool {
	if importPath == "" || importPath == "main" {
		return true
	}
	if module := moduleOf(strings.TrimSuffix(importPath, "_test")); module != nil {
		return module.isLocal
	}
	// A test binary does not list its dependencies, so there only home is trusted.
	firstElement, _, _ := strings.Cut(importPath, "/")
	isStandard := !strings.Contains(firstElement, ".") && !strings.HasPrefix(importPath, "command-line-arguments")
	return importPath == home && !isStandard
}

type module struct {
	path    string
	isLocal bool // its source is in a folder of the user's
}

// moduleOf returns the module of this program that holds a package, or nil.
func moduleOf(importPath string) (holder *module) {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	modules := []module{{path: build.Main.Path, isLocal: true}}
	for _, dependency := range build.Deps {
		source := dependency
		if dependency.Replace != nil {
			source = dependency.Replace
		}
		modules = append(modules, module{path: dependency.Path, isLocal: source.Version == "" || source.Version == "(devel)"})
	}
	for i, m := range modules {
		holds := strings.HasPrefix(importPath+"/", m.path+"/")
		if holds && (holder == nil || len(m.path) > len(holder.path)) {
			holder = &modules[i]
		}
	}
	return holder
}
