package generated_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/gogen"
	"github.com/pkwire/pk/internal/shapes"
)

// Code for random types takes a minute to compile, so .ci/generated runs these tests. It
// runs the first to write a file, and the second with that file laid over package shapes.
var (
	first = flag.Int("random.first", 0, "the number of the first random type of each family")
	count = flag.Int("random.count", 0, "how many random types of each family to try")
	write = flag.String("random.write", "", "the `file` to write their code to")
)

func randomSubjects(t *testing.T) []conformance.Subject {
	if *count == 0 {
		t.Skip("it needs -random.count; run .ci/generated")
	}
	return slices.Concat(conformance.Mixed(*first, *count), conformance.Nested(*first, *count), conformance.Wide(*first, *count))
}

func bindSubject(t *testing.T, s conformance.Subject) *bind.Binding {
	registry := pk.NewRegistry()
	require.NoError(t, shapes.Register(registry))
	b, err := bindtest.Bind(s.Shape.Type, append([]pk.Option{pk.WithRegistry(registry), conformance.Generated.Option()}, s.Options...)...)
	require.NoError(t, err)
	return b
}

func TestWriteRandomTypes(t *testing.T) {
	subjects := randomSubjects(t)
	file, err := gogen.NewFile("../shapes/pk_gen.go")
	require.NoError(t, err)
	for _, s := range subjects {
		file.Add(bindSubject(t, s).Plan, shapes.MixedVersion)
	}
	source, err := file.Source()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(*write, []byte(source), 0o666))
}

func TestRandomTypes(t *testing.T) {
	all := randomSubjects(t)
	subjects := slices.DeleteFunc(slices.Clone(all), func(s conformance.Subject) bool { return !bindSubject(t, s).IsGenerated() })
	t.Logf("%d of %d types have generated code", len(subjects), len(all))
	require.Greater(t, len(subjects), len(all)*2/3)
	conformance.Run(t, conformance.Generated, subjects...)
}
