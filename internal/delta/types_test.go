package delta_test

import (
	"errors"
	"reflect"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

type MoveChar struct {
	Index   int16
	X, Y    uint8
	Heading uint8 `pk:"bits=7"`
	Running bool  `pk:"bits=1"`
}

type (
	Shape  interface{ isShape() }
	Circle struct{ Radius uint8 }
)

func (Circle) isShape() {}

func init() {
	err := errors.Join(shapes.Register(pk.DefaultRegistry()), pk.RegisterUnion[Shape](pk.Case[Circle](1)))
	if err != nil {
		panic(err)
	}
}

type chain struct{ Next *chain }

// page is 64 KiB of memory for one bit of input.
type page struct {
	Cells [64 << 10]byte `pk:"omitzero"`
}

func requireIdentical(t require.TestingT, want, got reflect.Value) {
	if !shapes.Identical(want, got) {
		require.Failf(t, "values differ", "want %+v\ngot  %+v", want, got)
	}
}

func viaWhole[T any](t require.TestingT, codec *pk.Codec[T], v *T) (got *T, size int) {
	data, err := codec.Append(nil, v)
	require.NoError(t, err)
	got = new(T)
	require.NoError(t, codec.Unmarshal(data, got))
	return got, len(data)
}

// bothCodecs returns the codec of T that takes no shortcut, and the usual codec.
func bothCodecs[T any](opts ...pk.Option) []*pk.Codec[T] {
	return []*pk.Codec[T]{pk.MustCompile[T](append(opts, conformance.General())...), pk.MustCompile[T](opts...)}
}
