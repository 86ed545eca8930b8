package ts

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed runtime/*.ts
var runtimeFiles embed.FS

// A chunk is one top-level declaration of the runtime, with its comment.
type chunk struct {
	name, text string
	uses       []string
	public     bool // its comment is documentation
}

var (
	declaration = regexp.MustCompile(`(?m)^((?:(?://|/\*\*).*\n)*)(?:export )?((?:async )?(?:function|class|interface|type|const|let) (\w+))`)
	comments    = regexp.MustCompile(`(?m)//.*$|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"`)
	identifiers = regexp.MustCompile(`(?:^|[^\w.]|\.\.\.)([A-Za-z]\w*)(\??:)?`)
)

func identifiersIn(code string) (names []string) {
	for _, match := range identifiers.FindAllStringSubmatch(comments.ReplaceAllString(code, " "), -1) {
		if isDeclared := match[2] != ""; !isDeclared {
			names = append(names, match[1])
		}
	}
	return names
}

// chunks returns the runtime in an order that declares each class before its use.
var chunks = sync.OnceValue(func() (all []chunk) {
	for _, name := range []string{"wire", "values", "primitives", "codes", "deltas", "feeds", "transports", "connection", "calls"} {
		source, _ := runtimeFiles.ReadFile("runtime/" + name + ".ts") // which is embedded
		text := strings.ReplaceAll(string(source), "\r\n", "\n")
		starts := declaration.FindAllStringSubmatchIndex(text, -1)
		for i, at := range starts {
			end := len(text)
			if i+1 < len(starts) {
				end = starts[i+1][0]
			}
			comment, code := text[at[2]:at[3]], strings.TrimSpace(text[at[4]:end])
			c := chunk{name: text[at[6]:at[7]], uses: identifiersIn(code), public: strings.HasPrefix(comment, "/**")}
			if c.public {
				comment += "export "
			}
			c.text = comment + code
			all = append(all, c)
		}
	}
	return all
})

// runtimeFor returns the part of the runtime that code needs, with the public names of wanted.
func runtimeFor(code string, wanted ...string) string {
	needed := map[string]bool{}
	for due := append(identifiersIn(code), wanted...); len(due) > 0; due = due[1:] {
		if i := slices.IndexFunc(chunks(), func(c chunk) bool { return c.name == due[0] }); !needed[due[0]] && i >= 0 {
			needed[due[0]], due = true, append(due, chunks()[i].uses...)
		}
	}
	var b strings.Builder
	for _, c := range chunks() {
		if needed[c.name] {
			b.WriteString(c.text + "\n\n")
		}
	}
	return b.String()
}

// reserved is the names that nothing of a user's may take: JavaScript's, and those
// that the runtime declares or uses from outside.
var reserved = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, name := range strings.Fields(`arguments await break case catch class const continue debugger default delete do else enum eval
		export extends false finally for function if implements import in instanceof interface let new null package private protected public
		return static super switch this throw true try typeof undefined var void while with yield
		Array ArrayBuffer AbortSignal ArrayLike BigInt BigUint64Array Float64Array Boolean DataView Date Error Function Infinity Iterable JSON Map Math MessageEvent NaN Number Object Partial
		Pick Promise ReadableStream Record Required Response ReturnType Set String Symbol TextDecoder TextEncoder Uint8Array URL WebSocket WritableStream
		Connection Pipes Translated Translators connect protocol translators useTranslators fetch performance setTimeout setInterval clearTimeout clearInterval`) {
		names[name] = true
	}
	for _, c := range chunks() {
		names[c.name] = true
	}
	return names
})
