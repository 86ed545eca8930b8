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

	Err     error // what R last returned
	TooLong bool  // More than Limit was asked for.

	buf   []byte
	start int // where in buf the current message starts
}

const (
	minRead       = 4096 // bytes
	maxEmptyReads = 100  // in a row, as in package bufio
)

// Buffered returns all that has been read and not dropped.
func (f *Feed) Buffered() []byte { return f.buf[f.start:] }

// Arrived returns the first Limit bytes of Buffered.
func (f *Feed) Arrived() []byte {
	buffered := f.Buffered()
	return buffered[:min(len(buffered), f.Limit)]
}

// Upto waits for the first size bytes of the current message, and returns them.
// It returns fewer if it has set Err or TooLong.
func (f *Feed) Upto(size uint64) []byte {
	f.TooLong = f.TooLong || size > uint64(f.Limit)
	for !f.TooLong && f.Err == nil && uint64(len(f.Buffered())) < size {
		f.Err = f.readMore()
	}
	arrived := f.Arrived()
	return arrived[:min(uint64(len(arrived)), size)]
}

// readMore adds at least one byte to the buffer, or returns an error.
func (f *Feed) readMore() error {
	if len(f.buf) == cap(f.buf) {
		// A decoder may still hold the old bytes, so they are never moved in place.
		f.buf = slices.Grow(slices.Clip(f.Buffered()), minRead)
		f.start = 0
	}
	for range maxEmptyReads {
		n, err := f.R.Read(f.buf[len(f.buf):cap(f.buf)])
		f.buf = f.buf[:len(f.buf)+n]
		if n > 0 || err != nil {
			return err
		}
	}
	return io.ErrNoProgress
}

// Drop moves past a message of the given length.
func (f *Feed) Drop(length int) {
	f.start += length
	// Moving the rest only when it is the smaller part keeps the total cost linear.
	if rest := f.Buffered(); len(rest) <= f.start {
		f.buf = append(Recycle(f.buf), rest...)
		f.start = 0
	}
}

// Retry forgets why the last Upto fell short.
func (f *Feed) Retry() {
	f.Err = nil
	f.TooLong = false
}

// WriteAll calls w.Write once, and takes a short write for an error.
func WriteAll(w io.Writer, data []byte) error {
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}
