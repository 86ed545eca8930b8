package frame

import (
	"io"
	"slices"
)

// A Feed is a stream of messages that have no frames, so that only decoding one
// finds its end. It is a wire.Source. Its memory grows with the bytes that
// arrive, and never with those that are asked for.
type Feed struct {
	R     io.Reader
	Limit int // on one message, in bytes

	Err     error // of R
	TooLong bool  // more than Limit was asked for

	buf   []byte
	start int // of the message in hand
}

const (
	minRead       = 4096 // bytes
	maxEmptyReads = 100  // in a row, as in package bufio
)

// Buffered returns all that has been read and not dropped.
func (f *Feed) Buffered() []byte { return f.buf[f.start:] }

// Arrived is Buffered, cut to Limit.
func (f *Feed) Arrived() []byte { return f.buf[f.start:][:min(len(f.buf)-f.start, f.Limit)] }

// Upto waits for the first size bytes of the message in hand, and returns them.
// It returns fewer if it has set Err or TooLong.
func (f *Feed) Upto(size uint64) []byte {
	f.TooLong = f.TooLong || size > uint64(f.Limit)
	for empty := 0; !f.TooLong && f.Err == nil && uint64(len(f.buf)-f.start) < size; {
		if len(f.buf) == cap(f.buf) {
			// A decoder may still hold the old bytes, so they are never moved in place.
			f.buf, f.start = slices.Grow(slices.Clip(f.Buffered()), minRead), 0
		}
		var n int
		n, f.Err = f.R.Read(f.buf[len(f.buf):cap(f.buf)])
		if f.buf, empty = f.buf[:len(f.buf)+n], empty+1; n > 0 {
			empty = 0
		} else if empty == maxEmptyReads && f.Err == nil {
			f.Err = io.ErrNoProgress
		}
	}
	arrived := f.Arrived()
	return arrived[:min(uint64(len(arrived)), size)]
}

// Drop passes a message of the given length.
func (f *Feed) Drop(length int) {
	if f.start += length; len(f.buf)-f.start <= f.start {
		f.buf, f.start = append(Recycle(f.buf), f.Buffered()...), 0
	}
}

// Retry forgets why the last Upto fell short.
func (f *Feed) Retry() { f.Err, f.TooLong = nil, false }

// WriteAll calls w.Write once, and takes a short write for an error.
func WriteAll(w io.Writer, data []byte) error {
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}
