package inspect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
)

type Tile struct {
	Graphic1   int16 `pk:"int16,default=0"`
	Graphic2   int16 `pk:"int16,default=0"`
	Light      int32 `pk:"int32,default=-1"`
	CanWalkOn  bool  `pk:"bool,flag"`
	CanSeePast bool  `pk:"bool,flag,default=true"`
}

type Tree struct {
	Kids []Tree `pk:"maxlen=4"`
}

func layoutOf[T any](t *testing.T, opts ...pk.Option) *inspect.Layout {
	t.Helper()
	l, err := inspect.LayoutOf[T](opts...)
	require.NoError(t, err)
	return l
}

func TestLayoutFields(t *testing.T) {
	type Player struct {
		Name   string `pk:"maxlen=3,default=Bo"`
		Level  *uint8 `pk:"min=1,max=100"`
		Skills Tree   `pk:"omitzero"`
		Admin  bool   `pk:"since=2"`
	}
	require.Equal(t, []inspect.Field{
		{"Player", "struct", "", 3, -1},
		{"Player.Name", "string maxlen=3", `"Bo"`, 1, 1 + 8 + 24},
		{"Player.Level", "pointer", "nil", 1, 8},
		{"Player.Level", "int min=1 max=100 bits=7", "", 7, 7},
		{"Player.Skills", "struct omitzero", "zero", 1, -1},
		{"Player.Skills.Kids", "slice maxlen=4", "", 8, -1},
		{"Player.Skills.Kids[]", "struct (as above)", "", 8, -1},
	}, layoutOf[Player](t, pk.Version(1)).Fields)

	_, err := inspect.LayoutOf[chan int]()
	require.ErrorIs(t, err, pk.ErrType)
}

func TestNotation(t *testing.T) {
	require.Equal(t, "<Text(S)><FontColorID(B)>", layoutOf[struct {
		Text        string `pk:"len=uint8"`
		FontColorID uint8
	}](t).Notation)
	require.Equal(t, "<A(I)><B(L-BE)><C(Q)><D(V)><E(3b)><F(F16)><G(VF16)><H(S-EX)><I(S-V)><J(S-Z)><K(T)><L(32b)>", layoutOf[struct {
		A int16
		B int32 `pk:"be"`
		C uint64
		D int
		E uint8   `pk:"bits=3"`
		F float32 `pk:"float16"`
		G float32 `pk:"varfloat16"`
		H string  `pk:"len=uint16"`
		I []byte
		J string `pk:"cstring"`
		K time.Time
		L pk.Quaternion `pk:"quat32"`
	}](t).Notation)

	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[uint8](1), pk.Case[Tree](5)))
	require.Equal(t, "<P?>[<P(B)>]{<A[](1b)>}x8<M#(V)>{<M[key](B)><M[](I)>}~<V.X(F32)><V.Y(F32)>~"+
		"<U#(V)>(1:<U.(uint8)(B)>|5:<U.(Tree).Kids#(V)>{<U.(Tree).Kids[](^)>})", layoutOf[struct {
		P *uint8
		A [8]bool
		M map[uint8]int16
		V pk.Vector2 `pk:"align"`
		U any
	}](t, pk.WithRegistry(r)).Notation)
}

func ExampleLayoutOf() {
	type Talk struct {
		Text   string `pk:"len=uint8"`
		Colour uint8  `pk:"default=7"`
	}
	layout, _ := inspect.LayoutOf[Talk]()
	fmt.Print(layout)
	// Output:
	// Field        Encoding          Default  Bits
	// Talk         struct                     9 to 2057
	// Talk.Text    string len=uint8           8 to 2048
	// Talk.Colour  uint8             7        1 to 9
	// <Colour?><Text(S)>[<Colour(B)>]
}
