package generated

import (
	"bytes"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file is for code that calls marshal methods. It notes each call, so that
// after a decline the general path repeats none: see engine.CallingCoder.

// A Writer is what a put that calls marshal methods keeps.
type Writer struct {
	buffer  []byte // to write in, unless the caller's has more room
	scratch []byte // for an Append method

	written  []span // where the result of each call lies in the output
	unplaced []byte // the result of a last call that was not written, or nil
	err      error  // of a last call that failed
}

type span struct{ start, end int }

const (
	firstBufferSize = 4 << 10
	scratchSize     = 512
)

var writers = sync.Pool{New: func() any {
	return &Writer{buffer: make([]byte, firstBufferSize), scratch: make([]byte, 0, scratchSize)}
}}

// Scratch returns an empty buffer for an Append method.
func (w *Writer) Scratch() []byte { return w.scratch }

// PutResult writes what a marshal method has returned, after its length.
func (w *Writer) PutResult(b []byte, pos int, data []byte, err error, maxLen uint64) int {
	if err != nil {
		w.err = err
		return Declined
	}
	end := Declined
	switch size := len(data); {
	case uint64(size) > maxLen:
	case isShort(size) && size < len(b)-pos:
		b[pos] = byte(size)
		mem.MoveShort(unsafe.Pointer(&b[pos+1]), unsafe.Pointer(&data[0]), size)
		end = pos + 1 + size
	default:
		end = PutBytes(b, pos, data)
	}
	if end < 0 {
		w.unplaced = append([]byte{}, data...)
		return end
	}
	w.written = append(w.written, span{end - len(data), end})
	return end
}

// Argument returns the bytes for an unmarshal method, which follow their length. They are
// a copy, in case the method keeps them.
func (r *Reader) Argument(b []byte, pos int, maxLen uint64) (data []byte, end int) {
	if size := r.sizeInHand(b, pos, maxLen); isShort(size) {
		data = r.text[:size:size]
		mem.MoveShort(unsafe.Pointer(&data[0]), unsafe.Pointer(&b[pos+1]), size)
		r.memory -= uint64(size)
		r.text = r.text[size:]
		return data, pos + 1 + size
	}
	size, pos := shortUvarint(b, pos)
	if size > maxLen || !r.takes(b, pos, size) {
		return nil, Declined
	}
	end = pos + int(size)
	if size == 0 || size > mem.MaxShared {
		return bytes.Clone(b[pos:end]), end
	}
	return r.copyOf(b, pos, int(size)), end
}

// Called notes what an unmarshal method has returned, and reports whether that is nil.
func (r *Reader) Called(err error) bool {
	if err != nil {
		r.err = err
		return false
	}
	r.calls++
	return true
}

// A callingCoder implements engine.CallingCoder.
type callingCoder struct{ *coder }

// Append has one try, since a second would repeat the calls. So it writes where there is more room.
func (c callingCoder) Append(dst []byte, p unsafe.Pointer, depth int) (wire.Writer, *engine.Replay) {
	w, _ := writers.Get().(*Writer)
	w.written = mem.Recycle(w.written, len(w.written))
	b := dst[len(dst):cap(dst)]
	inPlace := len(b) >= len(w.buffer)
	if !inPlace {
		b = w.buffer
	}
	at := c.guardedPut(w, b, p, depth)
	flag := len(dst) + at.Flag
	var replay *engine.Replay
	switch {
	case at.Pos >= 0 && inPlace:
		dst = dst[:len(dst)+at.Pos]
	case at.Pos >= 0:
		dst = appendWithSlack(dst, b[:at.Pos])
	default:
		replay = w.replay(b)
		if at.Pos == NoRoom && len(w.buffer) < mem.MaxScratch {
			w.buffer = make([]byte, largerSize(len(w.buffer)))
		}
	}
	writers.Put(w)
	return wire.Writer{Buf: dst, Flag: flag, Free: at.Free}, replay
}

func (c callingCoder) guardedPut(w *Writer, b []byte, p unsafe.Pointer, depth int) (at Out) {
	hasReturned := false // spares the usual case a call of recover
	defer func() {
		if !hasReturned {
			at.Pos = Declined
			w.err = engine.Panicked(recover())
		}
	}()
	at = c.put(w, b, Out{}, p, depth)
	hasReturned = true
	return at
}

// replay returns the calls of a put that has stopped, and forgets them. b is its output.
func (w *Writer) replay(b []byte) *engine.Replay {
	replay := &engine.Replay{Err: w.err}
	for _, s := range w.written {
		replay.Results = append(replay.Results, bytes.Clone(b[s.start:s.end]))
	}
	if w.unplaced != nil {
		replay.Results = append(replay.Results, w.unplaced)
	}
	replay.Calls = len(replay.Results)
	w.unplaced = nil
	w.err = nil
	return replay
}

func (c callingCoder) Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, memoryLeft uint64, replay *engine.Replay) {
	share := c.memoryShare(memory)
	r := borrowReader(share, 8*uint64(len(data)))
	length = c.guardedGet(r, data, 0, p, depth).length()
	if length == Declined {
		replay = r.replay()
	}
	memoryLeft = memory - share + r.memory
	readers.Put(r)
	return length, memoryLeft, replay
}

func (c callingCoder) Get(from *wire.Reader, p unsafe.Pointer, a engine.Allowance) (memoryLeft uint64, replay *engine.Replay) {
	share := c.memoryShare(a.Memory)
	r := borrowReader(share, from.Left()-min(a.Owed, from.Left()))
	at := c.guardedGet(r, from.Data, from.Pos, p, a.Depth)
	if !at.moveOn(from, a.Owed) {
		replay = r.replay()
	}
	memoryLeft = a.Memory - share + r.memory
	readers.Put(r)
	return memoryLeft, replay
}

func (c callingCoder) guardedGet(r *Reader, data []byte, start int, p unsafe.Pointer, depth int) (at In) {
	r.calls = 0
	hasReturned := false
	defer func() {
		if !hasReturned {
			at.Pos = Declined
			r.err = engine.Panicked(recover())
		}
	}()
	at = c.get(r, data, In{Pos: start}, p, depth)
	hasReturned = true
	return at
}

// replay returns the calls of a get that has declined, and forgets them.
func (r *Reader) replay() *engine.Replay {
	replay := &engine.Replay{Calls: r.calls, Err: r.err}
	r.err = nil
	return replay
}
