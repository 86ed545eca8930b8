package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/udp"
)

// A queue holds packets between the game, which must never wait, and the
// transport, which may. It is guarded by the connection's lock.
type queue struct {
	waiting, spare  batch
	queued, written uint64 // packets, ever
	bytes           int    // that have not been written
	writing         bool
	write           func()        // Conn.write, kept so that starting it allocates nothing
	err             error         // of the transport
	progress        chan struct{} // if not nil, closed when written or err changes
}

// A batch is packets, one after another.
type batch struct {
	data    []byte
	ends    []int
	largest int // of the packets, in bytes
}

// end notes that a packet of the given size has been appended to data.
func (b *batch) end(size int) { b.ends, b.largest = append(b.ends, len(b.data)), max(b.largest, size) }

func (c *Conn) sendPacket(packet []byte) error {
	if err := c.enqueue(packet); err != nil {
		return err
	}
	c.countSent(len(packet))
	c.weight = 0
	return nil
}

func (c *Conn) countSent(size int) {
	c.stats.Sent.Packets++
	c.stats.Sent.Bytes += uint64(size)
}

func (c *Conn) enqueue(packet []byte) error {
	q := &c.queue
	// The longest packet is not counted, or one legal message could fill the queue.
	if held := len(q.waiting.data); held+len(packet)-max(q.waiting.largest, len(packet)) > c.config.MaxQueue {
		c.abortLocked(fmt.Errorf("%w: %d bytes are waiting, and Config.MaxQueue allows %d", ErrSlowPeer, held+len(packet), c.config.MaxQueue))
		q.waiting = batch{}
		return c.err
	}
	q.waiting.data = append(q.waiting.data, packet...)
	q.waiting.end(len(packet))
	q.bytes += len(packet)
	if q.queued++; !q.writing {
		q.writing = true
		go q.write()
	}
	return nil
}

// write gives batches to the transport until none is waiting.
func (c *Conn) write() {
	q := &c.queue
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(q.waiting.ends) > 0 && q.err == nil {
		b := q.waiting
		q.waiting = q.spare
		c.mu.Unlock()
		err := b.each(c.writePacket)
		c.mu.Lock()

		q.bytes -= len(b.data)
		if q.spare = b.emptied(); err == nil {
			q.written += uint64(len(b.ends))
		} else {
			c.writeFailed(err)
		}
		if q.progress != nil {
			close(q.progress)
			q.progress = nil
		}
	}
	q.writing = false
}

// emptied keeps a large batch's memory for as long as most of it is used.
func (b batch) emptied() batch {
	if len(b.data) < cap(b.data)/8 && frame.Recycle(b.data) == nil {
		return batch{}
	}
	return batch{data: b.data[:0], ends: b.ends[:0]}
}

func (b batch) each(do func(packet []byte) error) error {
	start := 0
	for _, end := range b.ends {
		if err := do(b.data[start:end:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// writePacket takes a passing error of a datagram socket for a lost datagram.
func (c *Conn) writePacket(packet []byte) error {
	err := c.link.Stream.WritePacket(packet)
	if c.mode == Datagrams && udp.IsPassing(err) {
		c.drop(err)
		return nil
	}
	return err
}

// writeFailed stops the sending. A stream's peer has most likely closed, and
// its last messages may still be unread, so those get a while to be handled.
func (c *Conn) writeFailed(err error) {
	c.queue.err, c.queue.waiting = err, batch{}
	if errors.Is(err, ErrClosed) { // the transport has seen the peer close in good order
		c.err = cmp.Or(c.err, ErrClosed)
	}
	if c.err = cmp.Or(c.err, fmt.Errorf("pipe: %w", err)); c.mode == Datagrams || c.ending.Load() {
		c.abortLocked(c.err)
		return
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer, c.timing = time.AfterFunc(c.config.Timeout, func() { c.abort(err) }), false
}

// Drain flushes, and waits until the transport has taken all that was sent
// before the call. Use it to pace a transfer that is larger than Config.MaxQueue.
func (c *Conn) Drain(ctx context.Context) error {
	q := &c.queue
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.flush(); err != nil && !c.out.empty() {
		return err
	}
	for target := q.queued; q.written < target; {
		if q.err != nil || !q.writing {
			return cmp.Or(c.err, q.err)
		}
		if q.progress == nil {
			q.progress = make(chan struct{})
		}
		progress := q.progress
		c.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		c.mu.Lock()
		if ctx.Err() != nil && q.written < target {
			return context.Cause(ctx)
		}
	}
	return nil
}
