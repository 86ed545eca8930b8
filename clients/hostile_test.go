package clients_test

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pkwire/pk/internal/gen"
)

// This file draws Go packages in which every name is chosen to cause trouble.

var hostileWords = slices.Concat(
	// Keywords, and names that mean something to a compiler.
	strings.Fields(`new class delete default function await yield let static this super null undefined constructor prototype
		then toString valueOf get set of async any never unknown object string number arguments eval require exports module
		globalThis event base operator params namespace using var dynamic nameof record value init lock checked internal`),
	// The libraries of each language and engine.
	strings.Fields(`Array Map Set Promise Record Error Date Math Object Symbol Request Response Headers Readonly Uint8Array
		System Action Func List Dictionary Task Buffer Exception Thread Stream Encoding HttpClient Obsolete HashCode Numerics
		Godot UnityEngine Vector3 Input Timer Http Tcp Equals GetHashCode GetType Finalize`),
	// What a client has of its own.
	strings.Fields(`Pk PkError PkCodecs PkWriter PkVector3 Writer Codecs Translators Pipes Connection Client Codec Clone CopyFrom Copy From
		Encode Decode Write Read Reset TryDecode Value Data Send Receive Received Poll Close Status Call Answer MaxCalls PkRefusal World Snapshots Message Async
		r w v e at error count source header1 bits1 list1 grid1 Kind1 has fail single integer protocol connect Form2 Pointer version Version`),
	// Names that differ by little, and names outside ASCII.
	strings.Fields(`ID Id id IDs URL Url a_b aB AB _x x_ __ N9 _9 É é ß ſ S ı İ I ǅ 世界 Ω 𠀀 𝒳 xⸯ éfail X٣`),
)

// runtimeWords returns each word in the source of a language's runtime, with a capital.
func runtimeWords(language string) []string {
	words := map[string]bool{}
	for _, path := range must(filepath.Glob("../internal/gen/" + language + "/runtime/*")) {
		for _, word := range regexp.MustCompile(`\b[A-Za-z]\w*`).FindAllString(string(must(os.ReadFile(path))), -1) {
			words[gen.Pascal(word)] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}

// A namer draws names. Half of them are made of a few favourite words, so that they often clash.
type namer struct {
	*rand.Rand
	favourites []string
}

func newNamer(r *rand.Rand) namer {
	n := namer{Rand: r}
	for range 3 {
		n.favourites = append(n.favourites, n.oneOf(hostileWords...))
	}
	return n
}

func (n namer) oneOf(words ...string) string { return words[n.IntN(len(words))] }

func capital(word string) string {
	runes := []rune(word)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}

func (n namer) word() string {
	if n.IntN(2) == 0 {
		return n.oneOf(hostileWords...)
	}
	word := n.oneOf(n.favourites...)
	return n.oneOf(word, strings.ToLower(word), strings.ToUpper(word), word+"2", word+"s", word+capital(n.oneOf(n.favourites...)),
		n.oneOf("Write", "Encode", "Send", "Pk")+capital(word), word+n.oneOf("Data", "Value", "List", "Client", "Connection", "Pointer"))
}

// next returns a name that is allowed, and is not yet in taken.
func (n namer) next(taken map[string]bool, draw func() string, isAllowed func(string) bool) string {
	for {
		if name := draw(); !taken[name] && isAllowed(name) {
			taken[name] = true
			return name
		}
	}
}

func isGoName(name string) bool {
	return token.IsIdentifier(name) && types.Universe.Lookup(name) == nil && name != "init"
}

func (n namer) capitalWord() string { return capital(n.word()) }

// structOf returns a struct with a field of each of the given types.
func (n namer) structOf(fieldTypes ...string) string {
	taken := map[string]bool{}
	text, previous := "struct {\n", ""
	for _, fieldType := range fieldTypes {
		name := n.next(taken, n.capitalWord, token.IsExported)
		text += name + " " + strings.ReplaceAll(fieldType, "PREVIOUS", previous) + "\n"
		previous = name
	}
	return text + "}"
}

func (n namer) namespace(i int) string {
	part := func() string {
		return n.next(map[string]bool{}, n.capitalWord, regexp.MustCompile(`^[A-ZÉΩ][\w]*$`).MatchString)
	}
	return fmt.Sprint(part(), ".Case", i, ".", part())
}

// goPackage returns a package that declares API_, Case_ and the struct Probe.
func (n namer) goPackage() string {
	taken := map[string]bool{"Probe": true}
	name := func() string { return n.next(taken, n.word, isGoName) }
	number, text, loose, key, leaf, entity, union, list := name(), name(), name(), name(), name(), name(), name(), name()

	var b strings.Builder
	b.WriteString(`package drawn
		import (pk_ "github.com/pkwire/pk"; pipe_ "github.com/pkwire/pk/pipe"; pkgen_ "github.com/pkwire/pk/pkgen"
			replica_ "github.com/pkwire/pk/replica"; snapshot_ "github.com/pkwire/pk/snapshot")
	`)
	for _, enum := range [][3]string{{number, "uint8", "%d"}, {text, "string", `"%d"`}, {loose, "uint8", "%d"}} {
		fmt.Fprintln(&b, "type", enum[0], enum[1])
		for value := range 5 {
			draw := func() string { return n.oneOf("", enum[0], strings.ToLower(enum[0]), capital(enum[0])) + n.word() }
			fmt.Fprintf(&b, "const %s %s = %s\n", n.next(taken, draw, isGoName), enum[0], fmt.Sprintf(enum[2], value))
		}
	}
	fmt.Fprintln(&b, "type", key, n.structOf("uint8", text))
	fmt.Fprintln(&b, "type", leaf, n.structOf("bool", "uint8 `pk:\"if=PREVIOUS\"`", "uint8 `pk:\"omitzero\"`", number, "[]"+loose, n.structOf("uint8"),
		n.structOf(number)+" `pk:\"until=2\"`", text+" `pk:\"since=2\"`"))
	fmt.Fprintln(&b, "type", list, "[]"+leaf)
	fmt.Fprintln(&b, "type", union, "interface{}")
	fmt.Fprintln(&b, "type", entity, n.structOf("uint8 `pk:\"key\"`", "*"+leaf, "map["+key+"]"+text, union, list, leaf+" `pk:\"omitzero\"`", "pk_.Vector3"))
	fmt.Fprintln(&b, "type Probe struct { Probed", entity, "}")
	fmt.Fprintf(&b, "var Case_ = &%s{}\n", leaf)

	pipes, calls := map[string]bool{}, map[string]bool{}
	pipe := func() string {
		draw := func() string { return n.oneOf("", "", "send ", "9", "*/") + n.word() }
		return n.next(pipes, draw, func(string) bool { return true })
	}
	call := func() string {
		draw := func() string { return "/" + n.word() + "/" + n.word() }
		return n.next(calls, draw, regexp.MustCompile(`^/\w+/\w+$`).MatchString)
	}
	fmt.Fprintf(&b, `func API_() pkgen_.API {
		if err_ := pk_.RegisterUnion[%[1]s](pk_.Case[%[2]s](1), pk_.Case[*%[2]s](2), pk_.Case[[]%[2]s](3), pk_.Case[%[3]s](4), pk_.Case[*%[3]s](5).Until(2)); err_ != nil {
			panic(err_)
		}
	`, union, leaf, key)
	fmt.Fprintf(&b, "pipes_ := pipe_.List(pipe_.Define[%s](%q, 1), pipe_.Define[%s](%q, 2).Since(2), ", leaf, pipe(), n.structOf("bool"), pipe())
	fmt.Fprintf(&b, "pipe_.DefineCall[%s, %s](%q, 7, 8), pipe_.DefineCall[%s, *%s](%q, 9, 10), ", leaf, union, pipe(), n.structOf(text), list, pipe())
	fmt.Fprintf(&b, "replica_.Define[uint8, %s](%q, 3, 4), snapshot_.Define[%s](%q, 5, 6))\n", entity, pipe(), list, pipe())
	fmt.Fprintf(&b, "calls_ := []pkgen_.Call{pkgen_.Unary[%s, %s](%q), pkgen_.Unary[%s, bool](%q), pkgen_.Unary[bool, %s](%q)}\n", leaf, list, call(), key, call(), number, call())

	// Half of the clients speak both versions.
	fmt.Fprintf(&b, "return pkgen_.API{Protocol: pipe_.MustProtocol(pipes_), OldestVersion: %d, Types: []any{Probe{}}, Calls: calls_}\n}\n", n.IntN(2))
	return b.String()
}
