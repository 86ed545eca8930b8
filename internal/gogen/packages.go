package gogen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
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
	ImportPath, Name, Dir          string
	GoFiles, CgoFiles, TestGoFiles []string
	Deps                           []string
	Error                          *struct{ Err string }

	types    map[string]bool // that are declared at package level
	declared map[string]bool // every name at package level, with those of the tests
}

// loadPackage reads the package that pattern stands for in dir. The types of its
// tests count if forTests is set.
func loadPackage(dir, pattern string, forTests bool) (*goPackage, error) {
	var stderr bytes.Buffer
	list := exec.Command("go", "list", "-e", "-tags", BuildTag, "-json=ImportPath,Name,Dir,GoFiles,CgoFiles,TestGoFiles,Deps,Error", pattern)
	list.Dir = dir
	list.Stderr = &stderr
	listing, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list in %s: %w: %s", dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	p := &goPackage{types: map[string]bool{}, declared: map[string]bool{}}
	if err := json.Unmarshal(listing, p); err != nil {
		return nil, fmt.Errorf("go list in %s: %w", dir, err)
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.TestGoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		p.addNames(file, forTests || !strings.HasSuffix(name, "_test.go"))
	}
	return p, nil
}

func (p *goPackage) addNames(file *ast.File, typesCount bool) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
			p.declared[function.Name.Name] = true
		}
		group, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				p.declared[spec.Name.Name] = true
				p.types[spec.Name.Name] = typesCount
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					p.declared[name.Name] = true
				}
			}
		}
	}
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
