package clients_test

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// This file tests that what is generated compiles, whatever it is made of.

type (
	Thing interface{ isThing() }
	Crate struct {
		ID   string        `pk:"key"`
		At   pk.Vector3    `pk:"float16,default=0"`
		Turn pk.Quaternion `pk:"quat32"`
	}
	Torch struct {
		ID string `pk:"key"`
		At *pk.Vector2
	}
)

func (Crate) isThing()  {}
func (*Torch) isThing() {}

func oddAPI() pkgen.API {
	r := pk.NewRegistry()
	check(shapes.Register(r))
	check(pk.RegisterUnionIn[Thing](r, pk.Case[Crate](1), pk.Case[*Torch](2)))
	pipes := pipe.List(replica.Define[string, Thing]("things", 1, 2), snapshot.Define[[]Crate]("status", 3, 4), pipe.Define[Torch]("close", 5),
		pipe.Define[[]string]("__proto__", 6), pipe.Define[bool]("*/ \"é\"\n", 7), pipe.Define[struct{}]("9", 8), pipe.Define[*int]("!", 9),
		pipe.DefineCall[Thing, **int]("method", 10, 11), pipe.DefineCall[[]byte, pk.Vector3]("constructor */ \"<\"\n", 12, 13))
	return pkgen.API{Protocol: pipe.MustProtocol(pipes, pk.WithRegistry(r)), Calls: []pkgen.Call{pkgen.Unary[struct{ N int8 }, []Crate]("/Delete/Default")}}
}

func TestEnginesAndSharedRuntimes(t *testing.T) {
	w := newWorkshop(t, "cs/Engines.cs", "cs/Client.cs")
	require.NoError(t, pkgen.Write(pkgen.API{Protocol: protocol.Game}, pkgen.CSharp(w.path("Game.pk.cs"), "Game.Net").WithVectors(pkgen.UnityEngine)))
	require.NoError(t, pkgen.Write(oddAPI(), pkgen.TypeScript(w.path("odd.pk.ts")),
		pkgen.CSharp(w.path("Unity.pk.cs"), "Odd.ForUnity").WithVectors(pkgen.UnityEngine).WithRuntimeOf("Game.Net"),
		pkgen.CSharp(w.path("Godot.pk.cs"), "Odd.ForGodot").WithVectors(pkgen.Godot).WithRuntimeOf("Game.Net")))
	w.compile("-target:library", "-define:UNITY_5_3_OR_NEWER;GODOT4")
	w.checkTypeScript()
	w.analyze()
}

// A small client has only a part of the runtime, and must use all that it has.
func TestSmallClients(t *testing.T) {
	w := newWorkshop(t)
	for i := range 150 {
		typ := rapid.Custom(func(t *rapid.T) reflect.Type { return shapes.Struct(t, 2).Type }).Example(i)
		if !regexp.MustCompile(`shapes\.|layout=|end=`).MatchString(typ.String()) {
			api := pkgen.API{Types: []any{reflect.New(typ).Interface()}, Names: map[string]string{typ.String(): "Small"}}
			require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path(fmt.Sprint(i, ".ts")))))
		}
	}
	require.NoError(t, pkgen.Write(pkgen.API{Protocol: pipe.MustProtocol(pipe.List(notes))}, pkgen.TypeScript(w.path("pipes.ts"))))
	require.NoError(t, pkgen.Write(pkgen.API{Calls: liveAPI.Calls}, pkgen.TypeScript(w.path("calls.ts"))))
	require.NoError(t, pkgen.Write(pkgen.API{Types: []any{snapshot.Update[Order]{}}}, pkgen.TypeScript(w.path("snapshots.ts"))))
	w.checkTypeScript()
}

// Every word of the runtimes becomes the name of a type, and of a field.
func TestNamesDoNotClashWithTheRuntime(t *testing.T) {
	for _, language := range []string{"ts", "cs"} {
		t.Run(language, func(t *testing.T) {
			w, words := newWorkshop(t), map[string]string{}
			for _, word := range runtimeWords(language) {
				words[strings.ToLower(word)] = word
			}
			api := oddAPI()
			api.Names = map[string]string{}
			for _, name := range slices.Sorted(maps.Values(words)) {
				if !slices.Contains([]string{"PkVector2", "PkVector3", "PkQuaternion", "Thing", "Then"}, name) { // the linter objects to any field named then
					typ := reflect.StructOf([]reflect.StructField{{Name: name, Type: reflect.TypeFor[int8](), Tag: `pk:"min=1,max=5,default=1"`}})
					api.Types, api.Names[typ.String()] = append(api.Types, reflect.New(typ).Interface()), name
				}
			}
			if language == "ts" {
				require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("names.pk.ts"))))
				w.checkTypeScript()
			} else {
				require.NoError(t, pkgen.Write(api, pkgen.CSharp(w.path("Names.pk.cs"), "Names")))
				w.compile("-target:library")
			}
		})
	}
}
