package engine

import (
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// An Encoder is a message being written.
type Encoder struct {
	w     wire.Writer
	start int // of the message in w.Buf
	walk
	loan *Encoder // what this message's translators are lent
}

// A walk is what an Encoder and a Decoder both keep on their way through a value.
type walk struct {
	env     *Env
	running *Executable
	fault   *fault.Fault
	keys    KeyChecker // set in deltas, which refuse a repeated key
	replay  *Replay    // the calls that a CallingCoder has made already, or nil
	count   uint64     // the length of the counted string or slice that comes next
	depth   int32      // of pointers, slices, maps, unions and translators
	lent    int32      // how many calls of translators are under way

	// declined is set while nothing is to be offered to the accelerator.
	declined bool

	// public is set if a user holds it, so it is never reused for another message.
	public bool
}

// A KeyChecker finds repeated keys.
type KeyChecker interface {
	// Unique returns a fault of the given kind if two elements of
	// the slice n have the same key.
	Unique(n *plan.Node, list mem.Elements, kind error, offset int) *fault.Fault
}

var encoders = sync.Pool{New: func() any { return new(Encoder) }}

// NewEncoder returns an Encoder that appends to dst. keys may be nil.
func (b *Runner) NewEncoder(dst []byte, keys KeyChecker) *Encoder {
	return newEncoder(dst, walk{env: &b.Env, running: b.Executable, keys: keys})
}

func newEncoder(dst []byte, at walk) *Encoder {
	e, _ := encoders.Get().(*Encoder)
	e.w.Buf = dst
	e.start = len(dst)
	e.walk = at
	return e
}

// Release ends the use of an Encoder from NewEncoder.
func (e *Encoder) Release() {
	*e = Encoder{}
	encoders.Put(e)
}

// Wire returns the writer under e.
func (e *Encoder) Wire() *wire.Writer { return &e.w }

// Restart forgets any fault, and starts a new message where the buffer ends.
func (e *Encoder) Restart() {
	e.w.Align()
	e.start = len(e.w.Buf)
	e.depth = 0
	e.fault = nil
}

// Fault returns the first failure.
func (e *Encoder) Fault() *fault.Fault { return e.fault }

// In adds a step to the fault's path, and returns false.
func (e *Encoder) In(step string) bool {
	e.fault.In(step)
	return false
}

// Ascend undoes Descend.
func (e *Encoder) Ascend() { e.depth-- }

const tooDeep = "values nest more than %d deep; if that is no cycle, raise Limits.Depth with pk.WithLimits or Registry.SetLimits"

// Descend counts one level of nesting, which the caller gives back.
func (e *Encoder) Descend() bool {
	e.depth++
	if int(e.depth) > e.env.Limits.Depth {
		return e.fail(fault.ErrLimit, tooDeep, e.env.Limits.Depth)
	}
	return true
}

func (e *Encoder) offset() int { return len(e.w.Buf) - e.start }

func (e *Encoder) fail(kind error, format string, args ...any) bool {
	e.fault = fault.New(kind, e.offset(), format, args...)
	return false
}

// EncodeApart appends f to dst as a message of its own, and leaves e's message alone.
func (e *Encoder) EncodeApart(dst []byte, f *plan.Field, p unsafe.Pointer) ([]byte, bool) {
	return e.apart(dst, e.offset(), func(other *Encoder) bool { return other.AsOwnStruct(f, p) })
}

// EncodeValueApart is EncodeApart for a value with no header bit.
func (e *Encoder) EncodeValueApart(dst []byte, n *plan.Node, p unsafe.Pointer) ([]byte, bool) {
	return e.apart(dst, e.offset(), func(other *Encoder) bool { return other.Value(n, p) })
}

// apart runs write on an Encoder of its own. A fault is placed at offset.
func (w *walk) apart(dst []byte, offset int, write func(*Encoder) bool) ([]byte, bool) {
	other := newEncoder(dst, walk{env: w.env, running: w.running, depth: w.depth, count: w.count})
	ok := write(other)
	dst = other.w.Buf
	if !ok {
		w.fault = other.fault
		w.fault.Offset = offset
	}
	other.Release()
	return dst, ok
}

// Recode appends to dst the encoding of the value that data decodes to, and
// reports whether that worked. It records no fault.
func (e *Encoder) Recode(dst []byte, n *plan.Node, data []byte) ([]byte, bool) {
	p, probe := n.Borrow(), e.walk
	defer n.GiveBack(p)
	if probe.decodeOwn(n, p, data) != nil {
		return dst, false
	}
	return probe.apart(dst, 0, func(other *Encoder) bool { return other.Value(n, p) })
}

// DecodesAlike reports whether data gives equal Go values each time that it is decoded.
// It does not if a user's code puts a new pointer in each. It records no fault.
func (e *Encoder) DecodesAlike(n *plan.Node, data []byte) bool {
	first, second := n.Borrow(), n.Borrow()
	defer n.GiveBack(first)
	defer n.GiveBack(second)
	if e.decodeOwn(n, first, data) != nil || e.decodeOwn(n, second, data) != nil {
		return false
	}
	return n.At(first).Comparable() && n.At(first).Equal(n.At(second))
}
