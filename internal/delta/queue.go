package delta

import "github.com/pkwire/pk/internal/wire"

// A bitQueue holds the bits of a patch on their way to a writer. The widths in a
// patch follow no pattern, so a branch on whether a word is full would often be
// mispredicted. The queue takes none: it keeps every word until it is reset.
//
// Invariants: words has the word in which the next bit goes, and that is zero
// from that bit up. flushed is at most width.
type bitQueue struct {
	words   []uint64
	width   uint // bits that were put
	flushed uint // how many of the bits have reached a writer
}

func (q *bitQueue) reset() {
	q.words = append(q.words[:0], 0)
	q.width = 0
	q.flushed = 0
}

// put adds v, which must fit, in n bits, where n is at most 64.
func (q *bitQueue) put(v uint64, n uint) {
	last, used := q.width/64, q.width%64
	q.words[last] |= v << used
	q.width += n
	// What spills goes in the next word. As two statements, these store only the
	// length, and two shifts spare a test for a shift by 64.
	q.words = q.words[:last+1]
	q.words = append(q.words, v>>1>>(used^63))
}

// truncate takes back all but the first width bits. No bit that it takes back
// may have been flushed.
func (q *bitQueue) truncate(width uint) {
	q.words[width/64] &= 1<<(width%64) - 1
	q.width = width
}

// flushTo writes the bits that no writer has yet.
func (q *bitQueue) flushTo(w *wire.Writer) {
	for q.flushed < q.width {
		first, done := q.flushed/64, q.flushed%64
		if full := q.words[first : q.width/64]; done == 0 && len(full) > 0 {
			w.Words(full)
			q.flushed += 64 * uint(len(full))
			continue
		}
		n := min(64-done, q.width-q.flushed)
		w.Bits(q.words[first]>>done, n)
		q.flushed += n
	}
}
