package delta

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A likeness is the special path past values that have not changed: it compares their memory.
// A type has one if it is all numbers and strings, so that equal memory means an equal value,
// and if each of its values can be encoded, so that an unchanged value needs no check.
type likeness struct {
	words     []uintptr // offsets of 8 bytes of numbers, which may overlap
	stretches []stretch // of the other numbers
	strings   []uintptr
}

// A stretch is some bytes of a value.
type stretch struct{ offset, size uintptr }

// withStretch adds s to list, as part of the last if it follows that.
func withStretch(list []stretch, s stretch) []stretch {
	if last := len(list) - 1; last >= 0 && list[last].offset+list[last].size == s.offset {
		list[last].size += s.size
	} else if s.size > 0 {
		list = append(list, s)
	}
	return list
}

func newLikeness(n *plan.Node) *likeness {
	l := new(likeness)
	if !l.add(n, 0) {
		return nil
	}
	l.stretches = slices.DeleteFunc(l.stretches, func(s stretch) bool {
		short := 8 <= s.size && s.size <= 64 // so that a call would cost more than it saves
		for at := uintptr(0); short && at < s.size; at += 8 {
			l.words = append(l.words, s.offset+min(at, s.size-8))
		}
		return short
	})
	return l
}

func (l *likeness) add(n *plan.Node, offset uintptr) bool {
	switch t := n.Desc.(type) {
	case *desc.Number:
		l.stretches = withStretch(l.stretches, stretch{offset, n.Size})
		return takesAll(&t.Number)
	case *desc.String:
		l.strings = append(l.strings, offset)
		return t.Length.Extent == desc.Prefixed && t.Length.Max == desc.Unbounded
	case *desc.Array:
		var elem likeness
		ok := elem.add(n.Elem.Only().Node, 0)
		l.stretches = withStretch(l.stretches, stretch{offset, n.Size})
		return ok && elem.strings == nil && slices.Equal(elem.stretches, []stretch{{0, n.Elem.Size}})
	case *desc.Struct:
		return !slices.ContainsFunc(n.Fields.Fields, func(f *plan.Field) bool { return !l.add(f.Node, offset+f.Offset) })
	case *desc.Choice, *desc.Rotation, *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque, *desc.Slice, *desc.Map, *desc.Pointer, *desc.Union:
	}
	return false
}

// takesAll reports whether every value of the Go type has a code.
func takesAll(num *quant.Number) bool {
	spansGoType := num.Mode == quant.Integer && num.Span >= wire.Mask(uint(num.Go.Size)*8)
	return num.Verbatim() || num.Go.Family == quant.Bool || spansGoType
}

func (l *likeness) same(a, b unsafe.Pointer) bool {
	var differ uint64
	for _, offset := range l.words {
		differ |= mem.Get64(unsafe.Add(a, offset)) ^ mem.Get64(unsafe.Add(b, offset))
	}
	if differ != 0 {
		return false
	}
	for _, s := range l.stretches {
		if !bytes.Equal(mem.Bytes(unsafe.Add(a, s.offset), s.size), mem.Bytes(unsafe.Add(b, s.offset), s.size)) {
			return false
		}
	}
	for _, offset := range l.strings {
		if x, y := mem.TextAt(unsafe.Add(a, offset)), mem.TextAt(unsafe.Add(b, offset)); len(x)|len(y) != 0 && x != y {
			return false
		}
	}
	return true
}
