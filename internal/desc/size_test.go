package desc_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/shapes"
)

func TestMaxSize(t *testing.T) {
	const unbounded = -1
	for want, values := range map[int][]any{
		0:         {struct{}{}},
		2:         {bindtest.Tagged("align", [2]flagPair{}), bindtest.Tagged("uvarint", uint8(0)), bindtest.Tagged("", new(uint8))},
		3:         {bindtest.Tagged("varfloat16", 0.0), bindtest.Tagged("cstring,maxlen=2", ""), bindtest.Tagged("maxlen=9", []bool{})},
		5:         {MoveChar{}, bindtest.Tagged("maxlen=2", map[uint8]uint8{})},
		9:         {Tile{}, bindtest.Tagged("maxlen=2|3", []string{})},
		15:        {time.Time{}},
		256:       {bindtest.Tagged("len=uint8", "")},
		unbounded: {"", chain{}, shapes.Rough{}, bindtest.Tagged("maxlen=2", []string{}), bindtest.Tagged[Shape]("", nil)},
	} {
		for _, v := range values {
			b, err := bindtest.Bind(reflect.TypeOf(v))
			require.NoError(t, err)
			size, bounded := b.Schema.MaxBytes()
			require.Equal(t, []any{max(want, 0), want != unbounded}, []any{size, bounded}, "%T", v)
		}
	}

	r := bindtest.RegistryWith[pk.Vector3](t, pk.Vector3Translator{})
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[uint8](1), pk.Case[PhysicsState](200)))
	size, bounded := pk.MustCompile[any](pk.WithRegistry(r)).MaxSize()
	require.True(t, bounded)
	require.Equal(t, 2+48, size)
}

// The sizes are worked out from "What a decoder refuses" in docs/format.md.
func TestLeastSize(t *testing.T) {
	for want, values := range map[uint64][]any{
		0:  {struct{}{}, shapes.Rough{}, bindtest.Tagged("count=rest", "")},
		1:  {false, new(uint64), bindtest.Tagged("default=1", uint64(0)), bindtest.Tagged("omitzero", [9]uint64{})},
		5:  {Tile{}},
		8:  {0, "", []Tile{}, map[int]int{}, bindtest.Tagged("cstring", ""), bindtest.Tagged[Shape]("", nil)},
		9:  {time.Time{}, bindtest.Tagged("varfloat16", 0.0), bindtest.Tagged("bits=3", [3]uint8{})},
		16: {bindtest.Tagged("len=uint16", ""), bindtest.Tagged("const=ab", ""), bindtest.Tagged("count=2", []int8{})},
	} {
		for _, v := range values {
			require.Equal(t, want, new(desc.Sizer).MinBits(bindtest.For(t, v).Schema.Root), "%T", v)
		}
	}
}

func TestMaxSizeWhereAPrefixGrows(t *testing.T) {
	for tag, want := range map[string]int{"maxlen=127": 1 + 127, "maxlen=128": 2 + 128, "maxlen=16383": 2 + 16383, "maxlen=16384": 3 + 16384} {
		size, bounded := bindtest.For(t, bindtest.Tagged(tag, "")).Schema.MaxBytes()
		require.True(t, bounded)
		require.Equal(t, want, size, tag)
	}
	const tooManyToCount = "maxlen=2000000000|2000000000|2000000000"
	_, bounded := bindtest.For(t, bindtest.Tagged(tooManyToCount, [][]string{})).Schema.MaxBytes()
	require.False(t, bounded)
}
