package desc_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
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
