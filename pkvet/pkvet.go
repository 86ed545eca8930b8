// Package pkvet is an analyzer that reports mistakes in pk tags before the program runs.
//
// It reports each bad tag at its line, by the same rules and in the same words as pk
// does at run time. It also reports a key that was meant to be pk, such as pkk:"bits=3".
// With the flag -strict, it adds what pk.Strict refuses.
//
// A program may register a translator, a conversion or a union anywhere. So the analyzer stays
// silent about a type that has no encoding, and about a tag that one of those could make right.
package pkvet

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/schema"
)

// Analyzer checks pk tags. It works with any driver of package analysis.
var Analyzer = &analysis.Analyzer{
	Name:      "pkvet",
	Doc:       "report mistakes in pk tags",
	URL:       "https://pkg.go.dev/github.com/pkwire/pk/pkvet",
	Requires:  []*analysis.Analyzer{inspect.Analyzer},
	FactTypes: []analysis.Fact{new(registrations)},
	Run:       run,
}

// strict is set in init, since Analyzer refers to the functions that read it.
var strict *bool

func init() { strict = Analyzer.Flags.Bool("strict", false, "also report what pk.Strict refuses") }

// pkRules returns the rules of a registry in which nothing has been registered.
func pkRules() schema.Rules { return bind.DefaultRegistry().Rules }

// A checker checks one package.
type checker struct {
	pass     *analysis.Pass
	standIns *standIns

	syntax map[*types.Var]*ast.Field // of each field that the package declares

	// reports has at most one diagnostic for each node, since a second mistake often follows from the first.
	reports map[ast.Node]analysis.Diagnostic
}

// A declaredStruct is a struct type in the package's source.
type declaredStruct struct {
	fields *types.Struct
	whole  types.Type // the named type, if it has a name
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		pass:     pass,
		standIns: newStandIns(findRegistrations(pass)),
		syntax:   map[*types.Var]*ast.Field{},
		reports:  map[ast.Node]analysis.Diagnostic{},
	}
	source, _ := pass.ResultOf[inspect.Analyzer].(*inspector.Inspector)
	structs := c.findStructs(source)
	for _, s := range structs {
		for field := range s.fields.Fields() {
			c.checkGrammar(c.syntax[field])
		}
	}
	c.checkMeanings(structs, findMessages(pass, source))
	c.checkRetags(source)

	bySource := func(a, b analysis.Diagnostic) int { return int(a.Pos - b.Pos) }
	for _, diagnostic := range slices.SortedFunc(maps.Values(c.reports), bySource) {
		pass.Report(diagnostic)
	}
	return nil, nil //nolint:nilnil // the analyzer has no result
}

// findStructs returns every struct type in the package, and notes the syntax of its fields.
func (c *checker) findStructs(source *inspector.Inspector) (structs []declaredStruct) {
	for cursor := range source.Root().Preorder((*ast.StructType)(nil)) {
		syntax, _ := cursor.Node().(*ast.StructType)
		fields, ok := c.pass.TypesInfo.TypeOf(syntax).(*types.Struct)
		if !ok {
			continue
		}
		s := declaredStruct{fields: fields, whole: fields}
		if spec, isNamed := cursor.Parent().Node().(*ast.TypeSpec); isNamed {
			s.whole = c.pass.TypesInfo.TypeOf(spec.Name)
		}
		structs = append(structs, s)

		// One line may declare several fields, and an embedded field has no name.
		next := 0
		for _, line := range syntax.Fields.List {
			for range max(len(line.Names), 1) {
				c.syntax[fields.Field(next)] = line
				next++
			}
		}
	}
	return structs
}

// report reports something about a node, unless the node has a report already.
func (c *checker) report(node ast.Node, message string, fixes []analysis.SuggestedFix) {
	if _, isReported := c.reports[node]; !isReported {
		c.reports[node] = analysis.Diagnostic{Pos: node.Pos(), End: node.End(), Message: message, SuggestedFixes: fixes}
	}
}

// reportField reports an error at the field's tag, or at the field if it has no tag.
func (c *checker) reportField(field *ast.Field, err error) {
	if field.Tag == nil {
		c.report(field, err.Error(), nil)
		return
	}
	c.report(field.Tag, err.Error(), fixesFor(field.Tag, err))
}
