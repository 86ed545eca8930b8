package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkwire/pk/internal/mutate/probe"
)

// A test is one Test, Example or Fuzz function in a compiled test binary.
type test struct {
	name   string
	pkg    goPackage
	binary string

	// These come from the run with no mutant switched on.
	elapsed time.Duration
	notices []int // the mutants that would change a condition in this test
}

func (t *test) String() string { return filepath.Base(t.pkg.Dir) + "." + t.name }

// compileTests builds the test binary of each package in dir, and lists its tests.
func compileTests(dir, overlay string, packages []goPackage) (tests []*test, err error) {
	for i, pkg := range packages {
		if len(pkg.TestGoFiles)+len(pkg.XTestGoFiles) == 0 {
			continue
		}
		binary := filepath.Join(dir, fmt.Sprintf("package%d.test", i))
		if _, err := output("", "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary, pkg.ImportPath); err != nil {
			return nil, err
		}
		names, err := output(pkg.Dir, binary, "-test.list", "^(Test|Example|Fuzz)")
		if err != nil {
			return nil, err
		}
		for _, name := range strings.Fields(string(names)) {
			tests = append(tests, &test{name: name, pkg: pkg, binary: binary})
		}
	}
	return tests, nil
}

// run runs t in a process of its own, with one more environment variable.
func (t *test) run(timeout time.Duration, variable, value string) (report []byte, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, t.binary, "-test.run", "^"+t.name+"$", "-test.failfast", "-test.paniconexit0")
	command.Dir = t.pkg.Dir
	command.Env = append(os.Environ(), variable+"="+value)
	command.WaitDelay = time.Second
	report, err = command.CombinedOutput()
	return report, cmp.Or(ctx.Err(), err)
}

// record runs t with no mutant switched on, and notes which mutants it would notice.
func (t *test) record(dir string) error {
	file, err := os.CreateTemp(dir, "log")
	if err != nil {
		return err
	}
	file.Close()
	const timeoutOfGoTest = 10 * time.Minute
	start := time.Now()
	if report, err := t.run(timeoutOfGoTest, probe.LogVariable, file.Name()); err != nil {
		// Its failure would say nothing about a mutant, so it gets none.
		log.Printf("%v fails with no mutant, and is left out: %v\n%.1000s", t, err, report)
		return nil
	}
	t.elapsed = time.Since(start)
	lines, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	for _, line := range strings.Fields(string(lines)) {
		number, err := strconv.Atoi(line)
		if err != nil {
			return err
		}
		t.notices = append(t.notices, number)
	}
	return nil
}

// judge runs the tests that would notice m, in their order, until one fails. Any
// other test does just what it does without m, and so would pass.
func judge(m *mutant, tests []*test) (killed bool, how string) {
	tried := 0
	for _, t := range tests {
		if !slices.Contains(t.notices, m.number) {
			continue
		}
		tried++
		timeout := 10*t.elapsed + 10*time.Second
		report, err := t.run(timeout, probe.ActiveVariable, strconv.Itoa(m.number))
		if err == nil {
			continue
		}
		// A test may fail by chance on a busy machine, so it must fail twice.
		if _, again := t.run(timeout, probe.ActiveVariable, strconv.Itoa(m.number)); again == nil {
			continue
		}
		if bytes.Contains(report, []byte("out of memory")) {
			return true, fmt.Sprintf("%v, out of memory", t)
		}
		return true, fmt.Sprintf("%v, %v", t, err)
	}
	if tried == 0 {
		return false, "no test makes its condition come out differently"
	}
	return false, fmt.Sprintf("%d tests pass", tried)
}
