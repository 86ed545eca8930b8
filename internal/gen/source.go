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

// This file finds comments and named constants, where the go command can find
// the source. They never decide a byte, so whatever cannot be found is left out.

type listedPackage struct {
	ImportPath, Dir, Export, Name      string
	Standard, DepOnly                  bool
	GoFiles, TestGoFiles, XTestGoFiles []string
}

// ReadSource returns the notes of each type, by its package's path, a dot and its name.
func ReadSource(paths []string) map[string]*Notes {
	args := []string{"list", "-e", "-export", "-deps", "-json=ImportPath,Dir,Export,Name,Standard,DepOnly,GoFiles,TestGoFiles,XTestGoFiles", "--"}
	for _, path := range paths {
		if path == "main" {
			path = "."
		}
		args = append(args, strings.TrimSuffix(path, "_test"))
	}
	output, _ := exec.Command("go", args...).Output()
	exports, notes := map[string]string{}, map[string]*Notes{}
	files := token.NewFileSet()
	imports := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for listing := json.NewDecoder(bytes.NewReader(output)); ; { // each package follows its dependencies
		var p listedPackage
		if listing.Decode(&p) != nil {
			return notes
		}
		if exports[p.ImportPath] = p.Export; p.Standard || p.DepOnly {
			continue
		}
		own := slices.Concat(p.GoFiles, p.TestGoFiles)
		for path, names := range map[string][]string{p.ImportPath: own, p.ImportPath + "_test": p.XTestGoFiles, p.Name: own} {
			if slices.Contains(paths, path) {
				readPackage(notes, path, parseFiles(files, p.Dir, names), files, imports)
			}
		}
	}
}

func parseFiles(files *token.FileSet, dir string, names []string) (parsed []*ast.File) {
	for _, name := range names {
		if file, err := parser.ParseFile(files, filepath.Join(dir, name), nil, parser.ParseComments); err == nil {
			parsed = append(parsed, file)
		}
	}
	return parsed
}

func readPackage(notes map[string]*Notes, path string, parsed []*ast.File, files *token.FileSet, imports types.Importer) {
	// Export data lacks unexported constants, so the package's own source is checked.
	config := types.Config{Importer: imports, IgnoreFuncBodies: true, Error: func(error) {}}
	checked, _ := config.Check(path, files, parsed, nil)
	of := func(name string) *Notes {
		notes[path+"."+name] = cmp.Or(notes[path+"."+name], &Notes{Fields: map[string]string{}})
		return notes[path+"."+name]
	}
	for _, file := range parsed {
		for _, declaration := range file.Decls {
			group, _ := declaration.(*ast.GenDecl)
			for i := 0; group != nil && i < len(group.Specs); i++ {
				var alone *ast.CommentGroup
				if !group.Lparen.IsValid() {
					alone = group.Doc
				}
				switch spec := group.Specs[i].(type) {
				case *ast.TypeSpec:
					noteType(of(spec.Name.Name), spec, cmp.Or(spec.Doc, alone, spec.Comment))
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						if t, c := constantOf(checked, name.Name); t != "" {
							c.Doc = cmp.Or(spec.Doc, alone, spec.Comment).Text()
							of(t).Constants = append(of(t).Constants, c)
						}
					}
				}
			}
		}
	}
}

func noteType(notes *Notes, spec *ast.TypeSpec, doc *ast.CommentGroup) {
	notes.Doc = doc.Text()
	if fields, ok := spec.Type.(*ast.StructType); ok {
		for _, f := range fields.Fields.List {
			for _, name := range f.Names {
				notes.Fields[name.Name] = cmp.Or(f.Doc, f.Comment).Text()
			}
		}
	}
}

// constantOf returns an integer or string constant with the name of its type, if
// that is of the same package.
func constantOf(p *types.Package, name string) (typeName string, c Constant) {
	found, ok := p.Scope().Lookup(name).(*types.Const)
	if !ok {
		return "", c
	}
	named, ok := found.Type().(*types.Named)
	switch value := found.Val(); {
	case !ok || named.Obj().Pkg() != p:
		return "", c
	case value.Kind() == constant.String:
		return named.Obj().Name(), Constant{Name: name, Value: constant.StringVal(value)}
	case value.Kind() == constant.Int:
		return named.Obj().Name(), Constant{Name: name, Value: value.ExactString()}
	default:
		return "", c
	}
}
