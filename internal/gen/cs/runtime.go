package cs

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed runtime/*.cs
var runtimeFiles embed.FS

// borrowed lists, by namespace, the types that the runtime takes from .NET. A generic type
// ends with "<". A type that is missing here is found by TestCSharpBesideAGame in clients/.
var borrowed = map[string]string{
	"System": `Action Action< Array ArraySegment< BitConverter Buffer Convert DateTimeOffset Exception FormattableString Func< GC
		HashCode IDisposable IEquatable< Math Memory< MidpointRounding ObjectDisposedException
		Predicate< ReadOnlySpan< Span< StackOverflowException StringComparison ThreadStatic TimeoutException TimeSpan Uri`,
	"System.Collections.Generic":      "Dictionary< EqualityComparer< HashSet< IEqualityComparer< KeyValuePair< List< Queue< Stack<",
	"System.Diagnostics":              "Stopwatch",
	"System.IO":                       "IOException Stream",
	"System.Net":                      "HttpStatusCode",
	"System.Net.Http":                 "ByteArrayContent HttpClient HttpCompletionOption HttpMethod HttpRequestMessage HttpResponseMessage",
	"System.Net.Security":             "RemoteCertificateValidationCallback SslStream",
	"System.Net.Sockets":              "ProtocolType Socket SocketException SocketFlags SocketType TcpClient",
	"System.Net.WebSockets":           "ClientWebSocket ClientWebSocketOptions WebSocketCloseStatus WebSocketMessageType WebSocketReceiveResult",
	"System.Runtime.CompilerServices": "MethodImpl MethodImplOptions RuntimeHelpers",
	"System.Text":                     "Encoding",
	"System.Text.RegularExpressions":  "Regex",
	"System.Threading":                "CancellationToken CancellationTokenSource Monitor Thread ThreadStart Volatile",
	"System.Threading.Tasks":          "Task Task< TaskCompletionSource< TaskCreationOptions",
}

// fullNames maps each borrowed type, and the namespace System, to its full name.
var fullNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{"System": "global::System"}
	for namespace, types := range borrowed {
		for _, name := range strings.Fields(types) {
			names[name] = "global::" + namespace + "." + name
		}
	}
	return names
})

// generic returns the full name of a borrowed generic type with its arguments.
func generic(name, arguments string) string { return fullNames()[name+"<"] + arguments + ">" }

var (
	// token matches a comment, a string or a name. A name takes along the dot or "::" before
	// it and the "<" after it, so that a member is not taken for a type of the same name.
	token = regexp.MustCompile(`//.*|\$?"(?:[^"\\\n]|\\.)*"|(?:\.|::)?\b[A-Z]\w*<?`)

	usingLine       = regexp.MustCompile(`(?m)^using ([\w.]+);$`)
	typeDeclaration = regexp.MustCompile(`(?m)^    \w[\w ]* (?:class|struct|enum|interface) (\w+)`)
	fullName        = regexp.MustCompile(`global::([\w.]+)`)
)

// A library is the whole runtime.
type library struct {
	usings []string
	types  map[string]bool // the names that it declares
	body   string          // what its files have inside their namespace, with full names

	// These are the parts that body leaves out. A file has one only if it has a call on the
	// connection, a world that learns or a pipe that rides, and has it even if it shares the
	// rest of its runtime.
	pipeCalls, learning, riding string
}

var runtime = sync.OnceValue(func() library {
	usings := map[string]bool{}
	var body, pipeCalls, learning, riding strings.Builder
	files, _ := runtimeFiles.ReadDir("runtime") // embedded files cannot fail to be read
	for _, file := range files {
		source, _ := runtimeFiles.ReadFile("runtime/" + file.Name())
		head, members, _ := strings.Cut(strings.ReplaceAll(string(source), "\r\n", "\n"), "namespace PkRuntime\n{\n")
		for _, match := range usingLine.FindAllStringSubmatch(head, -1) {
			usings[match[1]] = true
		}
		part := &body
		switch file.Name() {
		case "PipeCalls.cs":
			part = &pipeCalls
		case "History.cs", "Learning.cs", "Models.cs", "Parts.cs":
			part = &learning
		case "Riding.cs":
			part = &riding
		}
		part.WriteString(strings.TrimSuffix(members, "}\n") + "\n")
	}
	types := map[string]bool{}
	for _, match := range typeDeclaration.FindAllStringSubmatch(body.String()+pipeCalls.String()+learning.String()+riding.String(), -1) {
		types[match[1]] = true
	}
	return library{
		usings:    slices.Sorted(maps.Keys(usings)),
		types:     types,
		body:      withFullNames(body.String()),
		pipeCalls: withFullNames(pipeCalls.String()),
		learning:  withFullNames(learning.String()),
		riding:    withFullNames(riding.String()),
	}
})

func withFullNames(source string) string {
	return token.ReplaceAllStringFunc(source, func(text string) string {
		if name, isBorrowed := fullNames()[text]; isBorrowed {
			return name
		}
		return text
	})
}

// usings returns the file's using directives. Only extension methods, references in
// comments, and translated types that are .NET's own depend on them.
func (p *printer) usings() string {
	namespaces := runtime().usings
	if p.Runtime != "" {
		namespaces = []string{"System", "System.Collections.Generic"}
	}
	var text strings.Builder
	for _, namespace := range namespaces {
		text.WriteString("using " + namespace + ";\n")
	}
	return text.String()
}

// checkNamespace refuses a file that would itself declare a full name that it uses, as a
// file in the namespace System could.
func (p *printer) checkNamespace(text string) error {
	const refusal = "a client in the namespace %s would hide %s; choose another namespace"
	for _, match := range fullName.FindAllStringSubmatch(text, -1) {
		inside, isInside := strings.CutPrefix(match[1], p.Namespace+".")
		typeName, _, _ := strings.Cut(inside, ".")
		if isInside && p.types.Has(typeName) {
			return fmt.Errorf(refusal, p.Namespace, p.Namespace+"."+typeName)
		}
	}
	for _, name := range slices.Sorted(maps.Values(fullNames())) {
		borrowedType := strings.TrimPrefix(name, "global::")
		if borrowedType != "System" && strings.HasPrefix(p.Namespace+".", borrowedType+".") {
			return fmt.Errorf(refusal, p.Namespace, borrowedType)
		}
	}
	return nil
}
