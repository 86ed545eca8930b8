package generated_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/gogen"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

var (
	first   = flag.Int("random.first", 0, "the number of the first random type of each of three families")
	count   = flag.Int("random.count", 10, "how many random types of each family to try")
	arch    = flag.String("random.arch", runtime.GOARCH, "the GOARCH to run their code on")
	goFlags = flag.String("random.flags", "", "flags of go test to run their code with, such as -race")

	compiled = flag.Bool("random.compiled", false, "say that their code is in this binary")
)

func randomSubjects() []conformance.Subject {
	return slices.Concat(conformance.Mixed(*first, *count), conformance.Nested(*first, *count), conformance.Wide(*first, *count))
}

func bindSubject(t *testing.T, s conformance.Subject) *bind.Binding {
	registry := pk.NewRegistry()
	require.NoError(t, shapes.Register(registry))
	b, err := bindtest.Bind(s.Shape.Type, append([]pk.Option{pk.WithRegistry(registry), conformance.Generated.Option()}, s.Options...)...)
	require.NoError(t, err)
	return b
}

// The test writes code for random types, and runs itself again with that code compiled in.
func TestRandomTypes(t *testing.T) {
	if *compiled {
		runSuite(t)
		return
	}
	// The types are made of those in package shapes, so the file is compiled as a part of that.
	path, err := filepath.Abs("../shapes/pk_gen.go")
	require.NoError(t, err)
	file, err := gogen.NewFile(path)
	require.NoError(t, err)
	for _, s := range randomSubjects() {
		file.Add(bindSubject(t, s).Plan, shapes.MixedVersion)
	}
	source, err := file.Source()
	require.NoError(t, err)
	require.NotContains(t, source, "unsafe")
	require.NotContains(t, source, "not generated yet", "teach package gogen and signature.go the new option")

	overlay := testutil.Overlay(t, map[string]string{path: source})
	testutil.VetOverlay(t, overlay, "../shapes")
	runGo(t, slices.Concat([]string{"test", "-vet=off", overlay}, strings.Fields(*goFlags), []string{
		"-count=1", "-run=^TestRandomTypes$", ".", "-random.compiled", fmt.Sprint("-random.first=", *first), fmt.Sprint("-random.count=", *count),
	})...)
}

func runGo(t *testing.T, args ...string) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOARCH="+*arch)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func runSuite(t *testing.T) {
	all := randomSubjects()
	subjects := slices.DeleteFunc(slices.Clone(all), func(s conformance.Subject) bool { return !bindSubject(t, s).IsGenerated() })
	least := len(all) * 3 / 4
	if strconv.IntSize == 32 {
		least = len(all) / 2 // code that a 64-bit CPU wrote does not serve a type with an int
	}
	require.GreaterOrEqual(t, len(subjects), least, "types with generated code")
	conformance.Run(t, conformance.Generated, subjects...)
}
