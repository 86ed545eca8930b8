package generated

import "encoding/binary"

// PutUvarint writes v in its shortest form, and returns the position after it, or NoRoom.
func PutUvarint(b []byte, pos int, v uint64) int {
	if len(b)-pos < binary.MaxVarintLen64 {
		return NoRoom
	}
	return pos + binary.PutUvarint(b[pos:], v)
}

// Uvarint undoes PutUvarint, and declines any form but the shortest.
func Uvarint(b []byte, pos int) (v uint64, end int) {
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
