// Package awkward has names that are legal, but that a generated file would like for itself.
package awkward

import (
	"net/netip"

	copies "github.com/pkwire/pk/internal/gogen/testdata/awkward/copy"
	places "github.com/pkwire/pk/internal/gogen/testdata/awkward/v2"
)

var bytes, pkrt, pkPutClashes int

type (
	v     struct{ A uint8 }
	b     uint8
	depth float32
	vec3  struct{ X, Y, Z depth }
	size  map[string]b
)

// A Box is generic.
type Box[T any] struct{ Value *T }

// Clashes needs each of the names.
type Clashes struct {
	Motto    string `pk:"cstring"`
	Choice   b      `pk:"oneof=1|2|3"`
	Position vec3   `pk:"min=-8,max=8,bits=9,clamp"`
	Sizes    size
	Copies   *copies.Count
	Boxes    Box[map[b][]Box[places.Place]]
	Embedded *struct {
		vec3
		v
		A1, A11, Ж *uint8
	}
	Shape   Shape
	Address netip.Addr           `pk:"text"`
	Wrapped struct{ netip.Addr } `pk:"text"`
}

// A Shape is a union.
type Shape interface{}
