package engine

import (
	"errors"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// These methods serve pk.Writer and pk.Reader. Each does nothing once there is
// a fault.

var errResetInTranslator = errors.New("a translator called Reset on the Writer or Reader that it was lent")

// Reset starts a new message after dst.
func (e *Encoder) Reset(dst []byte, env *Env) {
	if e.lent > 0 {
		e.Misuse(errResetInTranslator)
		return
	}
	*e = Encoder{w: wire.Writer{Buf: dst}, start: len(dst), walk: walk{env: env, public: true}}
}

// Reset starts to read data.
func (d *Decoder) Reset(data []byte, env *Env) {
	if d.lent > 0 {
		d.Misuse(errResetInTranslator)
		return
	}
	env = env.fresh()
	*d = Decoder{r: wire.Reader{Data: data}, walk: walk{env: env, public: true}, budget: env.Limits.Budget(len(data)), credited: len(data)}
	if env.MaxBytes >= 0 && len(data) > env.MaxBytes {
		d.fault = tooManyBytes(len(data), env.MaxBytes)
	}
}

// Env returns the Env, which is nil in a zero Encoder.
func (e *Encoder) Env() *Env { return e.env }

// Env returns the Env, which is nil in a zero Decoder.
func (d *Decoder) Env() *Env { return d.env }

// Failure returns the first fault of a Writer, which may be that its message has
// passed pk.MaxBytes. To judge that here spares each write a test.
func (e *Encoder) Failure() *fault.Fault {
	// A translator may be writing part of a delta, which can be longer than the message.
	isBounded := e.env != nil && e.env.MaxBytes >= 0 && e.lent == 0
	if isBounded && e.offset() > e.env.MaxBytes {
		return tooManyBytes(e.offset(), e.env.MaxBytes)
	}
	return e.fault
}

func tooManyBytes(size, most int) *fault.Fault {
	return fault.New(fault.ErrLimit, most, "the message takes %d bytes, and pk.MaxBytes allows %d", size, most)
}

// Version returns the protocol version. To ask for an inferred one is a fault,
// since a translator would leave out what it keeps for later versions.
func (e *Encoder) Version() int {
	if e.env.Inferred && e.fault == nil {
		e.fail(fault.ErrType, "its translator asks for the version, which the tags do not settle; pass pk.Version")
	}
	return e.env.Version
}

// SetEnv replaces the Env, and keeps the message.
func (e *Encoder) SetEnv(env *Env) { e.env = env }

// Buffer returns what the message was appended to, and that with the message.
func (e *Encoder) Buffer() (before, all []byte) { return e.w.Buf[:e.start], e.w.Buf }

// Rest returns the bytes that have not been read.
func (d *Decoder) Rest() []byte { return d.r.Data[d.r.Pos:] }

// Misuse records a bad argument.
func (e *Encoder) Misuse(err error) {
	if e.fault == nil {
		e.fail(fault.ErrType, "%w", err)
	}
}

// Misuse records a bad argument.
func (d *Decoder) Misuse(err error) {
	if d.fault == nil {
		d.Fail(fault.ErrType, d.r.Pos, "%w", err)
	}
}

// Align closes the open flag byte.
func (e *Encoder) Align() { e.w.Align() }

// Align closes the open flag byte.
func (d *Decoder) Align() {
	if d.fault == nil {
		d.align()
	}
}

// Finish checks that nothing is left.
func (d *Decoder) Finish() {
	d.Align()
	if d.fault == nil && d.r.Pos < len(d.r.Data) {
		d.fault = LeftOver(d.r.Pos, len(d.r.Data))
	}
}

// Code writes a code that fits its format.
func (e *Encoder) Code(f wire.Format, code uint64) {
	if e.fault == nil {
		e.w.Code(f, code)
	}
}

// Code reads a code.
func (d *Decoder) Code(f wire.Format) (code uint64) {
	if d.fault == nil {
		code, _ = d.code(f)
	}
	return code
}

// Number writes a raw number.
func (e *Encoder) Number(num *quant.Number, raw uint64) {
	if code, ok := num.Code(raw); ok {
		e.Code(num.Format, code)
	} else if e.fault == nil {
		e.fault = badNumber(num, raw, e.offset())
	}
}

// Number reads a raw number.
func (d *Decoder) Number(num *quant.Number) uint64 {
	at := d.r.Mark().Offset(num.Format)
	code := d.Code(num.Format)
	raw, ok := num.Value(code)
	if d.fault == nil && !ok {
		d.fault = badNumberCode(num, code, at)
	}
	if d.fault != nil {
		return 0
	}
	return raw
}

// Rotation writes a quaternion.
func (e *Encoder) Rotation(r *quant.Rotation, q [4]float64) {
	if code, ok := r.Code(&q); ok {
		e.Code(r.Format(), code)
	} else if e.fault == nil {
		e.fault = badRotation(q, e.offset())
	}
}

// Rotation reads a quaternion.
func (d *Decoder) Rotation(r *quant.Rotation) (q [4]float64) {
	at := d.r.Mark().Offset(r.Format())
	if code := d.Code(r.Format()); d.fault == nil && !r.Value(code, &q) {
		d.fault = badRotationCode(code, at)
	}
	return q
}

// Text writes a string with the given kind of length.
func (e *Encoder) Text(l *desc.Length, text string) {
	if e.fault == nil {
		e.text(l, false, text)
	}
}

// Bytes is Text for a []byte.
func (e *Encoder) Bytes(l *desc.Length, b []byte) { e.Text(l, mem.View(b)) }

// Raw writes b, and no length.
func (e *Encoder) Raw(b []byte) {
	if e.fault == nil {
		copy(e.w.Extend(len(b)), b)
	}
}

// Text reads a string.
func (d *Decoder) Text(l *desc.Length) string { return mem.NewString(d.Borrow(l)) }

// Borrow reads a string, and returns bytes that are still part of the input.
func (d *Decoder) Borrow(l *desc.Length) []byte {
	if d.fault == nil {
		if text, ok := d.text(l, false); ok {
			return text
		}
	}
	return nil
}

// Count reads a count of elements that each take size bytes of memory, and at
// least one bit of input.
func (d *Decoder) Count(size uintptr) int {
	at := d.r.Pos
	count := d.Code(wire.Count)
	if d.fault != nil || !d.InputHolds(count, 1, at) || !d.Charge(count, max(size, 1)) {
		return 0
	}
	return int(count)
}

// Raw is Borrow for bytes that have no length of their own.
func (d *Decoder) Raw(size int) []byte {
	if size < 0 && d.fault == nil {
		d.Fail(fault.ErrInvalid, d.r.Pos, "a length of %d is negative", size)
	}
	return d.Borrow(&desc.Length{Extent: desc.Fixed, Max: uint64(size)})
}
