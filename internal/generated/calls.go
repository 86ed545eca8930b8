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

	starts   []int  // where each result that has been written lies in the output, with its length first
	unplaced []byte // the result of a last call that was not written, or nil
	err      error  // of a last call that failed
}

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
	// A short result is done with no call.
	size, calls := len(data), len(w.starts)
	if err != nil || !isShort(size) || uint64(size) > maxLen || size >= len(b)-pos || calls == cap(w.starts) {
		return w.putAnyResult(b, pos, data, err, maxLen)
	}
	w.starts = w.starts[:calls+1]
	w.starts[calls] = pos
	b[pos] = byte(size)
	mem.MoveShort(unsafe.Add(unsafe.Pointer(&b[pos]), 1), unsafe.Pointer(unsafe.SliceData(data)), size)
	return pos + 1 + size
}

func (w *Writer) putAnyResult(b []byte, pos int, data []byte, err error, maxLen uint64) int {
	if err != nil {
		w.err = err
		return Declined
	}
	end := Declined
	if uint64(len(data)) <= maxLen {
		end = PutBytes(b, pos, data)
	}
	if end < 0 {
		w.unplaced = append([]byte{}, data...)
		return end
	}
	w.starts = append(w.starts, pos)
	return end
}

// Argument returns the bytes for an unmarshal method, which follow their length. They are
// a copy, in case the method keeps them.
func (r *Reader) Argument(b []byte, pos int, maxLen uint64) (data []byte, end int) {
	// A short argument is done with no call.
	if size := r.sizeInHand(b, pos, maxLen); isShort(size) {
		r.memory -= uint64(size)
		data = r.takeText(size)
		mem.MoveShort(unsafe.Pointer(&data[0]), unsafe.Add(unsafe.Pointer(&b[pos]), 1), size)
		return data, pos + 1 + size
	}
	return r.anyArgument(b, pos, maxLen)
}

func (r *Reader) anyArgument(b []byte, pos int, maxLen uint64) (data []byte, end int) {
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
func (c callingCoder) Append(dst []byte, p unsafe.Pointer, depth int) ([]byte, wire.Mark, *engine.Replay) {
	w, _ := writers.Get().(*Writer)
	w.starts = mem.Recycle(w.starts, len(w.starts))
	b := dst[len(dst):cap(dst)]
	inPlace := len(b) >= len(w.buffer)
	if !inPlace {
		b = w.buffer
	}
	at := c.guardedPut(w, b, p, depth)
	end := wire.Mark{Pos: len(dst) + at.Pos, Flag: len(dst) + at.Flag, Free: at.Free}
	var replay *engine.Replay
	switch {
	case at.Pos >= 0 && inPlace:
		dst = dst[:end.Pos]
	case at.Pos >= 0:
		dst = appendWithSlack(dst, b[:at.Pos])
	default:
		replay = w.replay(b)
		if at.Pos == NoRoom && len(w.buffer) < mem.MaxScratch {
			w.buffer = make([]byte, largerSize(len(w.buffer)))
		}
	}
	writers.Put(w)
	return dst, end, replay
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
	for _, pos := range w.starts {
		size, start := Uvarint(b, pos)
		replay.Results = append(replay.Results, bytes.Clone(b[start:][:size]))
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
