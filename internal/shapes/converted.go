package shapes

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
)

// This file is types that have a conversion or are retagged. Each conversion accepts
// every stand-in, so that a client, which has none, accepts the same input as Go.

// An Optional has private state, and a pointer for its stand-in.
type Optional[T any] struct {
	value T
	isSet bool
}

// Some returns an Optional that is set.
func Some[T any](v T) Optional[T] { return Optional[T]{v, true} }

// StandIn returns the value, or nil.
func (o Optional[T]) StandIn() *T {
	if !o.isSet {
		return nil
	}
	return &o.value
}

func optionalOf[T any](p *T) (Optional[T], error) { //nolint:unparam // a conversion has this signature
	if p == nil {
		return Optional[T]{}, nil
	}
	return Some(*p), nil
}

// A Debt is the negative of its stand-in, so that neither can pass for the other.
type Debt int32

// StandIn returns the balance.
func (d Debt) StandIn() int32 { return -int32(d) }

// A Label holds its stand-in backwards, so the two sort differently.
type Label struct{ backwards string }

// NewLabel returns the Label of text.
func NewLabel(text string) Label { return Label{reversed(text)} }

// StandIn returns the text.
func (l Label) StandIn() string { return reversed(l.backwards) }

func reversed(text string) string {
	data := []byte(text)
	slices.Reverse(data)
	return string(data)
}

// A Title has a stand-in that is converted in turn.
type Title struct{ label Label }

// StandIn returns the label.
func (t Title) StandIn() Label { return t.label }

// A Stack shares memory with its stand-in, which is a struct with tags.
type Stack struct {
	counts []uint16
	kind   uint8
}

// A PlainItems is the stand-in of a Stack.
type PlainItems struct {
	Kind   uint8
	Counts []uint16 `pk:"bits=9"`
}

// StandIn returns the fields of s.
func (s Stack) StandIn() PlainItems { return PlainItems{s.kind, s.counts} }

// A Slot has a stand-in whose key is converted too.
type Slot struct {
	name  Label
	stack Stack
}

// A PlainSlot is the stand-in of a Slot.
type PlainSlot struct {
	Name  Label `pk:"key"`
	Stack Stack
}

// StandIn returns the fields of s.
func (s Slot) StandIn() PlainSlot { return PlainSlot{s.name, s.stack} }

// A Reading has all of its tags from Retag.
type Reading struct {
	Valid  bool
	Number int64
	Done   chan struct{}
}

func registerConversions(r *pk.Registry) error {
	return errors.Join(
		pk.RegisterConversionIn(r, Optional[int16].StandIn, optionalOf[int16]),
		pk.RegisterConversionIn(r, Optional[string].StandIn, optionalOf[string]),
		pk.RegisterConversionIn(r, Optional[Crate].StandIn, optionalOf[Crate]),
		pk.RegisterConversionIn(r, Optional[Stack].StandIn, optionalOf[Stack]),
		pk.RegisterConversionIn(r, Debt.StandIn, func(balance int32) (Debt, error) { return Debt(-balance), nil }),
		pk.RegisterConversionIn(r, Label.StandIn, func(text string) (Label, error) { return NewLabel(text), nil }),
		pk.RegisterConversionIn(r, Title.StandIn, func(l Label) (Title, error) { return Title{l}, nil }),
		pk.RegisterConversionIn(r, Stack.StandIn, func(s PlainItems) (Stack, error) { return Stack{s.Counts, s.Kind}, nil }),
		pk.RegisterConversionIn(r, Slot.StandIn, func(s PlainSlot) (Slot, error) { return Slot{s.Name, s.Stack}, nil }),
		pk.RetagIn[Reading](r, "Number", "varint,default=0"),
		pk.RetagIn[Reading](r, "Done", "-"),
	)
}

// StandIn returns the last stand-in of v, or v itself if it has no conversion.
func StandIn(v reflect.Value) reflect.Value {
	for isConverted(v.Type()) {
		v = v.MethodByName("StandIn").Call(nil)[0]
	}
	return v
}

func isConverted(t reflect.Type) bool {
	_, hasStandIn := t.MethodByName("StandIn")
	return hasStandIn && t.Name() != ""
}

func convertedShape(t *rapid.T) Shape {
	label := func(r *rand.Rand) Label { return NewLabel(randomText(r)) }
	stack := func(r *rand.Rand) Stack {
		return Stack{[]uint16{511, 2, uint16(r.IntN(3))}[r.IntN(4):], uint8(r.IntN(2))}
	}
	return pick(t,
		optionalShape(pick(t, "", "min=-1,max=9", "default=1"), func(r *rand.Rand) int16 { return int16(r.IntN(3)) }),
		optionalShape(pick(t, "", "maxlen=140"), randomText),
		optionalShape("", func(r *rand.Rand) Crate { return Crate{r.IntN(2) == 0, uint16(r.IntN(3))} }),
		optionalShape("", stack),
		valueShape(pick(t, "", "varint,default=-2", "min=-9,max=0"), func(r *rand.Rand) Debt { return Debt(r.IntN(4)) }),
		valueShape("flag", func(r *rand.Rand) Debt { return Debt(-r.IntN(2)) }),
		valueShape(pick(t, "", "cstring", "default=bc"), label),
		valueShape(pick(t, "", "default=hello"), func(r *rand.Rand) Title { return Title{label(r)} }),
		valueShape("", stack),
		valueShape("", func(r *rand.Rand) []Slot {
			slots := []Slot{{NewLabel("head"), stack(r)}, {}, {NewLabel("hand"), Stack{[]uint16{7}, 3}}}
			r.Shuffle(len(slots), func(i, j int) { slots[i], slots[j] = slots[j], slots[i] })
			return slots[r.IntN(4):]
		}),
		valueShape("", func(r *rand.Rand) map[Label]Debt {
			return map[Label]Debt{NewLabel("ab"): 1, NewLabel("ba"): Debt(r.IntN(2)), NewLabel(anyOf(r, "aaz", "c")): 2}
		}),
		valueShape("", func(r *rand.Rand) map[Debt]bool { return map[Debt]bool{-1: true, 300: false, Debt(r.IntN(3)): true} }),
		valueShape("", func(r *rand.Rand) Reading { return Reading{Valid: r.IntN(2) == 0, Number: anyOf[int64](r, 0, -300)} }),
	)
}

func optionalShape[T any](tag string, random func(*rand.Rand) T) Shape {
	return valueShape(tag, func(r *rand.Rand) Optional[T] { return anyOf(r, Optional[T]{}, Some(random(r)), Some(random(r))) })
}
