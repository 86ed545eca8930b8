package capture

import (
	"io"
	"time"
)

const (
	MaxBody  = maxBody
	MaxOpen  = maxOpen
	MaxQueue = maxQueue
)

// NewWriterAt is NewWriter for a capture that starts at a given time.
func NewWriterAt(w io.Writer, maxBytes int64, start time.Time) *Writer {
	return newWriter(borrowed{w}, maxBytes, false, start)
}

// Settle waits until all that is queued has been written.
func (w *Writer) Settle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.queue.isWriting {
		w.queue.idle.Wait()
	}
}
