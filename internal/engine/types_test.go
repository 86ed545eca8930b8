package engine_test

import (
	"errors"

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

type PhysicsState struct{ Position, Velocity, Spin, Force pk.Vector3 }

type (
	Shape  interface{ isShape() }
	Circle struct{ Radius uint8 }
	Box    struct {
		Overwritten bool
		Side        uint16
	}
	Group []Shape
	Blob  struct{} // never registered
)

func (Circle) isShape() {}

func (*Box) isShape() {}

func (Group) isShape() {}

func (Blob) isShape() {}

func init() {
	err := errors.Join(
		shapes.Register(pk.DefaultRegistry()),
		pk.RegisterUnion[Shape](pk.Case[Circle](1), pk.Case[*Box](300), pk.Case[Group](2)),
	)
	if err != nil {
		panic(err)
	}
}

// bothPaths are the options of the general path alone, and of what pk does by default.
var bothPaths = []pk.Option{conformance.General(), nil}
