package mistakes

import (
	"image"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkvet/testdata/fixes"
)

type Kind uint8

// Every mistake of a struct shows at once.
type Many struct {
	Wide    uint8         `pk:"bits=99"`               // want `bits=99`
	Default Kind          `pk:"min=0,max=5,default=9"` // want `default=9`
	Name    string        `pk:"float16"`               // want `float16`
	A, B    float32       `pk:"step=1"`                // want `step`
	Point   [2]int        `pk:"min=0|0|0,max=9|9|9"`   // want `lists 3 entries for 2`
	Facing  [3]float32    `pk:"quat32"`                // want `four floats`
	hidden  int           `pk:"varint"`                // want `unexported field is never sent`
	Methods Kind          `pk:"binary"`                // want `MarshalBinary and UnmarshalBinary`
	Later   int8          `pk:"if=Last"`               // want `has not read by then`
	Test    int8          `pk:"if=Default==999"`       // want `999`
	Future  int8          `pk:"since=3,until=2"`       // want `until`
	Keys    int8          `json:"keys",pk:"bits=3"`    // want `would hide the pk tag`
	Wait    time.Duration `pk:"step=100"`              // want `give it a unit`
	Bytes   []byte        `pk:"count=Wide/2"`          // want `count`
	Sound   int8          `pk:"if=Wide"`
	Last    bool
}

type (
	Metres float32
	Spot   [2]Metres
)

// Nothing is presumed to convert the types that tags are made for.
type Placed struct {
	At     pk.Vector3  `pk:"step=0.1"`            // want `needs a range`
	Facing pk.Vector3  `pk:"quat32"`              // want `four floats`
	Cell   image.Point `pk:"min=0|0|0,max=9|9|9"` // want `lists 3 entries for 2`
	Path   []Spot      `pk:"varint"`              // want `varint`
	Height Metres      `pk:"min=5,max=1"`         // want `min must be less`
	When   *time.Time  `pk:"step=7ms"`            // want `neither divides a second`
}

type Trailer struct {
	Body []byte `pk:"count=rest"` // want `must be last`
	Sum  uint32
}

type Tree struct {
	Children []*Tree `pk:"maxlen=-1"` // want `not a length`
	Inner    struct {
		Size uint8 `pk:"int8,uint8"` // want `is a TYPE`
	}
}

type Header struct {
	_     struct{} `pk:"layout=be"`
	Low   uint8    `pk:"bits=3"` // want `must fill whole bytes`
	Whole uint8
	Body  Body
}

// Body is right by itself, and wrong in the layout that it takes from Header.
type Body struct {
	Health uint8 `pk:"default=100"` // want `plain layout has no header`
}

// The run is unfinished only because of the mistake in it.
type Run struct {
	_    struct{} `pk:"layout=le"`
	Low  uint8    `pk:"bits=4"`
	High uint8    `pk:"bits=four"` // want `four`
}

type Box[T any] struct {
	Value T     `pk:"bits=3,,"` // want `stray comma`
	Count uint8 `pk:"bits=0"`   // want `bits=0`
}

type Holder struct {
	Other fixes.Unknown `pk:"omitzero"` // want `in its field Health: unknown item "defualt"`
}

func local() {
	type Twin struct {
		N uint8 `pk:"finite"` // want `finite`
	}
	_ = struct {
		N uint8 `pk:"wrap"` // want `wrap`
	}{}
	_ = struct {
		N uint8 `pk:"wrap"` // want `wrap`
	}{}
	_, _ = pk.Marshal(&fixes.Unknown{})  // want `in its field Health`
	_, _ = pk.Compile[[]fixes.Unknown]() // want `in its field Health`
}
