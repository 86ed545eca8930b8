// Mutate measures the tests. It plants small bugs, called mutants, in the checks
// of some packages, and reports which of them no test notices.
//
//	go run ./internal/mutate -seed 1 -n 130 ./internal/steps ./internal/engine ./internal/delta
//
// A compile and a whole test run for each mutant would take hours. So all the
// mutants of a sample are compiled in at once, each behind a switch. One run with
// every switch off records the tests in which a mutant would change a condition.
// Only those tests then run against that mutant, the quickest first.
//
// docs/testing.md says how to read the result.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pkwire/pk/internal/mutate/probe"
)

type options struct {
	packages []string
	seed     uint64
	size     int
	only     string
	tests    string
	list     bool
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the sample")
	flag.IntVar(&o.size, "n", 200, "the number of mutants in the sample")
	flag.StringVar(&o.only, "only", "", "try just these mutants of the sample, such as 3,17")
	flag.StringVar(&o.tests, "tests", "./...", "the packages whose tests run, with spaces between them")
	flag.BoolVar(&o.list, "list", false, "print the sample, and run nothing")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: mutate [flags] directory...\nThe packages in and below each directory are mutated.")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.packages = flag.Args()
	if len(o.packages) == 0 || o.size < 1 || o.size > probe.MaxMutants {
		flag.Usage()
		os.Exit(2)
	}
	log.SetFlags(log.Ltime)
	if err := run(o, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(o options, out io.Writer) error {
	mutants, err := sample(o)
	if err != nil {
		return err
	}
	if o.list {
		for _, m := range mutants {
			fmt.Fprintf(out, "%d %v\n", m.number, m)
		}
		return nil
	}

	dir, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tests, err := prepareTests(dir, mutants, strings.Fields(o.tests))
	if err != nil {
		return err
	}

	log.Printf("trying %d mutants", len(mutants))
	var reporting sync.Mutex
	dead := 0
	inParallel(len(mutants), func(i int) {
		killed, how := judge(mutants[i], tests)
		reporting.Lock()
		defer reporting.Unlock()
		verdict := "SURVIVED"
		if killed {
			verdict = "killed"
			dead++
		}
		fmt.Fprintf(out, "%-8s %d %v (%s)\n", verdict, mutants[i].number, mutants[i], how)
	})
	fmt.Fprintf(out, "seed %d: %d of %d mutants were killed\n", o.seed, dead, len(mutants))
	return nil
}

// sample draws the mutants. The same source and options give the same sample.
func sample(o options) ([]*mutant, error) {
	var patterns []string
	for _, dir := range o.packages {
		patterns = append(patterns, dir+"/...")
	}
	packages, err := listPackages(patterns)
	if err != nil {
		return nil, err
	}
	var mutants []*mutant
	for _, pkg := range packages {
		if strings.HasSuffix(pkg.ImportPath, "test") {
			continue // it only helps tests
		}
		for _, name := range pkg.GoFiles {
			file := filepath.Join(pkg.Dir, name)
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			found, err := findMutants(file, path.Join(path.Base(pkg.ImportPath), name), text)
			if err != nil {
				return nil, err
			}
			mutants = append(mutants, found...)
		}
	}
	log.Printf("the packages have %d mutants", len(mutants))

	rand.New(rand.NewPCG(o.seed, 0)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
	mutants = mutants[:min(o.size, len(mutants))]
	for i, m := range mutants {
		m.number = i + 1
	}
	if o.only != "" {
		wanted := strings.Split(o.only, ",")
		mutants = slices.DeleteFunc(mutants, func(m *mutant) bool { return !slices.Contains(wanted, strconv.Itoa(m.number)) })
	}
	if len(mutants) == 0 {
		return nil, errors.New("the sample is empty")
	}
	return mutants, nil
}

// prepareTests compiles the tests with the mutants in them, and records what each
// test would notice. It returns the tests, the quickest first.
func prepareTests(dir string, mutants []*mutant, patterns []string) ([]*test, error) {
	overlay, err := writeOverlay(dir, mutants)
	if err != nil {
		return nil, err
	}
	packages, err := listPackages(patterns)
	if err != nil {
		return nil, err
	}
	log.Print("compiling")
	tests, err := compileTests(dir, overlay, packages)
	if err != nil {
		return nil, err
	}
	log.Printf("running %d tests with no mutant", len(tests))
	errs := make([]error, len(tests))
	inParallel(len(tests), func(i int) { errs[i] = tests[i].record(dir) })
	slices.SortStableFunc(tests, func(a, b *test) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return tests, errors.Join(errs...)
}

// A goPackage is what go list says of a package.
type goPackage struct {
	ImportPath, Dir                    string
	GoFiles, TestGoFiles, XTestGoFiles []string
}

func listPackages(patterns []string) (packages []goPackage, err error) {
	listing, err := output("", "go", append([]string{"list", "-json"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var pkg goPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

// output runs a program in dir, and returns what it prints.
func output(dir, program string, args ...string) ([]byte, error) {
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%v: %w", command, err)
	}
	return printed, nil
}

// inParallel calls work for each number below count, on as many goroutines as GOMAXPROCS.
func inParallel(count int, work func(i int)) {
	numbers := make(chan int)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := range numbers {
				work(i)
			}
		}()
	}
	for i := range count {
		numbers <- i
	}
	close(numbers)
	workers.Wait()
}
