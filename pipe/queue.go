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
	waiting *frame.Batch
	bytes   int // that have not been written

	// These count packets since the connection began.
	queued, taken, written uint64
	lastReliable           uint64 // what queued was after the last packet of reliable messages

	isWriting bool
	write     func() // Conn.write, kept so that starting it allocates nothing
	err       error  // of the transport

	// progress, if not nil, is closed when something happens that Drain may wait for.
	progress chan struct{}
}

// sendPacket takes a packet of reliable messages from the packer.
func (c *Conn) sendPacket(packet []byte) error {
	if c.session != nil {
		c.session.sendReliable(packet)
	} else {
		c.enqueueReliable(packet)
	}
	if c.err != nil {
		return c.err
	}
	c.packetLeft(len(packet))
	return nil
}

// packetLeft notes that the packer's packet is on its way.
func (c *Conn) packetLeft(size int) {
	c.countSent(size)
	c.outSerial++
	c.weight = 0
}

func (c *Conn) enqueueReliable(packet []byte) {
	// This comes first, so that a packet which overflows the queue counts as unsent.
	c.queue.lastReliable = c.queue.queued + 1
	err := c.enqueue(nil, packet)
	if err == nil { // An error stays in c.err.
		c.tapSent(packet[c.out.prefix:], c.mode == Datagrams)
	}
}

// enqueue queues the packet that is header followed by body. Once one packet has
// been refused, so is every later one, which keeps holes out of the stream.
func (c *Conn) enqueue(header, body []byte) error {
	q := &c.queue
	if c.ending.isShut || q.err != nil {
		return c.err
	}
	size := len(header) + len(body)
	held := q.waiting.Size() + size
	// The longest packet is not counted, or one legal message could fill the queue.
	if held-max(q.waiting.Longest(), size) > c.config.MaxQueue {
		c.abortLocked(fmt.Errorf("%w: %d bytes are waiting, and Config.MaxQueue allows %d", ErrSlowPeer, held, c.config.MaxQueue))
		return c.err
	}
	q.waiting = q.waiting.Add(header, body)
	q.bytes += size
	q.queued++
	if c.session != nil {
		c.session.flight.Add(size)
	}
	if !q.isWriting {
		q.isWriting = true
		go q.write()
	}
	return nil
}

// write gives batches to the transport until none is waiting.
func (c *Conn) write() {
	q := &c.queue
	c.mu.Lock()
	defer c.mu.Unlock()
	for q.waiting != nil {
		batch := q.waiting
		q.waiting = nil
		q.taken += uint64(batch.Len())

		c.mu.Unlock()
		written, err := c.writeBatch(batch)
		c.mu.Lock()

		q.written += uint64(written)
		q.bytes -= batch.Size()
		batch.Release()
		if err != nil {
			c.writeFailed(err)
		}
		q.announceProgress()
	}
	q.isWriting = false
	q.announceProgress() // If the queue was discarded before the first batch, nothing has been announced.
}

func (c *Conn) writeBatch(batch *frame.Batch) (written int, err error) {
	for i := range batch.Len() {
		err := c.link.Stream.WritePacket(batch.At(i))
		switch {
		case err == nil:
		case c.mode == Datagrams && udp.IsPassing(err):
			c.drop(err)
		default:
			return i, err
		}
	}
	return batch.Len(), nil
}

// writeFailed stops the sending.
func (c *Conn) writeFailed(err error) {
	c.queue.err = err
	c.queue.discard()

	cause := streamFailure(err)
	switch {
	case errors.Is(err, ErrClosed), errors.Is(err, frame.ErrLeft):
		cause = ErrClosed // The transport has seen the peer close in good order.
	case c.mode == Datagrams:
		cause = fmt.Errorf("pipe: %w", err)
	}
	if c.err == nil {
		c.err = cause
		c.ending.isProvisional = true
	}
	if c.mode == Datagrams || c.stopsServing.Load() {
		c.abortLocked(cause)
		return
	}
	// The peer has most likely closed. Its last messages may still be unread, and
	// they get a while to be handled.
	c.shutAfter(c.config.Timeout)
}

// discard drops the packets that the transport has not been given.
func (q *queue) discard() {
	q.bytes -= q.waiting.Size()
	q.waiting = nil
}

func (q *queue) announceProgress() {
	if q.progress != nil {
		close(q.progress)
		q.progress = nil
	}
}

// Drain flushes, and waits until the transport has taken all that was sent before
// the call. With a session, it also waits until the link has room for more.
//
// Call it after each part of a large transfer. The transfer then keeps within
// Config.MaxQueue, and other messages get through between its parts. They wait for
// a whole part, so parts of about 16 KB suit a game.
func (c *Conn) Drain(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.flush() // An error matters only if it leaves something unsent.
	if c.session != nil {
		c.session.forceReliable()
	}
	if err := c.awaitWritten(ctx); err != nil {
		return err
	}
	if c.session != nil {
		return c.session.awaitRoom(ctx)
	}
	return nil
}

// awaitWritten waits until the transport has taken all that has been queued.
func (c *Conn) awaitWritten(ctx context.Context) error {
	q := &c.queue
	if c.err != nil && c.holdsReliable() {
		return c.err
	}
	target := max(q.queued, q.lastReliable)
	for q.written < target {
		if !q.isWriting {
			return cmp.Or(c.err, q.err)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.awaitProgress(ctx, nil)
	}
	return nil
}

// holdsReliable reports whether any reliable message has yet to reach the queue.
func (c *Conn) holdsReliable() bool {
	return !c.out.isEmpty() || (c.session != nil && c.session.lineup.HoldsReliable())
}

// awaitProgress lets go of the lock until the queue announces progress, ctx ends
// or timeout fires.
func (c *Conn) awaitProgress(ctx context.Context, timeout <-chan time.Time) {
	if c.queue.progress == nil {
		c.queue.progress = make(chan struct{})
	}
	progress := c.queue.progress
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-progress:
	case <-ctx.Done():
	case <-timeout:
	}
}
