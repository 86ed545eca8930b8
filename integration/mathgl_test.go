package integration_test

import (
	"image"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
)

type Entity struct {
	Position mgl32.Vec3  `pk:"min=0|0|-5,max=255|255|250,bits=8"`
	Rotation mgl32.Quat  `pk:"quat32"`
	Cell     image.Point `pk:"min=0,max=15"`
}

func TestOtherPeoplesTypesTakeTags(t *testing.T) {
	entity := Entity{mgl32.Vec3{1, 2, 3}, mgl32.QuatIdent(), image.Pt(4, 5)}
	data, err := pk.Marshal(entity)
	require.NoError(t, err)
	// W is declared first but taken last, so the index is 3; each other part is code 511.
	require.Equal(t, testutil.Hex("01 02 08  ff f7 df 7f  54"), data)
	var got Entity
	require.NoError(t, pk.Unmarshal(data, &got))
	require.Equal(t, entity, got)

	entity.Rotation = mgl32.QuatRotate(2.5, mgl32.Vec3{1, 2, 3}.Normalize())
	require.NoError(t, pk.Unmarshal(must(pk.Marshal(entity)), &got))
	up := mgl32.Vec3{0, 1, 0}
	require.Less(t, got.Rotation.Rotate(up).Sub(entity.Rotation.Rotate(up)).Len(), float32(0.005))
}
