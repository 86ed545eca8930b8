package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/internal/protocol"
)

// A Conn is a connection to one peer. [Get] returns its pipes, for sending, and
// [Mux.Serve] receives from it. It has a goroutine of its own only while it has
// something to write.
type Conn struct {
	transport Transport
	mode      Mode
	config    Config
	view      *protocol.View
	ports     []atomic.Pointer[port] // by index, made at first use

	mu     sync.Mutex
	err    error // why nothing more can be sent
	out    packer
	timer  *time.Timer // flushes after MaxDelay
	timing bool        // timer is running, or never will
	queue  queue
	stats  Stats

	serving  atomic.Bool
	ending   atomic.Bool // no more handlers run
	abortion sync.Once
	done     chan struct{} // closed once the transport is
}

// Open starts a connection over t, which it owns from then on, even if it
// fails. On [Frames] it first agrees on the highest common version with the
// peer's Open, and compares every pipe's fingerprint; ctx bounds only that.
func Open(ctx context.Context, t Transport, p *Protocol, config Config) (*Conn, error) {
	view, err := p.newest(config.MaxVersion)
	if t.Mode() > Bytes {
		err = misuse(fmt.Errorf("the transport's mode, %d, is not one of Frames, Datagrams and Bytes", t.Mode()))
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	c := newConn(t, view, config.withDefaults(t.Mode()))
	if c.mode == Frames && !c.config.NoCheck {
		if err := c.handshake(ctx); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func newConn(t Transport, view *protocol.View, config Config) *Conn {
	c := &Conn{
		transport: t, mode: t.Mode(), config: config, view: view,
		ports: make([]atomic.Pointer[port], len(view.Bindings)), timing: config.MaxDelay < 0, done: make(chan struct{}),
	}
	c.queue.write = c.write
	c.out = packer{max: config.PacketSize, send: c.sendPacket}
	if c.mode == Datagrams && !config.NoCheck {
		c.out.buf, c.out.prefix = slices.Clone(view.Check), len(view.Check)
	}
	return c
}

// Version returns the protocol version that the connection speaks.
func (c *Conn) Version() int { return c.view.Version }

// RemoteAddr returns the peer's address, or nil if the transport has none.
func (c *Conn) RemoteAddr() net.Addr { return remoteAddr(c.transport) }

// Err returns why the connection ended, or nil if it has not.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Flush hands what has been gathered to the transport, and does not wait for
// it. Call it at the end of each tick.
func (c *Conn) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.flush()
}

func (c *Conn) flush() error {
	if c.timer != nil && c.timing {
		c.timer.Stop()
		c.timing = false
	}
	if c.err != nil {
		return c.err
	}
	return c.out.flush()
}

func (c *Conn) startTimer() {
	if c.timing = true; c.timer == nil {
		c.timer = time.AfterFunc(c.config.MaxDelay, func() { _ = c.Flush() }) // an error stays in c.err
	} else {
		c.timer.Reset(c.config.MaxDelay)
	}
}

// Close flushes, waits up to Config.Timeout for the transport to take it all,
// and closes the transport. It returns an error if something was left unsent.
// Since it can wait, a game's tick should call it in a goroutine.
func (c *Conn) Close() error { return c.end(context.Background(), ErrClosed) }

// end is Close with a reason, which later calls return.
func (c *Conn) end(ctx context.Context, reason error) error {
	c.ending.Store(true)
	c.mu.Lock()
	_ = c.flush() // an error shows below, as something unsent
	c.err = cmp.Or(c.err, reason)
	c.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, ErrSlowPeer)
	defer cancel()
	err := c.Drain(ctx)
	c.abort(reason)
	<-c.done
	if err != nil {
		return fmt.Errorf("pipe: the connection closed with messages unsent: %w", err)
	}
	return nil
}

// abort ends the connection without waiting for anything.
func (c *Conn) abort(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abortLocked(reason)
}

func (c *Conn) abortLocked(reason error) {
	c.err = cmp.Or(c.err, reason)
	c.ending.Store(true)
	c.abortion.Do(func() {
		if c.timer != nil {
			c.timer.Stop()
		}
		go func() { // closing can block, as TLS does for its last record
			_ = c.transport.Close() // all that matters has been written, or reported
			close(c.done)
		}()
	})
}
