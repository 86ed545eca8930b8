package ts

import (
	"embed"
	"regexp"
	"strings"
	"sync"
)

// This file cuts the runtime into declarations, so that a module has only what it uses.
// It reads the source with regular expressions, so the source must follow three rules:
//
//   - A top-level declaration starts at the start of a line, with its comment above it.
//   - A declaration is public if its comment starts with /**. Its export keyword serves only
//     the other files of the runtime.
//   - A local variable or a method should not have the name of a top-level declaration, which
//     would then be included although it is not used.

//go:embed runtime/*.ts
var runtimeFiles embed.FS

// runtimeOrder lists the files so that each class is declared before its first use.
var runtimeOrder = []string{"wire", "versions", "values", "floats", "primitives", "codes", "deltas", "feeds", "models", "learning", "transports", "protocol", "session", "connection", "riding", "pipecalls", "calls"}

// A declaration is one top-level declaration of the runtime.
type declaration struct {
	name     string
	text     string   // with its comment
	uses     []string // the names in its code
	isPublic bool
}

// A library is the whole runtime.
type library struct {
	declarations []*declaration
	byName       map[string]*declaration
	mentions     map[string]bool // every name that it declares or uses
}

var (
	// declarationStart has three groups: the comment, the start of the code, and the name.
	declarationStart = regexp.MustCompile(`(?m)^((?:(?://|/\*\*| \*).*\n)*)(?:export )?((?:async )?(?:function|class|interface|type|const|let) (\w+))`)

	commentOrString = regexp.MustCompile(`(?m)//.*$|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"`)

	// identifier has three groups: the dots before a name, the name, and a colon after it.
	identifier = regexp.MustCompile(`(\.*)([\pL\p{Nd}_]+)(\??:)?`)
)

// identifiersIn returns the names of the variables and types that code refers to.
func identifiersIn(code string) []string {
	var names []string
	for _, match := range identifier.FindAllStringSubmatch(commentOrString.ReplaceAllString(code, " "), -1) {
		isProperty := match[1] == "."
		isBeingDeclared := match[3] != ""
		if !isProperty && !isBeingDeclared {
			names = append(names, match[2])
		}
	}
	return names
}

var runtime = sync.OnceValue(func() *library {
	lib := &library{byName: map[string]*declaration{}, mentions: map[string]bool{}}
	for _, file := range runtimeOrder {
		source, err := runtimeFiles.ReadFile("runtime/" + file + ".ts")
		if err != nil {
			panic(err) // runtimeOrder names a file that is not embedded
		}
		lib.declarations = append(lib.declarations, declarationsIn(strings.ReplaceAll(string(source), "\r\n", "\n"))...)
	}
	for _, d := range lib.declarations {
		lib.byName[d.name] = d
		lib.mentions[d.name] = true
		for _, name := range d.uses {
			lib.mentions[name] = true
		}
	}
	return lib
})

func declarationsIn(source string) []*declaration {
	var declarations []*declaration
	matches := declarationStart.FindAllStringSubmatchIndex(source, -1)
	for i, match := range matches {
		end := len(source)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		comment := source[match[2]:match[3]]
		code := strings.TrimSpace(source[match[4]:end])
		d := &declaration{name: source[match[6]:match[7]], text: comment + code, uses: identifiersIn(code)}
		if strings.HasPrefix(comment, "/**") {
			d.isPublic = true
			d.text = comment + "export " + code
		}
		declarations = append(declarations, d)
	}
	return declarations
}

// runtimeFor returns the part of the runtime that code needs, and the declarations of wanted.
func runtimeFor(code string, wanted ...string) string {
	needed := map[*declaration]bool{}
	due := append(identifiersIn(code), wanted...)
	for len(due) > 0 {
		d := runtime().byName[due[0]]
		due = due[1:]
		if d != nil && !needed[d] {
			needed[d] = true
			due = append(due, d.uses...)
		}
	}
	var text strings.Builder
	for _, d := range runtime().declarations {
		if needed[d] {
			text.WriteString(d.text + "\n\n")
		}
	}
	return text.String()
}
