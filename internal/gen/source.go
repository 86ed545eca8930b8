package gen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds comments and named constants, where the go command can find the
// source. They never decide a byte, so whatever cannot be found is left out.

// Notes are what the source says of a type.
type Notes struct {
	Doc       string
	Fields    map[string]string // the comment of each field
	Constants []Constant
}

// A Constant is a named value, which is declared in the same package as its type.
type Constant struct {
	Name      string
	Value     string // a decimal integer, or the text of a string
	Doc       string
	IsOfAlias bool // it is declared with an alias of its type
}

type listedPackage struct {
	ImportPath, Dir, Export, Name      string
	Standard, DepOnly                  bool
	GoFiles, TestGoFiles, XTestGoFiles []string
}

// A sourceReader gathers the notes of the types in several packages.
type sourceReader struct {
	files   *token.FileSet
	imports types.Importer
	notes   map[string]*Notes
}

// ReadSource returns the notes of the types in some packages. paths are as package reflect
// gives them. The key of a type is its package's path, a dot and its name.
func ReadSource(paths []string) map[string]*Notes {
	packages := listPackages(paths)
	exportFiles := map[string]string{}
	for _, p := range packages {
		exportFiles[p.ImportPath] = p.Export
	}
	r := sourceReader{files: token.NewFileSet(), notes: map[string]*Notes{}}
	r.imports = importer.ForCompiler(r.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })

	for _, p := range packages {
		if p.Standard || p.DepOnly {
			continue
		}
		ownFiles := slices.Concat(p.GoFiles, p.TestGoFiles)
		filesByPath := map[string][]string{
			p.ImportPath:           ownFiles,
			p.ImportPath + "_test": p.XTestGoFiles,
			p.Name:                 ownFiles, // in a program, the path of package main is "main"
		}
		for path, names := range filesByPath {
			if slices.Contains(paths, path) {
				r.readPackage(path, r.parse(p.Dir, names))
			}
		}
	}
	return r.notes
}

// listPackages returns what the go command knows of some packages and their dependencies.
func listPackages(paths []string) []listedPackage {
	args := []string{"list", "-e", "-export", "-deps", "-json=ImportPath,Dir,Export,Name,Standard,DepOnly,GoFiles,TestGoFiles,XTestGoFiles", "--"}
	for _, path := range paths {
		if path == "main" {
			path = "."
		}
		args = append(args, strings.TrimSuffix(path, "_test"))
	}
	output, _ := exec.Command("go", args...).Output() // after a failure, there is only less to read
	listing := json.NewDecoder(bytes.NewReader(output))
	var packages []listedPackage
	for {
		var p listedPackage
		if err := listing.Decode(&p); err != nil {
			return packages
		}
		packages = append(packages, p)
	}
}

func (r *sourceReader) parse(dir string, names []string) []*ast.File {
	var parsed []*ast.File
	for _, name := range names {
		if file, err := parser.ParseFile(r.files, filepath.Join(dir, name), nil, parser.ParseComments); err == nil {
			parsed = append(parsed, file)
		}
	}
	return parsed
}

func (r *sourceReader) readPackage(path string, parsed []*ast.File) {
	// Export data lacks unexported constants, so the package's own source is checked.
	config := types.Config{Importer: r.imports, IgnoreFuncBodies: true, Error: func(error) {}}
	checked, _ := config.Check(path, r.files, parsed, nil) // an error leaves the rest of the package usable
	for _, file := range parsed {
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok {
				r.readGroup(checked, group)
			}
		}
	}
}

func (r *sourceReader) readGroup(p *types.Package, group *ast.GenDecl) {
	// The comment above a group in parentheses is about the group, and not about a member.
	var groupDoc *ast.CommentGroup
	if !group.Lparen.IsValid() {
		groupDoc = group.Doc
	}
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			r.readType(p, spec, cmp.Or(spec.Doc, groupDoc, spec.Comment).Text())
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				r.readConstant(p, name.Name, cmp.Or(spec.Doc, groupDoc, spec.Comment).Text())
			}
		}
	}
}

func (r *sourceReader) notesOf(p *types.Package, typeName string) *Notes {
	key := p.Path() + "." + typeName
	if r.notes[key] == nil {
		r.notes[key] = &Notes{Fields: map[string]string{}}
	}
	return r.notes[key]
}

func (r *sourceReader) readType(p *types.Package, spec *ast.TypeSpec, doc string) {
	notes := r.notesOf(p, spec.Name.Name)
	notes.Doc = doc
	if s, ok := spec.Type.(*ast.StructType); ok {
		for _, f := range s.Fields.List {
			for _, name := range f.Names {
				notes.Fields[name.Name] = cmp.Or(f.Doc, f.Comment).Text()
			}
		}
	}
}

// readConstant notes name, if it is an integer or string constant of a type that p declares.
func (r *sourceReader) readConstant(p *types.Package, name, doc string) {
	found, isConstant := p.Scope().Lookup(name).(*types.Const)
	if !isConstant {
		return
	}
	named, isNamed := types.Unalias(found.Type()).(*types.Named)
	if !isNamed || named.Obj().Pkg() != p {
		return
	}
	c := Constant{Name: name, Doc: doc, IsOfAlias: found.Type() != named}
	switch value := found.Val(); {
	case value.Kind() == constant.String:
		c.Value = constant.StringVal(value)
	case value.Kind() == constant.Int:
		c.Value = value.ExactString()
	default:
		return
	}
	notes := r.notesOf(p, named.Obj().Name())
	notes.Constants = append(notes.Constants, c)
}
