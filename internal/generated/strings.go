package generated

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// Each function here takes a position in b, and returns the position after its work. It
// returns NoRoom or Declined in place of that if it fails.

// The top bit of each byte of a varint says that another byte follows.
const continuations = 0x8080808080808080

// PutUvarint writes v in its shortest form. The sizes of numbers are hard to
// predict, so it takes no branch on any below 2^56.
func PutUvarint(b []byte, pos int, v uint64) int {
	if len(b)-pos < binary.MaxVarintLen64 {
		return NoRoom
	}
	if v >= 1<<56 {
		return pos + binary.PutUvarint(b[pos:], v)
	}
	more := uint(bits.Len64(v|1)-1) * 37 >> 8 // the bytes after the first; 37/256 stands for 1/7

	// Each line halves the groups of bits and moves them apart, until each byte has seven.
	v = v&0xfffffff | v>>28<<32
	v += (v & 0x0fffc0000fffc000) * 3
	v += v & 0x3f803f803f803f80
	binary.LittleEndian.PutUint64(b[pos:pos+8:pos+8], v|continuations&(1<<(8*more&63)-1))
	return pos + int(more) + 1
}

// Uvarint undoes PutUvarint, and declines any form but the shortest.
func Uvarint(b []byte, pos int) (v uint64, end int) {
	switch left := len(b) - pos; {
	case left >= 8:
		v = binary.LittleEndian.Uint64(b[pos : pos+8 : pos+8])
	case len(b) >= 8 && left > 0:
		// Past the end this has zeros, which are no valid end for a number of several bytes.
		v = binary.LittleEndian.Uint64(b[len(b)-8:]) >> (uint(8-left) * 8 & 63)
	default:
		return uvarintByBytes(b, pos)
	}
	stops := ^v & continuations
	if stops == 0 {
		return uvarintByBytes(b, pos)
	}
	lastByteAt := uint(bits.TrailingZeros64(stops)) & 56
	v &= (stops - 1) &^ stops &^ continuations
	if (v|1)>>lastByteAt == 0 {
		return 0, Declined
	}
	v -= v >> 1 & 0x3f803f803f803f80
	v -= (v >> 2 & 0x0fffc0000fffc000) * 3
	return v&0xfffffff | v>>32<<28, pos + int(lastByteAt/8) + 1
}

func uvarintByBytes(b []byte, pos int) (v uint64, end int) {
	v, size := binary.Uvarint(b[pos:])
	if size <= 0 || size > 1 && b[pos+size-1] == 0 {
		return 0, Declined
	}
	return v, pos + size
}

// shortUvarint is Uvarint for a number that is likely to take one byte.
func shortUvarint(b []byte, pos int) (v uint64, end int) {
	if uint(pos) < uint(len(b)) && b[pos] < 0x80 {
		return uint64(b[pos]), pos + 1
	}
	return Uvarint(b, pos)
}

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
	case uint(size-4) <= 16-4:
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
	if pos >= 0 && len(b)-pos > wideCopy && len(r.text) > wideCopy {
		window := (*[1 + wideCopy]byte)(b[pos : pos+1+wideCopy : pos+1+wideCopy])
		size := uint64(window[0])
		if size-1 < wideCopy && size <= maxLen && size <= r.memory {
			r.memory -= size
			*(*[wideCopy]byte)(r.text) = [wideCopy]byte(window[1:])
			if len(*to) != int(size) || !mem.StartsWith(unsafe.Pointer(&window[1]), *to) {
				*to = mem.View(r.text[:size])
				r.text = r.text[size:]
			}
			return pos + 1 + int(size)
		}
	}
	size, pos := shortUvarint(b, pos)
	if size > maxLen {
		return Declined
	}
	return r.StringOf(to, b, pos, size)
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
	if len(r.text) < max(size, wideCopy+1) {
		r.text = make([]byte, mem.ArenaSize)
	}
	own := r.text[:size:size]
	if size <= wideCopy && len(b)-pos >= wideCopy {
		*(*[wideCopy]byte)(r.text) = [wideCopy]byte(b[pos:])
	} else {
		mem.Move(unsafe.Pointer(&own[0]), unsafe.Pointer(&b[pos : pos+size][0]), size)
	}
	r.text = r.text[size:]
	return own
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
