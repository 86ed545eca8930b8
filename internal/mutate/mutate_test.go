package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichConditionsAreChecks(t *testing.T) {
	const source = `package p

func f() bool {
	for i := 0; i < n; i++ {
		if quick {
			return true
		}
	}
	if err != nil {
		return false
	}
	if _, err := aead.Open(b); err != nil {
		return false
	}
	if !hmac.Equal(a, b) || size > most {
		return false
	}
	ok = d.Descend() && d.Record()
	return depth <= limit || d.Fail()
}
`
	mutants, err := findMutants("p.go", "p.go", []byte(source))
	require.NoError(t, err)
	var got []string
	for _, m := range mutants {
		got = append(got, m.String())
	}
	require.Equal(t, []string{
		"p.go:12: err != nil always false",
		"p.go:15: hmac.Equal(a, b) always true",
		"p.go:15: size > most with >=",
		"p.go:15: size > most always false",
		"p.go:18: d.Descend() always true",
		"p.go:19: depth <= limit with <",
		"p.go:19: depth <= limit always true",
	}, got)
}

func TestAMutantSurvivesOnlyIfNoTestNoticesIt(t *testing.T) {
	const dir = "./testdata/gate"
	var report bytes.Buffer
	require.NoError(t, run(options{packages: []string{dir}, seed: 1, size: 99, tests: dir}, &report))
	for mutant, want := range map[string]string{
		"age < 18 with <=":      "killed",
		"age < 18 always false": "killed",
		"age > 99 with >=":      "SURVIVED", // no test has that age
		"age > 99 always false": "SURVIVED", // a test has such an age, and does not look at the result
	} {
		require.Regexp(t, fmt.Sprintf(`(?m)^%s .*: %s \(`, want, mutant), report.String())
	}
	require.Contains(t, report.String(), "age > 99 always false (1 tests pass)")
	require.True(t, strings.HasSuffix(report.String(), "2 of 4 mutants were killed\n"), report.String())
}
