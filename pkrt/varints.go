package pkrt

import (
	"encoding/binary"
	"math/bits"

	"github.com/pkwire/pk/internal/generated"
)

// The sizes of numbers are hard to predict, so Spread and Gather take no branch on them.
// Generated code tries those first, and leaves the rest to PutUvarint and Uvarint.

// The top bit of each byte of a varint says that another byte follows.
const continuations = 0x8080808080808080

// Spread returns the uvarint of a v below 2^56 as a little-endian word.
func Spread(v uint64) (word uint64, size int) {
	more := (bits.Len64(v|1) - 1) * 37 >> 8 // the bytes after the first; 37/256 stands for 1/7

	// Each line halves the groups of bits and moves them apart, until each byte has seven.
	v = v&0xfffffff | v>>28<<32
	v += v & 0x0fffc0000fffc000 * 3
	return v + v&0x3f803f803f803f80 | marks[more&7], more + 1
}

// marks has the continuation bits of a uvarint, by its bytes after the first.
var marks = [8]uint64{0, 0x80, 0x8080, 0x808080, 0x80808080, 0x8080808080, 0x808080808080, 0x80808080808080}

// Gather undoes Spread. The size is 0 if word does not start with a uvarint in its shortest form.
func Gather(v uint64) (_ uint64, size int) {
	stops := ^v & continuations
	size = bits.TrailingZeros64(stops)>>3 + 1
	v &= (stops - 1) &^ stops &^ continuations
	if v < leastWord[size] {
		size = 0
	}
	v -= v >> 1 & 0x3f803f803f803f80
	v -= v >> 2 & 0x0fffc0000fffc000 * 3
	return v&0xfffffff | v>>32<<28, size
}

// leastWord has the least word whose last byte is not zero, by its size. No word reaches the last.
var leastWord = [10]uint64{0, 0, 1 << 8, 1 << 16, 1 << 24, 1 << 32, 1 << 40, 1 << 48, 1 << 56, 1 << 63}

// SecondsSize is the size of the varint of a time's seconds, from 1974 to 2514.
const SecondsSize = 5

// SpreadSeconds is Spread for a v that takes SecondsSize bytes, and reports whether it does.
func SpreadSeconds(v uint64) (word uint64, ok bool) {
	low := uint32(v) & 0xfffffff
	low += low & 0x0fffc000 * 3
	low += low & 0x3f803f80
	return uint64(low|0x80808080) | v>>28<<32, v>>28-1 < 0x7f
}

// GatherSeconds reads a uvarint of SecondsSize bytes, and reports whether one starts at pos.
func GatherSeconds(b []byte, pos int) (v uint64, ok bool) {
	if len(b)-pos < SecondsSize {
		return 0, false
	}
	b = b[pos : pos+SecondsSize : pos+SecondsSize]
	low := binary.LittleEndian.Uint32(b) ^ 0x80808080
	ok = low&0x80808080 == 0 && b[4]-1 < 0x7f
	low -= low >> 1 & 0x3f803f80
	return uint64(low-low>>2&0x0fffc000*3) | uint64(b[4])<<28, ok
}

// PutUvarint writes v in its shortest form.
func PutUvarint(b []byte, pos int, v uint64) int { return generated.PutUvarint(b, pos, v) }

// Uvarint reads what PutUvarint wrote.
func Uvarint(b []byte, pos int) (v uint64, end int) { return generated.Uvarint(b, pos) }
