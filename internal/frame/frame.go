// Package frame cuts a byte stream into frames: a uvarint length, and then that
// many bytes. It also buffers a stream that has no frames, and packets that wait
// to be written.
//
// Invariant: memory grows with the bytes that arrive, and never with a length
// that they claim.
package frame

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/pkwire/pk/internal/fault"
)

const (
	// MaxSize is the greatest length that a frame may claim.
	MaxSize = 1 << 30

	// maxKept is the largest buffer that a connection keeps between frames.
	maxKept = 64 << 10
)

// Recycle empties buf for the next use, or lets go of it if it has grown large.
func Recycle(buf []byte) []byte {
	if cap(buf) > maxKept {
		return nil
	}
	return buf[:0]
}

// A Writer writes each frame in one call, so that it leaves in one segment.
type Writer struct {
	W   io.Writer
	buf []byte
}

// Write writes payload as a frame.
func (w *Writer) Write(payload []byte) error {
	w.buf = binary.AppendUvarint(w.buf, uint64(len(payload)))
	w.buf = append(w.buf, payload...)
	err := WriteAll(w.W, w.buf)
	w.buf = Recycle(w.buf)
	return err
}

// A Reader reads frames. Its errors are a bare io.EOF between two frames, and a
// bare io.ErrUnexpectedEOF inside one.
type Reader struct {
	in    *bufio.Reader
	large []byte
}

// NewReader returns a Reader that may read ahead in r.
func NewReader(r io.Reader) *Reader { return &Reader{in: bufio.NewReader(r)} }

// NewReaderSize is NewReader with a buffer of the given size.
func NewReaderSize(r io.Reader, size int) *Reader { return &Reader{in: bufio.NewReaderSize(r, size)} }

// Length reads the length of the next frame.
func (r *Reader) Length() (int, error) {
	r.large = Recycle(r.large) // before the wait, which may be long
	var length uint64
	for i := range binary.MaxVarintLen32 {
		b, err := r.in.ReadByte()
		if err != nil && i == 0 {
			return 0, err
		}
		if err != nil {
			return 0, inside(err)
		}
		length |= uint64(b&0x7f) << (7 * i)
		if b >= 0x80 {
			continue
		}
		if length > MaxSize {
			break
		}
		return int(length), nil
	}
	return 0, fmt.Errorf("%w: a frame claims more than %d bytes", fault.ErrInvalid, MaxSize)
}

// Next returns the next size bytes, which are valid until the next call. Memory
// grows with the bytes that arrive, and not with size.
func (r *Reader) Next(size int) ([]byte, error) {
	if size <= r.in.Size() {
		data, err := r.in.Peek(size)
		if err != nil {
			return nil, inside(err)
		}
		return data, r.Skip(size)
	}
	buf := bytes.NewBuffer(r.large[:0])
	if _, err := io.CopyN(buf, r.in, int64(size)); err != nil {
		return nil, inside(err)
	}
	r.large = buf.Bytes()
	return r.large, nil
}

// Skip drops the next size bytes.
func (r *Reader) Skip(size int) error {
	_, err := r.in.Discard(size)
	return inside(err)
}

// inside returns the error of a read in the middle of a frame.
func inside(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
