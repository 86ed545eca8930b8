package capture

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// A Writer is a [pipe.Tap] that writes a capture of any number of connections, all of
// one protocol. It is safe for concurrent use.
//
// A connection never waits for the disk, and never fails because of it. Packets wait in
// memory, up to 8 MiB. Past that they are left out, and the capture, [Writer.Stats] and
// [Writer.Close] all say so.
//
// Where a capture lacks a connection's earlier packets, a world that has pipes for models sends
// its model again, and each entity whole at its next change, so that the rest can be read.
type Writer struct {
	output  output
	began   time.Time
	maxPart int64 // bytes
	rolls   bool  // A full part is followed by another.

	mu       sync.Mutex
	part     uint32
	partSize int64 // with what is queued
	queue    queue

	lastID uint64
	open   int // connections that have begun in the capture, and not ended

	stats      Stats
	unreported uint64 // lost records that no block has counted yet
	isStopped  bool   // The last block has been queued, or the output has failed.
	isFull     bool
	isClosed   bool

	// These are scratch memory.
	head   eventHead
	body   []byte
	blocks []byte

	closeOutput func() error // runs once
}

// Stats are the counters of a [Writer].
type Stats struct {
	// Bytes counts what has been written, including what a rolling capture has since dropped.
	Bytes uint64

	// Lost counts the records that were left out, which are packets and the ends of connections.
	// The disk was too slow or had failed, or the capture had reached its limit.
	Lost uint64

	// Err is the failure of the disk, after which nothing more is written.
	Err error
}

const (
	// minLimit leaves room in a part for more than its first and last blocks.
	minLimit = 1024

	// reserved is the bytes that are kept free in a part for a lost block and a stop block.
	reserved = 16 + 7
)

// NewWriter returns a Writer to w, which it does not close. The capture stops before it
// would pass maxBytes, which must be at least 1,024.
func NewWriter(w io.Writer, maxBytes int64) (*Writer, error) {
	if err := checkLimit(maxBytes); err != nil {
		return nil, err
	}
	return newWriter(borrowed{w}, maxBytes, false, time.Now()), nil
}

func checkLimit(maxBytes int64) error {
	if maxBytes < minLimit {
		return fmt.Errorf("capture: the limit is %d bytes, and must be at least %d", maxBytes, minLimit)
	}
	return nil
}

func newWriter(to output, maxPart int64, rolls bool, now time.Time) *Writer {
	w := &Writer{output: to, began: now, maxPart: maxPart, rolls: rolls, closeOutput: sync.OnceValue(to.Close)}
	w.queue.idle.L = &w.mu
	w.mu.Lock()
	defer w.mu.Unlock()
	w.startPart()
	return w
}

// A watched is what a Writer keeps for one connection.
type watched struct {
	beginning []byte // the end of the body of its first event
	speech    *protocol.Speech
	gapMark   int64 // what this Writer has last put in speech.CaptureGap

	id       uint64
	hasBegun bool   // Some part has its first event.
	begunIn  uint32 // the last part that has
	hasGap   bool   // Packets have been lost since its last block.
}

// Watch implements [pipe.Tap].
func (w *Writer) Watch(conn *pipe.Conn) func(pipe.Event) {
	speech := protocol.SpeechOf(conn)
	b := beginning{Version: uint32(speech.View.Version), Pipes: listingsOf(speech.View)}
	if address := conn.RemoteAddr(); address != nil {
		b.Address = shortened(address.String())
	}
	c := &watched{beginning: mustAppend(nil, beginnings, &b), speech: speech}
	return func(e pipe.Event) { w.see(c, e) }
}

func (w *Writer) see(c *watched, e pipe.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isStopped || e.Kind == pipe.EventEnded {
		c.speech.CaptureGap.CompareAndSwap(c.gapMark, 0)
	}
	if w.isClosed {
		return
	}
	if e.Kind == pipe.EventBegan {
		w.lastID++
		c.id = w.lastID
	}
	c.hasGap = c.hasGap || e.AfterGap

	isKept := !w.isStopped && w.keep(c, e)
	if !isKept && countsIfLost(e) {
		c.hasGap = true
		w.stats.Lost++
		w.unreported++
	}
	if e.Kind == pipe.EventEnded && c.hasBegun {
		w.open--
	}
}

// countsIfLost is false for a beginning, since that is tried again with the connection's next event.
func countsIfLost(e pipe.Event) bool { return e.Kind != pipe.EventBegan }

// keep queues an event, or returns false.
func (w *Writer) keep(c *watched, e pipe.Event) bool {
	// An end is always queued, or a reader would hold the connection for ever. There can be no
	// more such ends than open connections.
	mustQueue := e.Kind == pipe.EventEnded && c.hasBegun
	mayQueue := w.queue.hasRoom(len(e.Packet)) && (c.hasBegun || w.open < maxOpen)
	if !mustQueue && !mayQueue {
		return false
	}

	w.encode(c, e)
	if !w.fitsPart() {
		if !w.rolls {
			w.isFull = true
			w.stop(stopFull)
			return false
		}
		// What fits no part must not push out the parts that there are.
		if int64(startSize+len(w.blocks)+len(c.beginning)+2*maxOverhead+reserved) > w.maxPart {
			return false
		}
		w.endPart(stopContinued)
		w.part++
		w.queue.breakPart()
		w.startPart()
		w.encode(c, e)
	}

	w.add(w.blocks, countsIfLost(e))
	w.unreported = 0
	// A part lacks the packets of the part before, once that has been dropped.
	lacksEarlier := c.hasGap || (c.hasBegun && c.begunIn != w.part)
	if lacksEarlier && e.Kind != pipe.EventEnded {
		c.gapMark = max(time.Now().UnixNano(), c.gapMark+1)
		c.speech.CaptureGap.Store(c.gapMark)
	}
	if !c.hasBegun {
		w.open++
	}
	c.hasBegun = true
	c.begunIn = w.part
	c.hasGap = false
	return true
}

const (
	// startSize is the bytes of a start block.
	startSize = 1 + 18 + checksumSize

	// maxOverhead is the most that the size, the head and the checksum of an event take.
	maxOverhead = 4 + 22 + checksumSize
)

func (w *Writer) fitsPart() bool { return w.partSize+int64(len(w.blocks))+reserved <= w.maxPart }

// encode sets w.blocks to the block of an event, after any blocks that must come first.
func (w *Writer) encode(c *watched, e pipe.Event) {
	w.blocks = w.appendLoss(frame.Recycle(w.blocks))

	// A connection begins again in each part, so that a part can be read alone.
	if !c.hasBegun || c.begunIn != w.part {
		flags := flagIf(c.speech.IsServer, flagServer) | flagIf(c.hasGap || c.hasBegun, flagAfterGap)
		w.blocks = appendBlock(w.blocks, w.encodeHead(pipe.EventBegan, flags, c, e.Time), c.beginning)
	}
	if e.Kind == pipe.EventBegan {
		return
	}

	head := w.encodeHead(e.Kind, flagIf(e.Datagram, flagDatagram)|flagIf(c.hasGap, flagAfterGap), c, e.Time)
	if e.Kind == pipe.EventRefused || e.Kind == pipe.EventEnded {
		var why reason
		if e.Err != nil {
			why.Text = shortened(e.Err.Error())
		}
		head = mustAppend(head, reasons, &why)
	}
	w.blocks = appendBlock(w.blocks, head, e.Packet)
}

func (w *Writer) encodeHead(kind pipe.EventKind, flags uint8, c *watched, at time.Time) []byte {
	w.head = eventHead{Kind: uint8(kind), Flags: flags, Conn: c.id, Time: at.Sub(w.began).Microseconds()}
	w.body = mustAppend(w.body[:0], eventHeads, &w.head)
	return w.body
}

func flagIf(isSet bool, flag uint8) uint8 {
	if isSet {
		return flag
	}
	return 0
}

// appendLoss appends a lost block, if there is a loss to report.
func (w *Writer) appendLoss(dst []byte) []byte {
	if w.unreported == 0 {
		return dst
	}
	return appendBlock(dst, mustAppend(nil, losses, &loss{kindLost, w.unreported}), nil)
}

func (w *Writer) startPart() {
	body := mustAppend(nil, starts, &start{Name: [5]byte([]byte(magic[1:])), Format: formatNumber, Time: w.began.UnixMicro(), Part: w.part})
	w.partSize = 0
	w.add(appendBlock(nil, body, nil), false)
}

func (w *Writer) endPart(why byte) {
	w.add(appendBlock(w.appendLoss(nil), []byte{kindStop, why}, nil), false)
	w.unreported = 0
}

func (w *Writer) stop(why byte) {
	w.endPart(why)
	w.isStopped = true
}

// Stats returns the counters as they stand.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stats
}

// Close ends the capture, waits until all of it has been written, and closes its file.
// Connections that it still taps go on, and are not recorded. To record how they end,
// close them first.
//
// It returns [ErrIncomplete] if a record was left out, or the disk failed. That does not
// include the old packets that a rolling capture has dropped.
func (w *Writer) Close() error {
	w.mu.Lock()
	if !w.isStopped {
		w.stop(stopClosed)
	}
	w.isClosed = true
	for w.queue.isWriting {
		w.queue.idle.Wait()
	}
	stats := w.stats
	isFull := w.isFull
	w.mu.Unlock()

	err := errors.Join(stats.Err, w.closeOutput())
	switch {
	case err != nil:
		return fmt.Errorf("%w: %d records were left out, and the output failed: %w", ErrIncomplete, stats.Lost, err)
	case isFull:
		return fmt.Errorf("%w: it reached its limit of %d bytes, and %d records were left out", ErrIncomplete, w.maxPart, stats.Lost)
	case stats.Lost > 0:
		return fmt.Errorf("%w: %s", ErrIncomplete, leftOut(stats.Lost))
	}
	return nil
}

func leftOut(records uint64) string {
	return fmt.Sprintf("%d records were left out, being too many or too large for the writer", records)
}
