package cs

import (
	"cmp"
	"embed"
	"maps"
	"regexp"
	"slices"
	"strings"
)

//go:embed runtime/*.cs
var runtimeFiles embed.FS

// borrowed lists, by namespace, the types without parameters that the runtime takes from .NET.
var borrowed = map[string]string{
	"System": `Action Array BitConverter Buffer Convert DateTimeOffset Exception FormattableString GC HashCode IDisposable Math MidpointRounding
		ObjectDisposedException StackOverflowException ThreadStatic TimeSpan Uri`,
	"System.Collections.Generic":      "",
	"System.Diagnostics":              "Stopwatch",
	"System.IO":                       "IOException Stream",
	"System.Net.Http":                 "ByteArrayContent HttpClient HttpCompletionOption HttpMethod HttpRequestMessage HttpResponseMessage",
	"System.Net.Security":             "RemoteCertificateValidationCallback SslStream",
	"System.Net.Sockets":              "ProtocolType Socket SocketException SocketFlags SocketType TcpClient",
	"System.Net.WebSockets":           "ClientWebSocket ClientWebSocketOptions WebSocketCloseStatus WebSocketMessageType WebSocketReceiveResult",
	"System.Runtime.CompilerServices": "MethodImpl MethodImplOptions",
	"System.Text":                     "Encoding",
	"System.Text.RegularExpressions":  "Regex",
	"System.Threading":                "CancellationToken Monitor Thread ThreadStart Volatile",
	"System.Threading.Tasks":          "",
}

func (p *printer) usings() (text string) {
	names := slices.Sorted(maps.Keys(borrowed))
	if p.Runtime != "" {
		names = []string{"System", "System.Collections.Generic", p.Runtime}
	}
	for _, name := range names {
		text += "using " + name + ";\n"
	}
	return text
}

// shadowed returns the full name of each borrowed type that a name of the user's hides.
func (p *printer) shadowed() map[string]string {
	full := map[string]string{}
	for namespace, types := range borrowed {
		for _, name := range strings.Fields(types) {
			if p.names.Has(name) || slices.Contains(strings.Split(p.Namespace, "."), name) {
				full[name] = "global::" + namespace + "." + name
			}
		}
	}
	return full
}

// tokens finds comments, strings and names. A name that is a member's, or has parameters, takes its neighbour along.
var tokens = regexp.MustCompile(`//.*|"(?:[^"\\\n]|\\.)*"|\.?\b[A-Z]\w*<?`)

// runtime returns what each file has inside its namespace, with full names for some types.
func runtime(full map[string]string) string {
	var b strings.Builder
	files, _ := runtimeFiles.ReadDir("runtime") // which is embedded
	for _, file := range files {
		source, _ := runtimeFiles.ReadFile("runtime/" + file.Name())
		_, body, _ := strings.Cut(strings.ReplaceAll(string(source), "\r\n", "\n"), "namespace PkRuntime\n{\n")
		b.WriteString(strings.TrimSuffix(body, "}\n") + "\n")
	}
	return tokens.ReplaceAllStringFunc(b.String(), func(token string) string { return cmp.Or(full[token], token) })
}
