package pkgen_test

import (
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

type (
	Weapon uint8
	Arm    = Weapon
	Buff   uint8
	Opcode uint16

	Loadout struct {
		Op     Opcode `pk:"const=7"`
		Weapon Weapon
		Buffs  []Buff
	}
)

const (
	Weaponless Weapon = 1
	Rifle      Arm    = 2
	BuffHaste  Buff   = 3
	OpcodeLoad Opcode = 7
)

func requireAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		require.Contains(t, text, want)
	}
}

func TestEveryConstantIsKept(t *testing.T) {
	ts, cs := generate(t, pkgen.API{Types: []any{Loadout{}}})
	requireAll(t, ts, "op: number;", "buffs: Uint8Array;", "const Buff = {\n  Haste: 3,", "const Opcode = {\n  Load: 7,",
		"Weaponless: 1,\n  /** @deprecated Use Weaponless. */\n  Less: 1,\n  Rifle: 2,")
	requireAll(t, cs, "public ushort Op;", "ArraySegment<byte> Buffs", "enum Buff : byte", "Haste = 3,", "enum Opcode : ushort",
		"Rifle = 2,\n        [global::System.Obsolete(\"Use Weaponless.\")]\n        Less = 1,")
}

type (
	Step interface{}
	Walk struct{ Far bool }
)

func TestNamesReachesEverythingThatHasAName(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[Step](registry, pk.Case[*Walk](1), pk.Case[Walk](2), pk.Case[Loadout](3)))
	ts, cs := generate(t, pkgen.API{
		Protocol: pipe.MustProtocol(pipe.List(pipe.Define[Step]("a.b", 1), pipe.Define[bool]("a_b", 2)), pk.WithRegistry(registry)),
		Calls:    []pkgen.Call{pkgen.Unary[Walk, Walk]("/v1.Match/New"), pkgen.Unary[Walk, Walk]("/v1.Match/Old")},
		Names: map[string]string{
			"pkgen_test.Step.3": "Equip", "pkgen_test.Rifle": "Gun", "pipe a_b": "Second", "/v1.Match": "Lobby", "/v1.Match/Old": "Rejoin",
		},
	})
	requireAll(t, ts, `{ kind: "WalkPointer"; value: Walk } | { kind: "Walk"; value: Walk } | { kind: "Equip"; value: Loadout }`,
		"Gun: 2,", "function lobby(", `  "new"(request`, "  rejoin(request")
	requireAll(t, cs, "class StepWalkPointer ", "class StepEquip ", " SendAb(", " SendSecond(", "class LobbyClient ", " RejoinAsync(")
}

// Headers is a name that the runtime of TypeScript needs for itself.
type Headers struct{ N uint8 }

func TestAPublicNameDoesNotDependOnTheRuntime(t *testing.T) {
	ts, _ := generate(t, pkgen.API{Calls: []pkgen.Call{pkgen.Unary[Headers, Headers]("/Single/Get"), pkgen.Unary[Headers, Headers]("/PlainBytes/Get")}})
	requireAll(t, ts, "export type { Headers_ as Headers };", "export { plainBytes_ as plainBytes };", "export function singleService(")
}

func TestANamespaceMayNotHideWhatTheClientUses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Game.cs")
	api := pkgen.API{Types: []any{pk.Vector2{}, struct{ On bool }{}}, Names: map[string]string{"struct { On bool }": "Math"}}
	require.ErrorContains(t, pkgen.Write(api, pkgen.CSharp(path, "System")), "would hide System.Math; choose another namespace")
	require.ErrorContains(t, pkgen.Write(api, pkgen.CSharp(path, "System.Buffer.Net")), "would hide System.Buffer;")
	require.NoError(t, pkgen.Write(api, pkgen.CSharp(path, "System.Game")))
}

func TestAConvertedCaseIsNamedForItsOwnType(t *testing.T) {
	type (
		value  any
		holder struct{ Value value }
	)
	r := pk.NewRegistry()
	require.NoError(t, shapes.Register(r))
	require.NoError(t, pk.RegisterConversionIn(r, (*url.URL).String, url.Parse))
	require.NoError(t, pk.RegisterUnionIn[value](r, pk.Case[shapes.Label](1), pk.Case[*shapes.Title](2), pk.Case[*url.URL](3), pk.Case[string](4)))
	_, cSharp := generate(t, pkgen.API{Types: []any{holder{}}, Options: []pk.Option{pk.WithRegistry(r)}})
	for _, name := range []string{"ValueLabel", "ValueTitle", "ValueURL", "ValueString"} {
		require.Contains(t, cSharp, "class "+name+" ")
	}
}
