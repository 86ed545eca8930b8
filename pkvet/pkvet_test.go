package pkvet_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/pkwire/pk/pkvet"
)

func beStrict(t *testing.T) {
	require.NoError(t, pkvet.Analyzer.Flags.Set("strict", "true"))
	t.Cleanup(func() { require.NoError(t, pkvet.Analyzer.Flags.Set("strict", "false")) })
}

func TestMistakes(t *testing.T) {
	analysistest.Run(t, ".", pkvet.Analyzer, "./testdata/mistakes", "./testdata/accepted", "./testdata/reshaped")
}

func TestFixes(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, ".", pkvet.Analyzer, "./testdata/fixes")
}

func TestStrict(t *testing.T) {
	beStrict(t)
	analysistest.Run(t, ".", pkvet.Analyzer, "./testdata/strict")
}

func TestTheCommandRunsAloneAndUnderGoVet(t *testing.T) {
	command := filepath.Join(t.TempDir(), "pkvet.exe")
	built, err := exec.Command("go", "build", "-o", command, "./cmd/pkvet").CombinedOutput()
	require.NoError(t, err, "%s", built)

	for _, start := range [][]string{{command}, {"go", "vet", "-vettool=" + command}} {
		run := func(arguments ...string) (string, error) {
			output, err := exec.Command(start[0], append(start[1:], arguments...)...).CombinedOutput()
			return string(output), err
		}
		output, err := run("./testdata/strict")
		require.NoError(t, err, output)

		output, err = run("-strict", "./testdata/strict")
		require.Error(t, err)
		require.Regexp(t, `strict\.go:\d+:\d+: bits=010 is octal`, output)
		require.NotContains(t, output, "Ledger", "an import of an import gives it a translator")
	}
}
