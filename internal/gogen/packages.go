package gogen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// BuildTag leaves a generated file out of the build. A file that names a field which
// is gone does not compile, and the test that would write it again is built with it.
const BuildTag = "nopkgen"

// A goPackage is what the go command and the source say of a package. Package reflect cannot
// tell a type that a file can name from one that is declared in a function or a test.
type goPackage struct {
	ImportPath, Name, Dir                          string
	GoFiles, CgoFiles, TestGoFiles, IgnoredGoFiles []string
	Deps                                           []string
	Standard                                       bool
	Error                                          *struct{ Err string }

	types       map[string]bool // that are declared at package level
	conditional map[string]bool // the types that some builds lack, or declare in another way
	declared    map[string]bool // every name at package level, with those of the tests and of other builds
}

// loadPackage reads the package that pattern stands for in dir. The types of its
// tests count if forTests is set.
func loadPackage(dir, pattern string, forTests bool) (*goPackage, error) {
	const members = "ImportPath,Name,Dir,GoFiles,CgoFiles,TestGoFiles,IgnoredGoFiles,Deps,Standard,Error"
	var stderr bytes.Buffer
	list := exec.Command("go", "list", "-e", "-tags", BuildTag, "-json="+members, pattern)
	list.Dir = dir
	list.Stderr = &stderr
	listing, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list in %s: %w: %s", dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	p := &goPackage{types: map[string]bool{}, conditional: map[string]bool{}, declared: map[string]bool{}}
	if err := json.Unmarshal(listing, p); err != nil {
		return nil, fmt.Errorf("go list in %s: %w", dir, err)
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.TestGoFiles, p.IgnoredGoFiles) {
		source, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return nil, err
		}
		// The compiler reports a syntax error, and one in a file of another build is no reason to stop.
		file, _ := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments|parser.SkipObjectResolution)
		isGenerated := slices.Contains(p.IgnoredGoFiles, name) && bytes.Contains(source, []byte(generatedMark))
		if isGenerated || file.Name.Name != p.Name {
			continue
		}
		typeNames, otherNames := namesOf(file)
		for _, declared := range slices.Concat(typeNames, otherNames) {
			p.declared[declared] = true
		}
		isConditional := p.isConditional(name, file)
		for _, typeName := range typeNames {
			p.types[typeName] = forTests || !strings.HasSuffix(name, "_test.go")
			p.conditional[typeName] = isConditional
		}
	}
	return p, nil
}

// namesOf returns the names that a file declares at package level.
func namesOf(file *ast.File) (types, others []string) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
			others = append(others, function.Name.Name)
		}
		group, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				types = append(types, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					others = append(others, name.Name)
				}
			}
		}
	}
	return types, others
}

// isConditional reports whether a system, a CPU or a build tag decides if a file of p is built.
// A generated file is in every build, so it would break those that lack a type which it names.
func (p *goPackage) isConditional(name string, file *ast.File) bool {
	// With no system and no CPU, this matches no name such as net_linux.go.
	anywhere := build.Context{ReleaseTags: build.Default.ReleaseTags}
	if matches, _ := anywhere.MatchFile(p.Dir, name); !matches || slices.Contains(slices.Concat(p.CgoFiles, p.IgnoredGoFiles), name) {
		return true
	}
	// Only a constraint that rules a tag out, as !js does, has matched and yet may fail elsewhere.
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return group.Pos() < file.Package && slices.ContainsFunc(group.List, func(c *ast.Comment) bool {
			return constraint.IsGoBuild(c.Text) && strings.Contains(c.Text, "!")
		})
	})
}

// isAt reports whether package reflect would give path for the types of p. For
// package main, that is its import path in a test, and "main" in the program.
func (p *goPackage) isAt(path string) bool {
	return path == p.ImportPath || path == "main" && p.Name == "main"
}

// whyNotImported returns the reason why p cannot import other, or "".
func (p *goPackage) whyNotImported(other *goPackage) string {
	if other.Name == "" || other.Name == "main" {
		return "its package cannot be imported"
	}
	if slices.Contains(other.Deps, p.ImportPath) {
		return "its package imports this one"
	}
	path := "/" + other.ImportPath + "/"
	if i := strings.LastIndex(path, "/internal/"); i == 0 || i > 0 && !strings.HasPrefix("/"+p.ImportPath+"/", path[:i+1]) {
		return "its package is internal"
	}
	return ""
}
