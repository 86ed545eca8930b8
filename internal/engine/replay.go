package engine

import "unsafe"

// A CallingCoder is a MessageCoder that calls marshal methods itself. It makes the calls
// in wire order. When it declines it returns a Replay of them, so that the general path
// makes none a second time. The Replay is nil if it has done all of the work.
//
// What an unmarshal method has stored stays where it is for the general path to pass over.
// So no marshaled value may lie in a map or a union, whose values each decode makes anew.
type CallingCoder interface {
	Append(dst []byte, p unsafe.Pointer, depth int) ([]byte, *Replay)
	Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, memoryLeft uint64, _ *Replay)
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
	out, replay := b.Accelerator.Calling.Append(dst, p, b.Limits.Depth)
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
