package schema_test

import (
	"net/netip"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

type (
	hiddenTime    = time.Time
	hiddenAddress = netip.Addr
)

func TestStrict(t *testing.T) {
	type unnamedParts struct{ A, B, C, D float32 }
	for advice, v := range map[string]any{
		`pk:"binary"`: bindtest.Tagged("", shapes.Purse{}),
		"is promoted": struct {
			hiddenAddress
			port int
		}{},
		"an embedded field": struct {
			hiddenTime
			N int
		}{},
		`"axe "`:             bindtest.Tagged("oneof=axe | bow", "axe "),
		`" guest"`:           bindtest.Tagged("default = guest", ""),
		"add literal":        bindtest.Tagged(`default=\"guest\"`, ""),
		"octal":              bindtest.Tagged("bits=010", 1),
		"add check":          bindtest.Tagged("uint16,min=0,max=100", 1),
		"width of uint8":     bindtest.Tagged("uint8,oneof=108|109", 108),
		"len=uint16be":       bindtest.Tagged("len=uint16,be", []Tile{}),
		`pk:"pad"`:           struct{ _, A [3]byte }{},
		"docs/foreign.md":    bindtest.WithRawTag(`struc:"int16"`, 1),
		"named W":            bindtest.Tagged("quat32", unnamedParts{}),
		"the pointer itself": new(*Tile),
	} {
		t.Run(advice, func(t *testing.T) {
			r := pk.NewRegistry()
			_, err := r.Marshal(v)
			require.NoError(t, err)
			r.SetStrict(true)
			_, err = r.Marshal(v)
			require.ErrorIs(t, err, pk.ErrType)
			require.ErrorContains(t, err, advice)
			if typ := reflect.TypeOf(v); typ.Kind() != reflect.Pointer {
				_, err = bindtest.Bind(reflect.MapOf(reflect.TypeFor[int](), reflect.SliceOf(typ)), pk.Strict())
				require.ErrorContains(t, err, advice, "at any depth")
			}
		})
	}
	type cached struct {
		Tile  Tile
		cache []byte
		mu    sync.Mutex
	}
	for _, v := range []any{
		&cached{cache: nil, mu: sync.Mutex{}}, bindtest.Tagged("binary", shapes.Purse{}), bindtest.Tagged("oneof=a |b,literal", "b"), bindtest.Tagged("uint16,min=0,max=100,check", 1),
		bindtest.Tagged("len=uint16be", []Tile{}), bindtest.Tagged("quat32", pk.Quaternion{}), bindtest.Tagged("", netip.Addr{}), bindtest.Tagged("", time.Time{}),
	} {
		_, err := bindtest.Bind(reflect.Indirect(reflect.ValueOf(v)).Type(), pk.Strict())
		require.NoError(t, err)
	}
}

func TestStrictChangesNoBytes(t *testing.T) {
	passed := 0
	for _, subject := range conformance.Nested(0, 150) {
		strict, err := bindtest.Bind(subject.Shape.Type, pk.Strict())
		if err != nil {
			require.ErrorIs(t, err, pk.ErrType)
			continue
		}
		v := subject.Shape.Value(shapes.NewDice(1))
		data, err := strict.Append(nil, v.Interface())
		require.NoError(t, err)
		require.Equal(t, bindtest.Marshal(t, v.Interface()), data)
		require.Equal(t, bindtest.For(t, v.Elem().Interface()).Fingerprint(), strict.Fingerprint())
		passed++
	}
	require.Greater(t, passed, 20)
}
