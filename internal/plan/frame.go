package plan

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// A Frame is the struct in hand. Through it, a field can depend on an earlier
// one. When decoding, the earlier fields have been stored already.
type Frame struct{ Struct unsafe.Pointer }

// Of returns where f lies in the struct.
func (fr Frame) Of(f *Field) unsafe.Pointer { return unsafe.Add(fr.Struct, f.Offset) }

// Subject returns the field that the condition of f tests.
func (f *Field) Subject() *Field { return f.subject }

// IsSent reports whether f has no condition, or one that holds.
func (fr Frame) IsSent(f *Field) bool { return f.subject == nil || f.If.Holds(fr.decoded(f.subject)) }

// BadCount is the count of a field that has a negative factor, comes out negative or
// overflows. No length equals it. It is an error only where a string or slice is sent with it,
// so a format may give the count -1 to a field that is left out.
const BadCount = desc.BadCount

// Count returns the length that earlier fields give f, or BadCount.
func (fr Frame) Count(f *Field) uint64 {
	if n := f.plainCount; n != nil {
		return mem.Load(fr.Of(n), n.Node.Size)
	}
	count := uint64(1)
	for _, factor := range f.factors {
		raw := fr.decoded(factor)
		if int64(raw) < 0 && desc.NumberOf(factor.Type).Go.Family == quant.Signed {
			return BadCount
		}
		high, low := bits.Mul64(count, raw)
		count = low
		if high != 0 {
			count = BadCount // a later factor of zero still makes the product zero
		}
	}
	return f.Count.Of(count)
}

// decoded returns the raw value that a decoder will have for a bool or integer,
// which is not always what the sender holds.
func (fr Frame) decoded(f *Field) uint64 {
	n, isNumber := f.Type.(*desc.Number)
	switch {
	case !fr.IsSent(f) && f.Node.Default == nil:
		return 0
	case !isNumber:
		return desc.NumberOf(f.Type).Default.Raw
	case !fr.IsSent(f):
		return n.Default.Raw
	}
	raw := LoadRaw(fr.Of(f), n.Go)
	if n.Alters() && (f.Presence != desc.NotZero || mem.Load(fr.Of(f), n.Go.Size) != 0) {
		if code, ok := n.Code(raw); ok { // if not, that field's own error comes first
			raw, _ = n.Value(code)
		}
	}
	return raw
}
