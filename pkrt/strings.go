package pkrt

import "github.com/pkwire/pk/internal/generated"

// PutString writes the length of s as a uvarint, and then s.
func PutString(b []byte, pos int, s string) int { return generated.PutString(b, pos, s) }

// PutBytes is PutString for bytes.
func PutBytes(b []byte, pos int, s []byte) int { return generated.PutBytes(b, pos, s) }

// String reads what PutString wrote.
func (r *Reader) String(to *string, b []byte, pos int, maxLen uint64) int {
	return r.own.String(to, b, pos, maxLen)
}

// Bytes reads what PutBytes wrote.
func (r *Reader) Bytes(to *[]byte, b []byte, pos int, maxLen uint64) int {
	return r.own.Bytes(to, b, pos, maxLen)
}

// StringOf reads a string of a known size.
func (r *Reader) StringOf(to *string, b []byte, pos int, size uint64) int {
	return r.own.StringOf(to, b, pos, size)
}

// BytesOf reads bytes of a known size.
func (r *Reader) BytesOf(to *[]byte, b []byte, pos int, size uint64) int {
	return r.own.BytesOf(to, b, pos, size)
}
