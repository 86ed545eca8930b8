package generated

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// Each function here takes a position in b, and returns the position after its work. It
// returns NoRoom or Declined in place of that if it fails.

// isShort reports whether mem.MoveShort takes a size.
func isShort(size int) bool { return uint(size-4) <= 16-4 }

// PutString writes the length of s as a uvarint, and then s.
func PutString(b []byte, pos int, s string) int {
	size := len(s)
	if size > mem.MaxMove || size >= len(b)-pos {
		return putLongString(b, pos, s)
	}
	b[pos] = byte(size)
	if size == 0 {
		return pos + 1
	}
	// This is mem.Move, which does not inline.
	to, from := unsafe.Add(unsafe.Pointer(&b[pos]), 1), unsafe.Pointer(unsafe.StringData(s))
	switch {
	case isShort(size):
		mem.MoveShort(to, from, size)
	case size > 16:
		mem.MoveLong(to, from, size)
	default:
		mem.MoveTiny(to, from, size)
	}
	return pos + 1 + size
}

// PutBytes is PutString for bytes.
func PutBytes(b []byte, pos int, s []byte) int { return PutString(b, pos, mem.View(s)) }

func putLongString(b []byte, pos int, s string) int {
	pos = PutUvarint(b, pos, uint64(len(s)))
	if pos < 0 || len(s) > len(b)-pos {
		return NoRoom
	}
	return pos + copy(b[pos:], s)
}

// takes reports whether b has size bytes at pos, which may be negative, and charges for a copy.
func (r *Reader) takes(b []byte, pos int, size uint64) bool {
	return pos >= 0 && size <= uint64(len(b)-pos) && r.Charge(size)
}

// wideCopy is how many bytes are copied for any short string, so that its length decides no branch.
const wideCopy = 16

// String undoes PutString.
func (r *Reader) String(to *string, b []byte, pos int, maxLen uint64) int {
	// A short string with room around it is done with no call.
	if pos >= 0 && len(b)-pos > wideCopy && r.textLeft > wideCopy {
		window := (*[1 + wideCopy]byte)(b[pos : pos+1+wideCopy : pos+1+wideCopy])
		size := uint64(window[0])
		if size-1 < wideCopy && size <= maxLen && size <= r.memory {
			r.memory -= size
			*(*[wideCopy]byte)(r.freeText()) = [wideCopy]byte(window[1:])
			if len(*to) != int(size) || !mem.StartsWith(unsafe.Pointer(&window[1]), *to) {
				*to = mem.View(r.takeText(int(size)))
			}
			return pos + 1 + int(size)
		}
	}
	// A string of another length than the old one has changed, and needs no comparison.
	if size := r.sizeInHand(b, pos, maxLen); size > 0 && size != len(*to) {
		mem.Move(r.freeText(), unsafe.Pointer(&b[pos+1]), size)
		*to = mem.View(r.takeText(size))
		r.memory -= uint64(size)
		return pos + 1 + size
	}
	size, pos := shortUvarint(b, pos)
	if size > maxLen {
		return Declined
	}
	return r.StringOf(to, b, pos, size)
}

// sizeInHand returns the length at pos if that takes one byte, and the input, the
// limits and the block in hand all allow it. It returns 0 for any other.
func (r *Reader) sizeInHand(b []byte, pos int, maxLen uint64) int {
	if uint(pos) < uint(len(b)) {
		size := int(b[pos])
		if size < 0x80 && size < len(b)-pos && size <= r.textLeft && uint64(size) <= min(maxLen, r.memory) {
			return size
		}
	}
	return 0
}

// StringOf reads a string of a known size. One that has not changed is
// kept, so that a steady stream makes no garbage.
func (r *Reader) StringOf(to *string, b []byte, pos int, size uint64) int {
	if !r.takes(b, pos, size) {
		return Declined
	}
	end := pos + int(size)
	switch text := b[pos:end]; {
	case *to == string(text):
	case size == 0 || size >= mem.ArenaSize:
		*to = string(text)
	default:
		*to = mem.View(r.copyOf(b, pos, len(text)))
	}
	return end
}

// copyOf returns a copy of 1 to mem.ArenaSize bytes of b, with no spare capacity.
func (r *Reader) copyOf(b []byte, pos, size int) []byte {
	if r.textLeft < max(size, wideCopy+1) {
		r.text = new([mem.ArenaSize]byte)
		r.textLeft = mem.ArenaSize
	}
	if size <= wideCopy && len(b)-pos >= wideCopy {
		*(*[wideCopy]byte)(r.freeText()) = [wideCopy]byte(b[pos:])
	} else {
		mem.Move(r.freeText(), unsafe.Pointer(&b[pos : pos+size][0]), size)
	}
	return r.takeText(size)
}

// freeText returns the first free byte of the block for strings. There must be one.
func (r *Reader) freeText() unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(r.text), mem.ArenaSize-r.textLeft)
}

// takeText returns the first size bytes that are free, which then no longer are.
func (r *Reader) takeText(size int) []byte {
	taken := mem.Bytes(r.freeText(), uintptr(size))
	r.textLeft -= size
	return taken
}

// Bytes is String for a []byte, whose memory it reuses.
func (r *Reader) Bytes(to *[]byte, b []byte, pos int, maxLen uint64) int {
	size, pos := shortUvarint(b, pos)
	if size > maxLen {
		return Declined
	}
	return r.BytesOf(to, b, pos, size)
}

// BytesOf is StringOf for a []byte.
func (r *Reader) BytesOf(to *[]byte, b []byte, pos int, size uint64) int {
	if !r.takes(b, pos, size) {
		return Declined
	}
	end := pos + int(size)
	if old := (*to)[:cap(*to)]; size-1 < uint64(len(old)) && !mem.Overlap(old, b) {
		*to = (*to)[:size]
		mem.Move(unsafe.Pointer(&old[0]), unsafe.Pointer(&b[pos]), int(size))
	} else {
		plan.SetBytes(unsafe.Pointer(to), b[pos:end], b, &r.arena)
	}
	return end
}
