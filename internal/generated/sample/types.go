// Package sample has declared types with their generated Go, for what random types cannot
// have: methods, generic instances, names from other packages, and a protocol. Between
// them, they use all that package pkrt has.
package sample

import (
	"errors"
	"image/color"
	"math/rand/v2"
	"time"

	"github.com/pkwire/pk"
)

// A Move is a small message, and an entity of a world.
type Move struct {
	ID     uint16 `pk:"key"`
	Name   string `pk:"maxlen=16"`
	Health uint8  `pk:"min=0,max=100"`
	Shield uint8  `pk:"default=0,since=2"`
}

// A Match has a field of nearly every kind.
type Match struct {
	Tick    uint32 `pk:"uvarint"`
	Began   time.Time
	Ends    time.Time     `pk:"step=1ms"`
	Paused  time.Time     `pk:"step=1ns,omitzero"`
	Camera  pk.Quaternion `pk:"quat64"`
	Wind    float32       `pk:"varfloat16,finite"`
	Gust    float32       `pk:"float16,clamp"`
	Bodies  []body
	Teams   map[string]Pair[uint8, *int16]
	Scores  map[int32]uint16
	Events  []Event
	Ready   []bool
	Heights []uint16
	Map     []byte
	Motto   string             `pk:"cstring"`
	Route   []stop             `pk:"end=255"`
	Rows    uint8              `pk:"min=0,max=4,step=2"`
	Cells   []byte             `pk:"count=Rows*2+1"`
	Old     Pair[uint8, uint8] `pk:"until=2"`
	Next    *Match
}

type body struct {
	At       pk.Vector3    `pk:"min=-64,max=64,step=0.25,clamp"`
	Rotation pk.Quaternion `pk:"quat32"`
	Speed    float32       `pk:"float16"`
	Armour   int8          `pk:"min=0,max=9,clamp"`
	IsAsleep bool
}

type stop struct {
	Place  uint8
	Visits int `pk:"-"`
}

// A Pair is generic.
type Pair[A, B any] struct {
	First  A
	Second B
}

// An Event is a union.
type Event interface{ isEvent() }

// A Hit is a case.
type Hit struct{ Damage uint8 }

// A Said is a case through a pointer.
type Said struct{ Text string }

func (Hit) isEvent()   {}
func (*Said) isEvent() {}

// A Login has values with marshal methods, which generated code calls. It can be an entity too.
type Login struct {
	Badge  Badge `pk:"binary"`
	Realm  Realm `pk:"text"`
	Level  uint8 `pk:"key,min=1,max=50"`
	Badges []Badge
}

// A Realm has the Append form of its marshal method.
type Realm string

// AppendText appends the name of the realm.
func (r Realm) AppendText(dst []byte) ([]byte, error) { return append(dst, r...), nil }

// MarshalText returns the name of the realm.
func (r Realm) MarshalText() ([]byte, error) { return r.AppendText(nil) }

// UnmarshalText undoes MarshalText.
func (r *Realm) UnmarshalText(text []byte) error {
	*r = Realm(text)
	return nil
}

// A Badge is sent as its text.
type Badge struct{ text string }

// BadgeCalls counts the calls of a Badge's methods.
var BadgeCalls int

// ErrForged is the error of both methods for the text "forged".
var ErrForged = errors.New("the badge is forged")

// MarshalBinary returns the text.
func (b Badge) MarshalBinary() ([]byte, error) { return []byte(b.text), b.check() }

// UnmarshalBinary undoes MarshalBinary.
func (b *Badge) UnmarshalBinary(data []byte) error {
	b.text = string(data)
	return b.check()
}

func (b Badge) check() error {
	BadgeCalls++
	switch b.text {
	case "forged":
		return ErrForged
	case "cursed":
		panic("the badge is cursed")
	default:
		return nil
	}
}

// A Trail has elements that start with a flag byte, though they must start with a whole
// byte. A run of bit fields that has no width lets them pass for that.
type Trail struct {
	Steps []footstep `pk:"end=255"`
}

type footstep struct {
	_     struct{}  `pk:"layout=le"`
	None  [0]uint8  `pk:"bits=1"`
	Print footprint `pk:"align"`
}

type footprint struct {
	Low   uint8 `pk:"bits=3"`
	Whole uint8
	High  uint8 `pk:"bits=5"`
}

// A Trade has translated and converted values, so it has code only for what lies beside and within them.
type Trade struct {
	IsGift bool
	Buyer  string
	Price  Coins
	Offers map[uint8]Coins
	Tint   color.RGBA
	Stall  stall
}

// A stall is converted to a Pair.
type stall struct{ row, seat uint8 }

// Coins have a translator.
type Coins struct{ count uint8 }

type coinsTranslator struct{}

func (coinsTranslator) ToBytes(w *pk.Writer, c Coins) error {
	w.WriteBits(uint64(c.count), 7)
	return nil
}

func (coinsTranslator) FromBytes(r *pk.Reader) (Coins, error) {
	return Coins{uint8(r.ReadBits(7))}, nil
}

// A Board has a map whose keys sort by their encoding, so it has no code.
type Board struct{ Tiles map[[2]int8]uint8 }

// Registry has all that the types need.
var Registry = newRegistry()

func newRegistry() *pk.Registry {
	r := pk.NewRegistry()
	err := errors.Join(
		pk.RegisterUnionIn[Event](r, pk.Case[Hit](1), pk.Case[*Said](200)),
		pk.RegisterIn[Coins](r, coinsTranslator{}),
		pk.RegisterConversionIn(r,
			func(s stall) Pair[uint8, uint8] { return Pair[uint8, uint8]{s.row, s.seat} },
			func(p Pair[uint8, uint8]) (stall, error) { return stall{p.First, p.Second}, nil }),
		pk.RetagIn[color.RGBA](r, "A", "bits=1"),
	)
	if err != nil {
		panic(err)
	}
	return r
}

func word(r *rand.Rand) string { return "a rather long name"[:r.IntN(17)] }

// Values returns a pointer to a random value of each type that has code.
func Values(r *rand.Rand) []any {
	small := func() uint8 { return uint8(r.IntN(100)) }
	return []any{
		&Move{ID: uint16(r.Uint32()), Name: word(r), Health: small(), Shield: small()},
		&Match{
			Tick: r.Uint32() >> r.IntN(32), Began: time.Unix(r.Int64N(2e9), r.Int64N(2)), Ends: time.UnixMilli(r.Int64N(2e12) - 1e12),
			Camera: pk.Quaternion{X: r.Float32(), Y: -r.Float32(), W: 0.5}, Wind: r.Float32(),
			Bodies: []body{{pk.Vector3{X: 99 * r.Float32()}, pk.Quaternion{X: r.Float32(), W: -0.5}, r.Float32(), int8(r.IntN(12)), true}, {}},
			Teams:  map[string]Pair[uint8, *int16]{word(r): {1, new(int16)}, "blue": {}},
			Scores: map[int32]uint16{-r.Int32(): 1, 7: 2}, Events: []Event{Hit{small()}, nil, &Said{word(r)}},
			Ready: make([]bool, r.IntN(70)), Heights: []uint16{1, uint16(r.Uint32())}, Map: []byte(word(r)), Motto: word(r),
			Route: []stop{{Place: small()}, {}}, Rows: 1, Cells: []byte("five!"), Old: Pair[uint8, uint8]{3, 4}, Next: &Match{Cells: []byte{small()}},
		},
		&Login{Badge{word(r)}, Realm(word(r)), 1 + small()/2, []Badge{{word(r)}, {"gold"}}},
		&Trade{r.IntN(2) == 0, word(r), Coins{small()}, map[uint8]Coins{small(): {2}}, color.RGBA{R: small(), A: 1}, stall{small(), 2}},
	}
}
