package engine

import (
	"math"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A Decoder is a message being read. It shares nothing that changes with any
// other, so a copy of one can read ahead.
type Decoder struct {
	r wire.Reader
	walk
	budget   uint64 // bytes of memory left
	credited int    // bytes of input that have added to that
	owed     uint64 // bits that the unread elements of enclosing counts need
	trace    *tracer
	loan     *Decoder // what this message's translators are lent
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// NewDecoder returns a Decoder of data. keys may be nil.
func (b *Runner) NewDecoder(data []byte, keys KeyChecker) *Decoder {
	return newDecoder(data, b.Limits.Budget(len(data)), walk{env: &b.Env, running: b.Executable, keys: keys})
}

func newDecoder(data []byte, budget uint64, at walk) *Decoder {
	d, _ := decoders.Get().(*Decoder)
	d.r.Data = data
	d.budget = budget
	d.credited = len(data)
	d.walk = at
	return d
}

// Release ends the use of a Decoder from NewDecoder.
func (d *Decoder) Release() {
	*d = Decoder{}
	decoders.Put(d)
}

// Wire returns the reader under d.
func (d *Decoder) Wire() *wire.Reader { return &d.r }

// Fail records a fault, and returns false.
func (d *Decoder) Fail(kind error, offset int, format string, args ...any) bool {
	return d.SetFault(fault.New(kind, offset, format, args...))
}

// SetFault records f, and reports whether it is nil.
func (d *Decoder) SetFault(f *fault.Fault) bool {
	d.fault = f
	return f == nil
}

// Fault returns the first failure.
func (d *Decoder) Fault() *fault.Fault { return d.fault }

// In adds a step to the fault's path, and returns false.
func (d *Decoder) In(step string) bool {
	d.fault.In(step)
	return false
}

// At is In for a failure whose path is to end at step.
func (d *Decoder) At(step string) bool {
	d.fault.At(step)
	return false
}

// Ascend undoes Descend.
func (d *Decoder) Ascend() { d.depth-- }

// Descend counts one level of nesting, which the caller gives back.
func (d *Decoder) Descend() bool {
	d.depth++
	if int(d.depth) > d.env.Limits.Depth {
		return d.Fail(fault.ErrLimit, d.r.Pos, tooDeep, d.env.Limits.Depth)
	}
	return true
}

// Charge takes the memory for count values of size bytes from the budget.
func (d *Decoder) Charge(count uint64, size uintptr) bool {
	high, total := bits.Mul64(count, uint64(size))
	if high == 0 && total > d.budget && d.r.Source != nil {
		d.awaitBudget(total)
	}
	if high != 0 || total > d.budget {
		return d.Fail(fault.ErrLimit, d.r.Pos, "%d × %d bytes is more memory than the %d bytes left for this input; "+raiseMemory, count, size, d.budget)
	}
	d.budget -= total
	return true
}

const raiseMemory = "raise Limits.Memory with pk.WithLimits or Registry.SetLimits"

// awaitBudget waits for as many bytes of a stream as raise the budget to need.
//
// A message earns memory by its whole length, which a stream has not told yet. If
// the message is within its limit, it has at least these bytes, so the wait is
// for nothing beyond it. checkEarned refuses a message that turns out shorter.
func (d *Decoder) awaitBudget(need uint64) {
	limits := &d.env.Limits
	if limits.MemoryPerByte == 0 {
		return
	}
	missingBytes := (need-d.budget-1)/uint64(limits.MemoryPerByte) + 1
	wanted := uint64(d.credited) + min(missingBytes, math.MaxInt)
	if wanted > uint64(len(d.r.Data)) {
		d.r.HasBytes(wanted - uint64(d.r.Pos))
	}
	d.budget += limits.Budget(len(d.r.Data)) - limits.Budget(d.credited)
	d.credited = len(d.r.Data)
}

// checkEarned refuses a message from a stream, once it has been read, if it has
// spent memory that only the bytes after it had earned.
func (d *Decoder) checkEarned() bool {
	if d.r.Source == nil || d.credited <= d.r.Pos {
		return true
	}
	unearned := d.env.Limits.Budget(d.credited) - d.env.Limits.Budget(d.r.Pos)
	if d.budget < unearned {
		return d.Fail(fault.ErrLimit, d.r.Pos, "the message takes more memory than its %d bytes allow; "+raiseMemory, d.r.Pos)
	}
	return true
}

// InputHolds checks that the rest of the input is long enough for count elements of at least
// each bits. The unread elements of enclosing counts need input too, and that is set aside
// first. Otherwise nested counts could all claim the same bytes, and each be allocated.
func (d *Decoder) InputHolds(count, each uint64, offset int) bool {
	high, need := bits.Mul64(count, each)
	need, carry := bits.Add64(need, d.owed, 0)
	if high != 0 || carry != 0 {
		need = math.MaxUint64
	}
	if count > 0 && !d.r.HasBits(need) {
		return d.Fail(fault.ErrTruncated, offset, "a count of %d needs more input than is left", count)
	}
	return true
}

// SwapBudget exchanges the memory that d has left with the memory that account has left.
func (d *Decoder) SwapBudget(account *Account) { d.budget, account.Left = account.Left, d.budget }

// Owed returns the bits that the unread elements of enclosing counts need.
func (d *Decoder) Owed() uint64 { return d.owed }

// SetOwed replaces what Owed returns.
func (d *Decoder) SetOwed(bits uint64) { d.owed = bits }

// Truncated records that the input has ended.
func (d *Decoder) Truncated(offset int) bool {
	return d.Fail(fault.ErrTruncated, offset, "the input ends after %d byte(s)", len(d.r.Data))
}

// code reads a code in format f.
func (d *Decoder) code(f wire.Format) (uint64, bool) {
	at := d.r.Pos
	code, status := d.r.Code(f)
	switch status {
	case wire.Short:
		return 0, d.Truncated(at)
	case wire.BadVarint:
		return 0, d.Fail(fault.ErrInvalid, at, "a varint is too long, or not in its shortest form")
	case wire.OK:
	}
	return code, true
}

// Bit reads one bit.
func (d *Decoder) Bit() (bit, ok bool) {
	v, ok := d.Bits(1)
	return v != 0, ok
}

// Bits reads n bits, at most 64.
func (d *Decoder) Bits(n uint) (uint64, bool) {
	v, ok := d.r.Bits(n)
	if !ok {
		return 0, d.Truncated(d.r.Pos)
	}
	return v, true
}

// align closes the open flag byte.
func (d *Decoder) align() bool {
	ok := d.r.Align()
	if !ok {
		d.Fail(fault.ErrInvalid, d.r.Flag, "unused flag bits are not zero")
	}
	d.trace.padding(d.r.Mark())
	return ok
}

// Copy copies a value by encoding and decoding it, through scratch, which is
// returned. Only its own code knows which of its pointers must keep their identity.
func (d *Decoder) Copy(scratch []byte, n *plan.Node, dst, src unsafe.Pointer) ([]byte, bool) {
	scratch, ok := d.apart(scratch[:0], d.r.Pos, func(e *Encoder) bool { return e.Value(n, src) })
	return scratch, ok && d.SetFault(d.decodeOwn(n, dst, scratch))
}

// decodeOwn decodes bytes that this process has just encoded, and so need no
// memory limit.
func (w *walk) decodeOwn(n *plan.Node, p unsafe.Pointer, data []byte) *fault.Fault {
	d := newDecoder(data, math.MaxInt, walk{env: w.env, running: w.running, depth: w.depth, count: w.count})
	defer d.Release()
	d.Value(n, p)
	return d.fault
}
