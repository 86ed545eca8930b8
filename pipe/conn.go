package pipe

import (
	"context"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/protocol"
)

// A Conn is a connection to one peer. A [Definition] sends on it, and
// [Mux.Serve] receives from it.
type Conn struct {
	link     Link
	mode     Mode // of link.Stream
	config   Config
	watchful bool // Config.IdleTimeout holds
	view     *protocol.View
	ports    []atomic.Pointer[port] // by index, made at first use
	session  *session               // nil unless both hellos offered one

	maxWeight int // the weight past which a packet is sent

	mu      sync.Mutex
	err     error // why nothing more can be sent
	out     packer
	weight  int         // the memory that the values in out take at the receiver, in bytes
	timer   *time.Timer // flushes after MaxDelay
	timing  bool        // timer is running, or never will
	queue   queue
	stats   Stats
	aborted bool // the transports are being closed

	// lingering is how long the stream is kept, once it is aborted, for the peer to
	// close its own. An orderly end sets it to lingerLimit.
	lingering, lingerLimit time.Duration

	served atomic.Bool
	ending atomic.Bool     // no more handlers run
	life   context.Context // ends once the transports are closed
	die    context.CancelFunc
}

// Open starts a connection over t, which it owns from then on, even if it
// fails. On [Frames] it first agrees on the highest common version with the
// peer, and compares every pipe's fingerprint; ctx bounds only that.
//
// It offers a session, as [Connect] does, only if the protocol has an unreliable
// pipe or Config.IdleTimeout is set, and has no timeout unless that is set.
func Open(ctx context.Context, t Transport, p *Protocol, config Config) (*Conn, error) {
	watchful := config.IdleTimeout > 0
	return start(ctx, Link{Stream: t}, p, config, terms{offered: watchful || slices.ContainsFunc(p.table().Entries(), isUnreliable), watchful: watchful})
}

func newConn(link Link, view *protocol.View, config Config) *Conn {
	c := &Conn{
		link: link, mode: link.Stream.Mode(), config: config, view: view,
		ports: make([]atomic.Pointer[port], len(view.Bindings)), timing: config.MaxDelay < 0, lingerLimit: config.Timeout,
		maxWeight: math.MaxInt,
	}
	// A receiver of the first release refuses a packet whose values pass its memory limit.
	if limit := view.Limits.Memory; limit > 0 {
		c.maxWeight = limit / 2
	}
	c.life, c.die = context.WithCancel(context.Background())
	c.queue.write = c.write
	c.out = packer{max: config.PacketSize, send: c.sendPacket}
	if c.mode == Datagrams && !config.NoCheck {
		c.out.buf, c.out.prefix = slices.Clone(view.Stamp), len(view.Stamp)
	}
	return c
}

// Option returns the version, registry and limits of the connection, for a codec
// whose bytes travel inside its messages.
func (c *Conn) Option() pk.Option {
	scope := c.view.Scope
	return func(s *bind.Settings) {
		*s = scope.Settings
		s.MaxBytes = -1 // which was for the protocol's own messages
	}
}

// PacketSize returns Config.PacketSize, or less if the connection's datagrams are smaller.
func (c *Conn) PacketSize() int {
	if c.link.Datagrams != nil {
		return min(c.config.PacketSize, maxLayeredDatagram)
	}
	return min(c.config.PacketSize, SizeMTU1500)
}

// Version returns the protocol version that the connection speaks.
func (c *Conn) Version() int { return c.view.Version }

// RemoteAddr returns the peer's address, or nil if the transport has none.
func (c *Conn) RemoteAddr() net.Addr { return remoteAddr(c.link.Stream) }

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
	if err := c.out.flush(); err != nil || c.session == nil {
		return err
	}
	c.session.flushUnreliable()
	return c.err
}

func (c *Conn) startTimer() {
	if c.timing = true; c.timer == nil {
		c.timer = time.AfterFunc(c.config.MaxDelay, func() { _ = c.Flush() }) // an error stays in c.err
	} else {
		c.timer.Reset(c.config.MaxDelay)
	}
}
