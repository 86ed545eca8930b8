package engine

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A likeness is the fast path of a delta past values that have not changed.
// It is for a type of which every value can be encoded, so that nothing needs
// checking, and which is all numbers and strings, so that equal memory settles it.
type likeness struct {
	words     []uintptr // offsets of 8 bytes of numbers, which may overlap
	stretches []stretch // of the other numbers
	strings   []uintptr
}

type stretch struct{ offset, size uintptr }

func newLikeness(n *schema.Node) *likeness {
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

func (l *likeness) add(n *schema.Node, offset uintptr) bool {
	switch {
	case isVerbatim(n) || n.Kind == schema.Number && takesAll(n.Number):
		if last := len(l.stretches) - 1; last >= 0 && l.stretches[last].offset+l.stretches[last].size == offset {
			l.stretches[last].size += n.Type.Size()
		} else if n.Type.Size() > 0 {
			l.stretches = append(l.stretches, stretch{offset, n.Type.Size()})
		}
		return true
	case n.Kind == schema.String:
		l.strings = append(l.strings, offset)
		return n.Type.Kind() == reflect.String && n.MaxLen == schema.Unbounded && !n.Terminated
	case n.Kind == schema.Struct:
		for _, f := range n.Fields {
			if !l.add(f.Node, offset+f.Offset) {
				return false
			}
		}
		return true
	default:
		return false
	}
}

func takesAll(num *quant.Number) bool {
	return num.Verbatim() || num.Go.Family == quant.Bool || num.Mode == quant.Integer && num.Span >= wire.Mask(uint(num.Go.Size)*8)
}

func (l *likeness) same(a, b unsafe.Pointer) bool {
	var differ uint64
	for _, offset := range l.words {
		differ |= get64(unsafe.Add(a, offset)) ^ get64(unsafe.Add(b, offset))
	}
	if differ != 0 {
		return false
	}
	for _, s := range l.stretches {
		if !bytes.Equal(bytesAt(unsafe.Add(a, s.offset), s.size), bytesAt(unsafe.Add(b, s.offset), s.size)) {
			return false
		}
	}
	for _, offset := range l.strings {
		if x, y := *(*string)(unsafe.Add(a, offset)), *(*string)(unsafe.Add(b, offset)); len(x)|len(y) != 0 && x != y {
			return false
		}
	}
	return true
}
