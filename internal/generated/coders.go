package generated

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// Out has the layout of pkrt.Out.
type Out struct {
	Pos, Flag int
	Free      uint
}

// In has the layout of pkrt.In.
type In struct {
	Pos, Flag int
	Free      uint
	Held      uint64
}

// What a cursor has in place of a position once its code has stopped.
const (
	Declined = engine.Declined
	NoRoom   = -2
)

// A coder runs a put and a get for the engine.
type coder struct {
	put  putFunc
	get  getFunc
	size uintptr // of the record, in bytes

	needsReader bool // the get charges memory, or reads the header bits of a run
	reallocates bool // it holds a map or a union, whose values are allocated anew by each decode
}

// Append implements engine.MessageCoder.
func (c *coder) Append(dst []byte, p unsafe.Pointer, depth int) ([]byte, bool) {
	at := c.put(nil, dst[:cap(dst)], Out{Pos: len(dst), Flag: len(dst)}, p, depth)
	if at.Pos >= 0 {
		return dst[:at.Pos], true
	}
	w := wire.Writer{Buf: dst}
	ok := at.Pos == NoRoom && c.putInScratch(&w, p, 1, depth)
	return w.Buf, ok
}

// Put implements engine.RecordCoder.
func (c *coder) Put(w *wire.Writer, p unsafe.Pointer, count int, a engine.Allowance) bool {
	start := w.Mark()
	at := Out(start)
	if at.Free == 0 {
		at.Flag = at.Pos
	}
	at = c.putEach(w.Buf[:cap(w.Buf)], at, p, count, a.Depth)
	if at.Pos < 0 {
		w.Rewind(start)
		return at.Pos == NoRoom && c.putInScratch(w, p, count, a.Depth)
	}
	*w = wire.Writer{Buf: w.Buf[:at.Pos], Flag: at.Flag, Free: at.Free}
	return true
}

func (c *coder) putEach(b []byte, at Out, p unsafe.Pointer, count, depth int) Out {
	for i := 0; i < count && at.Pos >= 0; i++ {
		at = c.put(nil, b, at, mem.Index(p, i, c.size), depth)
	}
	return at
}

// putInScratch follows a put that has lacked room. A put never grows its buffer, which spares
// it most calls. It also asks for a little more than it writes, so w may still have room enough.
func (c *coder) putInScratch(w *wire.Writer, p unsafe.Pointer, count, depth int) bool {
	for size := largerSize(cap(w.Buf) - len(w.Buf)); ; {
		// The first byte stands for the open flag byte, which may lie far back in w.
		scratch := mem.Scratch(size)
		scratch[0] = 0
		at := c.putEach(scratch, Out{Pos: 1, Free: w.Free}, p, count, depth)
		if at.Pos == NoRoom {
			size = largerSize(len(scratch))
			continue
		}
		if at.Pos >= 0 {
			if w.Free > 0 {
				w.Buf[w.Flag] |= scratch[0]
			}
			if at.Flag > 0 {
				w.Flag = len(w.Buf) + at.Flag - 1
			}
			w.Free = at.Free
			w.Buf = appendWithSlack(w.Buf, scratch[1:at.Pos])
		}
		mem.GiveBackScratch(scratch)
		return at.Pos >= 0
	}
}

// largerSize returns the size of buffer to try after one was too small. It rises
// quickly while buffers are small enough to be pooled, since each try is wasted work.
func largerSize(size int) int {
	if size < mem.MaxScratch {
		return min(4*size, mem.MaxScratch)
	}
	return 2 * size
}

// appendWithSlack is append, but a buffer that grows gets room for the wide stores of the next put.
func appendWithSlack(dst, message []byte) []byte {
	if len(message) > cap(dst)-len(dst) {
		dst = slices.Grow(dst, len(message)+wire.Slack)
	}
	return append(dst, message...)
}

// memoryShare returns how much of memory a get may use. After a decline, the general path
// allocates the values of maps and unions again, so a forged message could cost twice its limit.
func (c *coder) memoryShare(memory uint64) uint64 {
	if c.reallocates {
		return memory / 16
	}
	return memory
}

// Consume implements engine.MessageCoder.
func (c *coder) Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, memoryLeft uint64) {
	if !c.needsReader {
		return c.get(nil, data, In{}, p, depth).length(), memory
	}
	share := c.memoryShare(memory)
	r := borrowReader(share, 8*uint64(len(data)))
	length = c.get(r, data, In{}, p, depth).length()
	memoryLeft = memory - share + r.memory
	readers.Put(r)
	return length, memoryLeft
}

// length returns the length of a message that ends here, or Declined if that is no valid end.
func (at In) length() int {
	if at.Held != 0 {
		return Declined
	}
	return at.Pos
}

// Get implements engine.RecordCoder.
func (c *coder) Get(from *wire.Reader, p unsafe.Pointer, count int, a engine.Allowance) (memoryLeft uint64, ok bool) {
	at := In{Pos: from.Pos, Flag: from.Flag, Free: from.Free, Held: from.Held}
	var r *Reader
	share := c.memoryShare(a.Memory)
	if c.needsReader {
		r = borrowReader(share, from.Left()-min(a.Owed, from.Left()))
		r.header = a.Header
	}
	for i := 0; i < count && at.Pos >= 0; i++ {
		at = c.get(r, from.Data, at, mem.Index(p, i, c.size), a.Depth)
	}
	memoryLeft = a.Memory
	if c.needsReader {
		memoryLeft -= share - r.memory
		readers.Put(r)
	}
	return memoryLeft, at.moveOn(from, a.Owed)
}

// moveOn moves from to this place, unless the get has declined or has left fewer bits than
// are owed. The general path may then have refused a count on the way.
func (at In) moveOn(from *wire.Reader, owed uint64) bool {
	if at.Pos < 0 || 8*uint64(len(from.Data)-at.Pos)+uint64(at.Free) < owed {
		return false
	}
	from.Pos = at.Pos
	from.Flag = at.Flag
	from.Free = at.Free
	from.Held = at.Held
	return true
}

// A runCoder is a coder for some fields of a struct, whose header the engine writes.
type runCoder struct {
	*coder
	header headerFunc
}

// HeaderBits implements engine.RunCoder.
func (c *runCoder) HeaderBits(p unsafe.Pointer) uint64 { return c.header(p) }

// A rootCoder does a message that is part of another, as a world's entity is. The code of a
// whole message counts on starting with no flag byte open, so the steps take any other start.
type rootCoder struct {
	atByte    *coder
	elsewhere engine.RecordCoder
}

// Put implements engine.RecordCoder.
func (c *rootCoder) Put(w *wire.Writer, p unsafe.Pointer, count int, a engine.Allowance) bool {
	if w.Free > 0 || count > 1 {
		return c.elsewhere.Put(w, p, count, a)
	}
	return c.atByte.Put(w, p, count, a)
}

// Get implements engine.RecordCoder.
func (c *rootCoder) Get(r *wire.Reader, p unsafe.Pointer, count int, a engine.Allowance) (memoryLeft uint64, ok bool) {
	if r.Free > 0 || count > 1 {
		return c.elsewhere.Get(r, p, count, a)
	}
	return c.atByte.Get(r, p, count, a)
}
