package engine

import (
	"math/bits"
	"sync"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/wire"
)

// An Encoder is a message being written. Its methods return false once they
// have recorded a fault.
//
// It lives on the stack unless the plan has translators, which may keep the
// pointer that they are given. They are given self, which is set only in an
// Encoder on the heap, so escape analysis leaves the other kind alone.
type Encoder struct {
	w     wire.Writer
	start int // of the message in w.Buf
	depth int32
	lent  int32 // to how many translators
	env   *Env
	fault *fault.Fault
	self  *Encoder
	keys  *keyTable // set in deltas, which refuse a repeated key
}

// A Decoder is a message being read. What is said of Encoder holds for it too.
type Decoder struct {
	reading
	self      *Decoder
	arena     []byte // strings point into the first arenaUsed bytes, which never change
	arenaUsed int
}

// reading is the part of a Decoder that lasts for one message.
type reading struct {
	r      wire.Reader
	budget uint64 // bytes of memory left
	owed   uint64 // bits that the unread elements of enclosing counts need
	depth  int32
	lent   int32
	env    *Env
	fault  *fault.Fault
	keys   *keyTable
	trace  *tracer
}

var (
	encoders = sync.Pool{New: func() any { return new(Encoder) }}
	decoders = sync.Pool{New: func() any {
		d := new(Decoder)
		d.self = d
		return d
	}}
)

func pooledEncoder() *Encoder {
	e, _ := encoders.Get().(*Encoder)
	*e = Encoder{self: e}
	return e
}

func (e *Encoder) release() {
	*e = Encoder{}
	encoders.Put(e)
}

func pooledDecoder() *Decoder {
	d, _ := decoders.Get().(*Decoder)
	return d
}

func (d *Decoder) release() {
	d.clear()
	decoders.Put(d)
}

// clear forgets the message, and keeps the arena.
func (d *Decoder) clear() { d.reading = reading{} }

func (e *Encoder) offset() int { return len(e.w.Buf) - e.start }

func (e *Encoder) fail(kind error, format string, args ...any) bool {
	e.fault = fault.New(kind, e.offset(), format, args...)
	return false
}

func (d *Decoder) fail(kind error, offset int, format string, args ...any) bool {
	d.fault = fault.New(kind, offset, format, args...)
	return false
}

// in adds a step to the fault's path.
func (e *Encoder) in(step string) bool {
	e.fault.In(step)
	return false
}

func (d *Decoder) in(step string) bool {
	d.fault.In(step)
	return false
}

const tooDeep = "values nest more than %d deep; if that is no cycle, raise Limits.Depth with pk.WithLimits or Registry.SetLimits"

// descend counts one level of nesting, which the caller gives back.
func (e *Encoder) descend() bool {
	e.depth++
	return int(e.depth) <= e.env.Limits.Depth || e.fail(fault.ErrLimit, tooDeep, e.env.Limits.Depth)
}

func (d *Decoder) descend() bool {
	d.depth++
	return int(d.depth) <= d.env.Limits.Depth || d.fail(fault.ErrLimit, d.r.Pos, tooDeep, d.env.Limits.Depth)
}

// charge takes the memory for count values of size bytes from the budget.
func (d *Decoder) charge(count uint64, size uintptr) bool {
	high, total := bits.Mul64(count, uint64(size))
	if high != 0 || total > d.budget {
		return d.fail(fault.ErrLimit, d.r.Pos, "%d × %d bytes is more memory than the %d bytes left for this input; "+
			"raise Limits.Memory with pk.WithLimits or Registry.SetLimits", count, size, d.budget)
	}
	d.budget -= total
	return true
}

// holds reports whether the input can hold count elements of each bits, beside
// what it owes already.
func (d *Decoder) holds(count, each uint64, offset int) bool {
	high, need := bits.Mul64(count, each)
	if left := d.r.Left(); count > 0 && (high != 0 || left < d.owed || need > left-d.owed) {
		return d.fail(fault.ErrTruncated, offset, "a count of %d needs more input than is left", count)
	}
	return true
}

func (d *Decoder) short(offset int) bool {
	return d.fail(fault.ErrTruncated, offset, "the input ends after %d byte(s)", len(d.r.Data))
}

// code reads a code in format f.
func (d *Decoder) code(f wire.Format) (uint64, bool) {
	at := d.r.Pos
	code, status := d.r.Code(f)
	switch status {
	case wire.OK:
		return code, true
	case wire.Short:
		return 0, d.short(at)
	default:
		return 0, d.fail(fault.ErrInvalid, at, "a varint is too long, or not in its shortest form")
	}
}

// align closes the open flag byte.
func (d *Decoder) align() bool {
	return d.r.Align() || d.fail(fault.ErrInvalid, d.r.Flag, "unused flag bits are not zero")
}

// length writes the length of a string or container.
func (e *Encoder) length(f wire.Format, limit uint64, length int) bool {
	if uint64(length) > limit {
		return e.fail(fault.ErrRange, "a length of %d is more than the %d that len and maxlen allow", length, limit)
	}
	e.w.Code(f, uint64(length))
	return true
}

func (d *Decoder) length(f wire.Format, limit uint64) (uint64, bool) {
	at := d.r.Pos
	length, ok := d.code(f)
	if ok && length > limit {
		return 0, d.tooLong(at, length, limit)
	}
	return length, ok
}

func (d *Decoder) tooLong(offset int, length, limit uint64) bool {
	return d.fail(fault.ErrInvalid, offset, "a length of %d is more than the %d that len and maxlen allow", length, limit)
}
