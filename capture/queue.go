package capture

import (
	"io"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/frame"
)

// maxQueue is the bytes that may wait for the output. A packet that fits the queue also
// fits a block, with the longest head and reason.
const maxQueue = maxBody - 2*maxText

// An output takes the parts of a capture. One goroutine uses it at a time.
type output interface {
	io.WriteCloser
	nextPart() error
}

// A queue holds blocks between connections, which must never wait, and the output, which
// may. It is guarded by the Writer's lock.
type queue struct {
	waiting []batch
	spare   []byte // the memory of a batch that has been written
	bytes   int    // that have not been written

	isWriting bool
	idle      sync.Cond
}

// A batch is blocks of one part.
type batch struct {
	data       []byte
	records    uint64 // that count as lost if the batch is not written
	startsPart bool
}

func (q *queue) hasRoom(size int) bool { return q.bytes+size <= maxQueue }

// breakPart makes later blocks go to a new part.
func (q *queue) breakPart() { q.waiting = append(q.waiting, batch{startsPart: true}) }

// add queues blocks, which may have one record among them that counts if it is lost.
func (w *Writer) add(blocks []byte, counts bool) {
	q := &w.queue
	if len(q.waiting) == 0 {
		q.waiting = append(q.waiting, batch{data: q.spare})
		q.spare = nil
	}
	last := &q.waiting[len(q.waiting)-1]
	last.data = append(last.data, blocks...)
	if counts {
		last.records++
	}
	q.bytes += len(blocks)
	w.partSize += int64(len(blocks))
	if !q.isWriting {
		q.isWriting = true
		go w.drain()
	}
}

// drain gives batches to the output until none is waiting.
func (w *Writer) drain() {
	q := &w.queue
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(q.waiting) > 0 {
		b := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)

		err := w.stats.Err
		if err == nil {
			w.mu.Unlock()
			err = w.write(b)
			w.mu.Lock()
		}

		q.bytes -= len(b.data)
		q.spare = frame.Recycle(b.data)
		if err != nil {
			w.stats.Err = err
			w.stats.Lost += b.records
			w.isStopped = true
			continue
		}
		w.stats.Bytes += uint64(len(b.data))
	}
	q.isWriting = false
	q.idle.Broadcast()
}

func (w *Writer) write(b batch) error {
	if b.startsPart {
		if err := w.output.nextPart(); err != nil {
			return err
		}
	}
	return frame.WriteAll(w.output, b.data)
}
