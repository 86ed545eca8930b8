package conformance

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/shapes"
)

// This file moves the numbers and lengths in a value to their boundaries. It finds
// those in the type's description, so it serves for any type.

// A move says what to do with one number or length.
type move uint8

const (
	stay         move = iota
	toBoundary        // the last that is allowed, or one at which the encoding changes
	pastBoundary      // the first that is not allowed, if the Go type can hold it
)

// atBoundaries returns the value of dice, with most of its parts at a boundary.
func (c *trial) atBoundaries(dice shapes.Dice) reflect.Value {
	v := c.subject.Shape.Value(dice)
	c.moveParts(v, func() move {
		if c.random.IntN(4) == 0 {
			return stay
		}
		return toBoundary
	})
	return v
}

// pastOneBoundary returns the value of dice, with one part past its boundary.
func (c *trial) pastOneBoundary(dice shapes.Dice) reflect.Value {
	v := c.subject.Shape.Value(dice)
	count := 0
	c.moveParts(v, func() move {
		count++
		return stay
	})
	before := c.random.IntN(max(count, 1))
	c.moveParts(v, func() move {
		before--
		if before == -1 {
			return pastBoundary
		}
		return stay
	})
	return v
}

func (c *trial) moveParts(v reflect.Value, next func() move) {
	m := mover{random: c.random, next: next}
	m.value(c.general.description().Root.Type, v.Elem())
}

// A mover walks a value beside its description.
type mover struct {
	random *rand.Rand
	next   func() move // is called once for each number and length
}

func anyOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (m mover) value(t desc.Type, v reflect.Value) {
	if v.Type().String() != t.Origin().Text {
		return // it is converted, and t describes its stand-in
	}
	switch t := t.(type) {
	case *desc.Number:
		m.number(&t.Number, v)
	case *desc.Choice:
		m.choice(t, v)
	case *desc.Rotation:
		if m.next() == pastBoundary {
			mover{m.random, func() move { return pastBoundary }}.value(t.Shape, v)
		}
	case *desc.String:
		m.text(t, v)
	case *desc.Time:
		if m.next() != stay {
			seconds := anyOf[int64](m.random, -1, 63, 64, 1<<31, -1<<55, 1<<55)
			v.Set(reflect.ValueOf(time.Unix(seconds, anyOf[int64](m.random, 0, 1, 999_999_999)).UTC()))
		}
	case *desc.SteppedTime:
		m.steppedTime(t, v)
	case *desc.Struct:
		m.fields(t, v)
	case *desc.Array:
		m.elements(t.Elem, v)
	case *desc.Slice:
		m.elements(t.Elem, v)
		m.sliceLength(t, v)
	case *desc.Map:
		m.entries(t, v)
	case *desc.Pointer:
		if m.next() == pastBoundary {
			v.SetZero() // which a plain layout refuses
		} else if !v.IsNil() {
			m.value(t.Elem.Type, v.Elem())
		}
	case *desc.Union:
		if m.next() == pastBoundary {
			v.SetZero() // which a union with a TYPE refuses
		}
	case *desc.Const, *desc.Padding, desc.Opaque:
	}
}

func (m mover) fields(t *desc.Struct, v reflect.Value) {
	// A field that gives a count keeps its valid value, unless it is to be wrong.
	factorMover := mover{m.random, func() move {
		if m.next() == pastBoundary {
			return pastBoundary
		}
		return stay
	}}
	for i, f := range t.Fields {
		isFactor := slices.ContainsFunc(t.Fields[i:], func(later *desc.Field) bool { return later.Count.Has(f) })
		switch {
		case f.Blank() || f.Key: // keys must stay distinct
		case t.IsArray:
			m.value(f.Type, v.Index(i))
		case isFactor:
			factorMover.value(f.Type, v.FieldByName(f.Name))
		default:
			m.value(f.Type, v.FieldByName(f.Name))
		}
	}
}

func (m mover) elements(elem *desc.Field, v reflect.Value) {
	// The first and last few stand for all, or a long array would get every move.
	for i := range v.Len() {
		if i < 2 || i >= v.Len()-2 {
			m.value(elem.Type, v.Index(i))
		}
	}
}

func (m mover) number(n *quant.Number, v reflect.Value) {
	switch move := m.next(); {
	case move == stay || n.Go.Family == quant.Bool:
	case n.List != nil:
		raw := anyOf(m.random, n.List...)
		if move == pastBoundary {
			raw++
		}
		setRaw(n, v, raw)
	case n.Go.Family == quant.Float:
		v.SetFloat(m.float(n, move))
	case move == pastBoundary:
		setRaw(n, v, anyOf(m.random, n.Low-1, n.Low+n.Span+1, n.Low+n.Span+1))
	default:
		// A varint grows by a byte at each seventh power of two.
		power := uint64(1) << (7*(1+m.random.IntN(9)) - m.random.IntN(2))
		raw := anyOf(m.random, n.Low, n.Low+n.Span, n.Low+n.Span, power, power-1, -power)
		if raw-n.Low > n.Span {
			raw = n.Low + n.Span
		}
		setRaw(n, v, raw)
	}
}

func (m mover) steppedTime(t *desc.SteppedTime, v reflect.Value) {
	moment, _ := v.Interface().(time.Time)
	count, _ := t.Step.Count(moment.Unix(), int64(moment.Nanosecond()))
	before := count
	m.number(&t.Steps.Number, reflect.ValueOf(&count).Elem())
	if count != before {
		v.Set(reflect.ValueOf(time.Unix(t.Step.Time(count)).UTC()))
	}
}

func setRaw(n *quant.Number, v reflect.Value, raw uint64) {
	switch {
	case v.CanFloat():
		v.SetFloat(n.Go.Float(raw))
	case v.CanInt():
		v.SetInt(int64(raw))
	default:
		v.SetUint(raw)
	}
}

func (m mover) float(n *quant.Number, move move) float64 {
	least, most := n.Min, n.Max
	if !n.Bounded {
		least, most = -n.Largest(), n.Largest()
	}
	if move == toBoundary {
		const leastNormalHalf, leastHalf = 0x1p-14, 0x1p-24
		tiny := anyOf(m.random, leastNormalHalf, leastHalf, leastHalf/2, math.Copysign(0, -1), 0.3)
		return anyOf(m.random, least, most, most, min(max(tiny, least), most))
	}
	beyond := func(end, direction float64) float64 {
		if n.Go.Size == 4 {
			return float64(math.Nextafter32(float32(end), float32(direction)))
		}
		return math.Nextafter(end, direction)
	}
	const firstInfiniteHalf = 65520
	return anyOf(m.random, beyond(least, math.Inf(-1)), beyond(most, math.Inf(1)), beyond(most, math.Inf(1)),
		2*most, firstInfiniteHalf, math.Inf(1), math.Inf(-1), math.NaN())
}

func (m mover) choice(t *desc.Choice, v reflect.Value) {
	switch m.next() {
	case toBoundary:
		v.SetString(t.Values[len(t.Values)-1])
	case pastBoundary:
		v.SetString(t.Values[0] + "?")
	case stay:
	}
}

// longestTried is the greatest maxlen that a value is stretched to.
const longestTried = 300

// length returns the new length of something that has the length now. If l has
// no greatest length within reach, the result is one of usual.
func (m mover) length(l *desc.Length, move move, now int, usual ...int) int {
	switch {
	case move == stay:
		return now
	case l.Extent == desc.Counted && move == toBoundary:
		return now
	case l.Extent == desc.Counted:
		return max(now+anyOf(m.random, -1, 1), 0)
	case l.Max > longestTried:
		return anyOf(m.random, usual...)
	case move == toBoundary:
		return int(l.Max)
	case l.Extent == desc.Fixed:
		return max(int(l.Max)+anyOf(m.random, -1, 1), 0)
	default:
		return int(l.Max) + 1
	}
}

func (m mover) text(t *desc.String, v reflect.Value) {
	move := m.next()
	if move == stay {
		return
	}
	// These are the lengths at which a prefix grows, or another way to copy is chosen.
	length := m.length(&t.Length, move, v.Len(), 0, 1, 3, 4, 8, 16, 17, 32, 33, 64, 65, 127, 128, 129, 256, 257)
	text := strings.Repeat("boundary-", longestTried)[:length]
	hasEndByte := t.Length.Extent == desc.Terminated || t.Padded()
	if move == pastBoundary && hasEndByte && m.random.IntN(2) == 0 {
		text = anyOf(m.random, "", "a") + string([]byte{t.Length.End})
	}
	v.Set(reflect.ValueOf(text).Convert(v.Type()))
}

func (m mover) sliceLength(t *desc.Slice, v reflect.Value) {
	move := m.next()
	isScalar := desc.Is[desc.Coded](t.Elem.Type)
	switch {
	case v.Len() == 0 || t.ElementKey() != nil: // there is no element that may be repeated
		return
	case move == toBoundary && !isScalar && t.Length.Max > 8: // nested slices would grow too large
		return
	}
	usual := []int{1, 8, 9}
	if isScalar {
		usual = append(usual, 7, 16, 56, 57, 64, 127, 128)
	}
	length := m.length(&t.Length, move, v.Len(), usual...)
	resized := reflect.MakeSlice(v.Type(), length, length)
	for i := range length {
		resized.Index(i).Set(v.Index(i % v.Len()))
	}
	v.Set(resized)
}

func (m mover) entries(t *desc.Map, v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	value := reflect.New(v.Type().Elem()).Elem()
	for _, key := range keys {
		value.Set(v.MapIndex(key))
		m.value(t.Elem.Type, value)
		v.SetMapIndex(key, value)
	}

	move := m.next()
	canAddKeys := len(keys) > 0 && t.Length.Max <= 8 && (t.Order == desc.BySigned || t.Order == desc.ByUnsigned)
	if !canAddKeys {
		return
	}
	length := m.length(&t.Length, move, v.Len())
	for key := 0; v.Len() < length; key++ {
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
}
