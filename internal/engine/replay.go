package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A CallingCoder is a MessageCoder that calls marshal methods itself. It makes the calls
// in wire order. When it declines it returns a Replay of them, so that the general path
// makes none a second time. The Replay is nil if it has done all of the work.
//
// What an unmarshal method has stored stays where it is for the general path to pass over.
// So no marshaled value may lie in a map or a union, whose values each decode makes anew.
type CallingCoder interface {
	// Append also returns the place where the message ends, with its last flag byte still open.
	Append(dst []byte, p unsafe.Pointer, depth int) (out []byte, end wire.Mark, _ *Replay)

	Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, memoryLeft uint64, _ *Replay)

	// Get is Consume for a message that is part of other input. r has no flag byte open.
	Get(r *wire.Reader, p unsafe.Pointer, a Allowance) (memoryLeft uint64, _ *Replay)
}

// A Replay is the outcome of the first calls of marshal methods in a message.
type Replay struct {
	Calls   int      // that succeeded
	Results [][]byte // of each of them, when encoding
	Err     error    // of one more call, or nil
}

// next returns the outcome of the next call, if that has been made. r may be nil.
func (r *Replay) next() (result []byte, wasCalled bool, err error) {
	switch {
	case r == nil:
		return nil, false, nil
	case r.Calls == 0:
		return nil, r.Err != nil, r.Err
	}
	r.Calls--
	if len(r.Results) > 0 {
		result = r.Results[0]
		r.Results = r.Results[1:]
	}
	return result, true, nil
}

// EncodeCalling appends the message of the value at p, for an accelerator that has a CallingCoder.
func (b *Runner) EncodeCalling(dst []byte, p unsafe.Pointer) ([]byte, error) {
	out, _, replay := b.Accelerator.Calling.Append(dst, p, b.Limits.Depth)
	if replay == nil {
		return out, nil
	}
	e := b.NewEncoder(dst, nil)
	e.replay = replay
	w, err := b.encode(e, dst, p)
	return w.Buf, err
}

// DecodeCalling is Decode for an accelerator that has a CallingCoder.
func (b *Runner) DecodeCalling(data []byte, p unsafe.Pointer, account *Account) (int, error) {
	length, memoryLeft, replay := b.Accelerator.Calling.Consume(data, p, b.Limits.Depth, account.Left)
	if replay == nil {
		account.Left = memoryLeft
		return length, nil
	}
	d := b.NewDecoder(data, nil)
	d.replay = replay
	return b.decode(d, p, account)
}

// mayOfferCalls reports whether r is a whole message that a CallingCoder has not been offered yet.
func (w *walk) mayOfferCalls(r *plan.Record) bool {
	return r == w.running.Root && w.running.Accelerator.Calling != nil && w.replay == nil && w.mayAccelerate(r.Fields)
}

// putCalling is EncodeCalling for a message that is part of another, as a world's entity is.
func (e *Encoder) putCalling(p unsafe.Pointer) bool {
	out, end, replay := e.running.Accelerator.Calling.Append(e.w.Buf, p, e.allowance().Depth)
	if replay != nil {
		return e.afterCalls(replay, func() bool { return e.Record(e.running.Root, p) })
	}
	e.w = wire.Writer{Buf: out, Flag: end.Flag, Free: end.Free}
	return true
}

// getCalling is DecodeCalling for a message that is part of another, or of a stream.
func (d *Decoder) getCalling(p unsafe.Pointer) bool {
	awaited := d.r.ShowArrived()
	memoryLeft, replay := d.running.Accelerator.Calling.Get(&d.r, p, d.allowanceToRead())
	d.r.HideUnread(awaited)
	if replay != nil {
		return d.afterCalls(replay, func() bool { return d.Record(d.running.Root, p) })
	}
	d.budget = memoryLeft
	return true
}

// afterCalls runs general, which is the work that a CallingCoder has just declined.
func (w *walk) afterCalls(replay *Replay, general func() bool) bool {
	w.replay = replay
	ok := general()
	w.replay = nil
	return ok
}
