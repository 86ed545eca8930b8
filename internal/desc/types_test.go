package desc_test

import (
	"errors"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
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

type PhysicsState struct{ Position, Velocity, Spin, Force pk.Vector3 }

type (
	Shape  interface{ isShape() }
	Circle struct{ Radius uint8 }
	Box    struct {
		Solid bool
		Side  uint16
	}
	Group []Shape
)

func (Circle) isShape() {}

func (*Box) isShape() {}

func (Group) isShape() {}

// nameless has a translator with no WireID.
type nameless struct{}

type flagPair struct{ A, B bool }

type chain struct{ Next *chain }

func init() {
	silent := bindtest.Funcs[nameless]{}
	err := errors.Join(
		shapes.Register(pk.DefaultRegistry()),
		pk.Register[nameless](silent),
		pk.RegisterUnion[Shape](pk.Case[Circle](1), pk.Case[*Box](300), pk.Case[Group](2)),
	)
	if err != nil {
		panic(err)
	}
}
