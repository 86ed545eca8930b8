package shapes

import (
	"errors"

	"github.com/pkwire/pk"
)

// A Figure is a union.
type Figure interface{ isFigure() }

// A Signal is a union that has a case with code 0.
type Signal interface{ isSignal() }

// A Disc is a case of both.
type Disc struct{ Radius uint8 }

// A Crate is a case of both, through a pointer.
type Crate struct {
	Solid bool
	Side  uint16
}

// A Heap is a Figure that holds others.
type Heap []Figure

func (Disc) isFigure()   {}
func (*Crate) isFigure() {}
func (Heap) isFigure()   {}
func (Disc) isSignal()   {}
func (*Crate) isSignal() {}

type flagPair struct{ A, B bool }

// A Hero embeds in each way that is allowed.
type Hero struct {
	stats
	Disc
	*Crate
}

type stats struct {
	Level uint8 `pk:"default=1"`
}

// A Purse has private state, and its own marshal methods.
type Purse struct {
	Owner string
	gold  uint8
}

// MarshalBinary returns the gold, and then the owner.
func (p Purse) MarshalBinary() ([]byte, error) { return append([]byte{p.gold}, p.Owner...), nil }

// UnmarshalBinary panics on no bytes, as careless code does.
func (p *Purse) UnmarshalBinary(data []byte) error {
	p.gold, p.Owner = data[0], string(data[1:])
	return nil
}

// A Rough has a translator that loses a little more at every trip.
type Rough struct{ level uint8 }

// A RoughList is the same for a value that holds a pointer.
type RoughList struct{ levels []uint8 }

type roughTranslator struct{}

func (roughTranslator) WireID() string { return "rough" }

func (roughTranslator) ToBytes(w *pk.Writer, v Rough) error {
	w.WriteBits(uint64(v.level/2), 7)
	return nil
}

func (roughTranslator) FromBytes(r *pk.Reader) (Rough, error) {
	return Rough{uint8(r.ReadBits(7))}, nil
}

type roughListTranslator struct{}

func (roughListTranslator) WireID() string { return "rough list" }

func (roughListTranslator) ToBytes(w *pk.Writer, v RoughList) error {
	w.WriteCount(len(v.levels))
	for _, level := range v.levels {
		w.WriteBits(uint64(level/2), 7)
	}
	return nil
}

func (roughListTranslator) FromBytes(r *pk.Reader) (RoughList, error) {
	levels := make([]uint8, pk.ReadCount[uint8](r))
	for i := range levels {
		levels[i] = uint8(r.ReadBits(7))
	}
	return RoughList{levels}, nil
}

// Register gives r the unions, translators, conversions and tags that the random types need.
func Register(r *pk.Registry) error {
	return errors.Join(
		pk.RegisterUnionIn[Figure](r, pk.Case[Disc](1), pk.Case[*Crate](300), pk.Case[Heap](2)),
		pk.RegisterUnionIn[Signal](r, pk.ZeroCase[Disc](), pk.Case[*Crate](200)),
		registerConversions(r),
		pk.RegisterIn[Rough](r, roughTranslator{}),
		pk.RegisterIn[RoughList](r, roughListTranslator{}),
	)
}

// NewRough returns a Rough that holds level.
func NewRough(level uint8) Rough { return Rough{level} }
