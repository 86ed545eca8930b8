package mem

import (
	"bytes"
	"sync"
	"unsafe"
)

// ArenaSize is the size of the blocks that small values share, in bytes, and so
// the most that keeping one can pin. It covers all the strings of a packet of
// the default size.
const ArenaSize = 576

// An Arena hands out small pieces of memory that hold no pointers. It never
// hands out a byte twice. The zero Arena is ready to use.
type Arena struct {
	block unsafe.Pointer
	left  int // the first bytes of block, which are still free
}

// String returns a copy of the size bytes at p. size must not be 0.
func (a *Arena) String(p unsafe.Pointer, size int) string {
	if size > a.left {
		if size >= ArenaSize {
			return string(Bytes(p, uintptr(size)))
		}
		a.refill()
	}
	a.left -= size
	own := unsafe.Add(a.block, a.left)
	Move(own, p, size)
	return unsafe.String((*byte)(own), size)
}

// Has reports whether the block in hand has size bytes left.
func (a *Arena) Has(size int) bool { return size <= a.left }

// Take returns size bytes. size must not be 0, and Has must have accepted it.
func (a *Arena) Take(size int) unsafe.Pointer {
	a.left -= size
	return unsafe.Add(a.block, a.left)
}

// MaxShared is the most bytes that Zeros returns.
const MaxShared = 128

// Zeros returns 1 to MaxShared zero bytes, aligned for any value of that size.
func (a *Arena) Zeros(size uintptr) unsafe.Pointer {
	if int(size) > a.left {
		a.refill()
	}
	// A type's size is a multiple of its alignment. On a 32-bit CPU, package
	// sync/atomic also counts on the first 8 bytes of any allocation being aligned.
	alignment := size & -size
	if size >= 8 {
		alignment = 8
	}
	a.left = (a.left - int(size)) &^ int(alignment-1)
	return unsafe.Add(a.block, a.left)
}

func (a *Arena) refill() { a.block, a.left = unsafe.Pointer(new([ArenaSize / 8]uint64)), ArenaSize }

// scratch holds idle buffers. Each is kept as a bare pointer, with its size in
// its first 8 bytes, so that giving one back allocates nothing.
var scratch sync.Pool

// Sizes of a scratch buffer, in bytes.
const (
	minScratch = 4 << 10
	MaxScratch = 1 << 20 // that is kept
)

// Scratch returns a buffer of size bytes or more, whose contents are unspecified.
func Scratch(size int) []byte {
	if p, ok := scratch.Get().(unsafe.Pointer); ok && Get64(p) >= uint64(size) {
		return Bytes(p, uintptr(Get64(p)))
	}
	return make([]byte, max(size, minScratch))
}

// GiveBackScratch takes all of a buffer that Scratch returned.
func GiveBackScratch(b []byte) {
	if p := unsafe.Pointer(unsafe.SliceData(b)); len(b) <= MaxScratch {
		Put64(p, uint64(len(b)))
		scratch.Put(p)
	}
}

// IsOversized reports whether pooled memory should be let go, given its size in bytes
// and how much of it was last needed. Large memory stays only while it is put to use,
// so that steady large messages allocate nothing, and one huge message pins nothing.
func IsOversized(size, needed uintptr) bool { return size > MaxScratch && needed < size/4 }

// Recycle returns s emptied for its next use, or nil if its memory is oversized for
// the number of elements that were needed.
func Recycle[T any](s []T, needed int) []T {
	size := unsafe.Sizeof(s[0])
	if IsOversized(uintptr(cap(s))*size, uintptr(needed)*size) {
		return nil
	}
	return s[:0]
}

// arenas are for the general path, which takes one for each value that it allocates.
var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewString returns a copy of text, which shares a block with other short strings.
func NewString(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	arena, _ := arenas.Get().(*Arena)
	s := arena.String(unsafe.Pointer(&text[0]), len(text))
	arenas.Put(arena)
	return s
}

// NewBytes is NewString for bytes. A short result has no spare capacity.
func NewBytes(text []byte) []byte {
	if len(text) == 0 || len(text) > MaxShared {
		return bytes.Clone(text)
	}
	arena, _ := arenas.Get().(*Arena)
	own := Bytes(arena.Zeros(uintptr(len(text))), uintptr(len(text)))
	arenas.Put(arena)
	copy(own, text)
	return own
}
