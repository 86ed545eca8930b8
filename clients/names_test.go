package clients_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pkgen"
)

var drawCount = flag.Int("draws", 24, "how many APIs with hostile names are drawn")

// Whatever the names, pkgen writes clients that compile and give back a message that Go
// wrote, or else its error says which entry of Names to add. -seed draws other APIs.
func TestHostileNames(t *testing.T) {
	w := newWorkshop(t, "testdata/hostile/main.go", "cs/Engines.cs")
	var imports, draws, typeScript, cSharp strings.Builder
	var namespaces []string
	for i := range *drawCount {
		n := newNamer(rand.New(rand.NewPCG(uint64(*seed), uint64(i))))
		namespace := n.namespace(i)
		namespaces = append(namespaces, namespace)
		check(os.Mkdir(w.path(fmt.Sprint("p", i)), 0o777))
		w.write(fmt.Sprint("p", i, "/drawn.go"), n.goPackage())
		fmt.Fprintf(&imports, "import p%d \"hostile/p%[1]d\"\n", i)
		fmt.Fprintf(&draws, "{p%d.API_(), new(p%[1]d.Probe), p%[1]d.Case_, %q},\n", i, namespace)
		fmt.Fprintf(&typeScript, "import * as c%d from \"./case%[1]d.pk.js\";\nprobe(%[1]d, (bytes) => c%[1]d.encodeProbe(c%[1]d.decodeProbe(bytes)));\n", i)
		fmt.Fprintf(&cSharp, "Run(%d, bytes => { var v = new global::%s.Probe(); v.Decode(bytes); return v.Clone().Encode(); });\n", i, namespace)
	}

	// The packages are a module of their own, which the checkout's tools then pass over.
	w.write("draws.go", "package main\n"+imports.String()+"var draws = []draw{\n"+draws.String()+"}\n")
	w.run("go", "mod", "init", "hostile")
	w.run("go", "work", "init", ".", "../../..")
	t.Log(w.run("go", "run", "."))

	w.write("game.ts", `import { deepStrictEqual } from "node:assert/strict";
		import { readFileSync } from "node:fs";
		function probe(i: number, again: (bytes: Uint8Array) => Uint8Array) {
			const bytes = readFileSync("case" + i + ".bin");
			deepStrictEqual([i, ...again(bytes)], [i, ...bytes]);
		}
		`+typeScript.String())
	w.typeCheck()
	w.run("node", w.bundle("game"))

	w.write("Game.cs", "global using Godot;\n"+classesNamed(hostileWords, namespaces)+`static class Prober {
		static void Run(int i, global::System.Func<byte[], byte[]> again) {
			byte[] bytes = global::System.IO.File.ReadAllBytes("case" + i + ".bin");
			if (!global::System.Linq.Enumerable.SequenceEqual(bytes, again(bytes))) throw new global::System.Exception("case " + i);
		}
		static void Main() {`+cSharp.String()+"}}")
	w.run("dotnet", w.compile("-langversion:10"))
}

// classesNamed declares classes with no, one and two type parameters for each of words,
// but for the words that start a namespace.
func classesNamed(words, namespaces []string) string {
	taken := map[string]bool{"System": true, "Godot": true, "UnityEngine": true}
	for _, namespace := range namespaces {
		taken[strings.Split(namespace, ".")[0]] = true
	}
	var text strings.Builder
	for _, word := range words {
		if name := capital(word); !taken[name] && regexp.MustCompile(`^[A-Z]\w*$`).MatchString(name) {
			taken[name] = true
			fmt.Fprintf(&text, "class %s {} class %[1]s<T1_> {} class %[1]s<T1_, T2_> {}\n", name)
		}
	}
	return text.String()
}

// The game has a class for each word of the runtime, in the client's own namespace, and an
// extension method with the name of one of .NET's.
// If this fails for a type of .NET's, add the type to borrowed in internal/gen/cs.
func TestCSharpBesideAGame(t *testing.T) {
	w := newWorkshop(t, "cs/Engines.cs")
	api := oddAPI()
	api.Types = []any{Tree{}, map[[2]uint8][]byte{}, map[Order]bool{}}
	require.NoError(t, pkgen.Write(api, pkgen.CSharp(w.path("Game.pk.cs"), "Game.Net")))
	client := string(must(os.ReadFile(w.path("Game.pk.cs"))))
	isDeclared := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?:class|struct|enum|interface) (\w+)`).FindAllStringSubmatch(client, -1) {
		isDeclared[match[1]] = true
	}
	words := slices.DeleteFunc(regexp.MustCompile(`\b[A-Z]\w*`).FindAllString(client, -1), func(word string) bool { return isDeclared[word] })
	w.write("Game.cs", `global using Godot;
		namespace Game.System { class Inside {} }
		namespace Game.Net { class System {} class Godot {} class UnityEngine {}
		static class Extensions {
			public static void GetValueOrDefault<K, V>(this global::System.Collections.Generic.Dictionary<K, V> map, K key) where K : notnull {}
		}
		`+classesNamed(words, nil)+"}")
	w.compile("-target:library", "-langversion:10", "-define:UNITY_5_3_OR_NEWER;GODOT4")
}
