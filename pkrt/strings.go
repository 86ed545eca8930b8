package pkrt

import "github.com/pkwire/pk/internal/generated"

// A Writer notes the calls that a put makes of marshal methods.
type Writer struct{ own generated.Writer }

// A Reader has the limits of a get, and allocates for it.
type Reader struct{ own generated.Reader }

// Header returns the header bits of a [Run], lowest first.
func (r *Reader) Header() uint64 { return r.own.Header() }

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

// Scratch returns an empty buffer for AppendBinary or AppendText.
func (w *Writer) Scratch() []byte { return w.own.Scratch() }

// PutResult is PutBytes for what a marshal method has returned. It must follow each call.
func (w *Writer) PutResult(b []byte, pos int, data []byte, err error, maxLen uint64) int {
	return w.own.PutResult(b, pos, data, err, maxLen)
}

// Argument reads what PutResult wrote, for an unmarshal method.
func (r *Reader) Argument(b []byte, pos int, maxLen uint64) (data []byte, end int) {
	return r.own.Argument(b, pos, maxLen)
}

// Called must follow each call of an unmarshal method. It reports whether the get may go on.
func (r *Reader) Called(err error) bool { return r.own.Called(err) }
