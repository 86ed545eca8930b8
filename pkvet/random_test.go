package pkvet_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/pkvet"
)

const shapesPath = "github.com/pkwire/pk/internal/shapes"

var randomCount = flag.Int("types", 600, "how many random types to check")

// randomTypes returns types that pk accepts. Each is followed by a copy in which one field has
// the tag of some other field, which is seldom right.
func randomTypes() (all []reflect.Type) {
	draw := rapid.Custom(func(t *rapid.T) reflect.Type {
		families := []func(*rapid.T, int) shapes.Shape{shapes.Struct, shapes.Mixed, shapes.Versioned}
		return rapid.SampledFrom(families).Draw(t, "family")(t, 2).Type
	})
	random := rand.New(rand.NewPCG(1, 2))
	var tags []reflect.StructTag
	for seed := range *randomCount {
		t := draw.Example(seed)
		if t.Kind() != reflect.Struct || t.Name() != "" || t.NumField() == 0 {
			continue
		}
		var fields []reflect.StructField
		for field := range t.Fields() {
			fields = append(fields, field)
			tags = append(tags, field.Tag)
		}
		fields[random.IntN(len(fields))].Tag = tags[random.IntN(len(tags))]
		all = append(all, t, reflect.StructOf(fields))
	}
	return all
}

// source returns t as Go source on one line, and adds the packages that it names to imports.
func source(t reflect.Type, imports map[string]bool) string {
	switch {
	case t.Name() != "":
		imports[t.PkgPath()] = true
		return strings.NewReplacer(shapesPath+".", "", "shapes.", "").Replace(t.String())
	case t.Kind() == reflect.Pointer:
		return "*" + source(t.Elem(), imports)
	case t.Kind() == reflect.Slice:
		return "[]" + source(t.Elem(), imports)
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), source(t.Elem(), imports))
	case t.Kind() == reflect.Map:
		return fmt.Sprintf("map[%s]%s", source(t.Key(), imports), source(t.Elem(), imports))
	case t.Kind() == reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			if field.Anonymous {
				field.Name = ""
			}
			fields = append(fields, fmt.Sprintf("%s %s %q", field.Name, source(field.Type, imports), field.Tag))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	default:
		return t.String()
	}
}

// analyze returns the reports for each type, by its index.
func analyze(t *testing.T, all []reflect.Type) map[int]string {
	imports := map[string]bool{"github.com/pkwire/pk": true}
	var body strings.Builder
	for _, each := range all {
		// Each type is given to Compile, so that all of it is checked as pk checks it.
		fmt.Fprintf(&body, "var _ = pk.MustCompile[%s]\n", source(each, imports))
	}
	delete(imports, "")
	delete(imports, shapesPath)
	head := "package shapes;" // where the unexported types can be named
	for path := range imports {
		head += fmt.Sprintf("import %q;", path)
	}

	file, err := filepath.Abs("../internal/shapes/drawn.go")
	require.NoError(t, err)
	config := &packages.Config{Mode: packages.LoadAllSyntax, Overlay: map[string][]byte{file: []byte(head + body.String())}}
	loaded, err := packages.Load(config, shapesPath)
	require.NoError(t, err)
	require.Empty(t, loaded[0].Errors)
	graph, err := checker.Analyze([]*analysis.Analyzer{pkvet.Analyzer}, loaded, nil)
	require.NoError(t, err)
	require.NoError(t, graph.Roots[0].Err)

	reports := map[int]string{}
	for _, diagnostic := range graph.Roots[0].Diagnostics {
		if position := loaded[0].Fset.Position(diagnostic.Pos); position.Filename == file {
			reports[position.Line-1] += diagnostic.Message + "\n"
		}
	}
	return reports
}

// blamesNamedType reports whether err is about a field of t whose type mentions a declared
// one. That may have a conversion, and then takes any tag.
func blamesNamedType(t reflect.Type, err error) bool {
	for field := range t.Fields() {
		imports := map[string]bool{}
		source(field.Type, imports)
		delete(imports, "")
		if len(imports) > 0 && strings.Contains(err.Error(), "field "+field.Name+" of ") {
			return true
		}
	}
	return false
}

func TestItAgreesWithPkOnRandomTypes(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, shapes.Register(registry))
	empty := pk.NewRegistry()
	all := randomTypes()
	compare := func(t *testing.T) {
		reports := analyze(t, all)
		wrong := 0
		for i, each := range all {
			_, err := registry.Marshal(reflect.New(each).Interface())
			if !errors.Is(err, pk.ErrType) {
				assert.Empty(t, reports[i], "pk accepts %s", each)
				continue
			}

			// The source cannot show a mistake that comes of what is registered, such as a union's codes.
			_, unregisteredErr := empty.Marshal(reflect.New(each).Interface())
			if strings.Contains(err.Error(), ", tagged `") && fmt.Sprint(unregisteredErr) == err.Error() && !blamesNamedType(each, err) {
				wrong++
				assert.NotEmpty(t, reports[i], "%v in %s", err, each)
			}
		}
		require.Greater(t, wrong, len(all)/10)
	}

	t.Run("default", compare)
	beStrict(t)
	registry.SetStrict(true)
	empty.SetStrict(true)
	t.Run("strict", compare)
}
