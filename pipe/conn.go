package pipe

import (
	"cmp"
	"context"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/datagram"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/session"
)

// A Conn is a connection to one peer. A [Definition] sends on it, and
// [Mux.Serve] receives from it.
type Conn struct {
	// These fields do not change after the handshake.
	speaker //nolint:unused // protocol.SpeechOf reaches it through a promoted method.

	link      Link
	mode      Mode // of link.Stream
	config    Config
	admission admission
	view      *protocol.View
	ports     []atomic.Pointer[port] // by index, made at first use
	session   *sessionDriver         // nil unless both hellos offered a session
	totals    *totaller              // nil unless a server or a listener has the connection
	maxWeight int                    // the weight past which a packet is sent

	// Config.IdleTimeout holds if there is a session, and if there is none.
	timesOutSession, timesOutBare bool

	mu  sync.Mutex
	err error // why nothing more can be sent

	out       packer      // the reliable packet that is being gathered
	outSerial uint64      // tells that packet from the earlier ones
	weight    int         // the memory that the values in out take at the receiver, in bytes
	timer     *time.Timer // flushes after MaxDelay
	isTiming  bool        // The timer is running, or never will.
	queue     queue
	limits    *session.Limits
	stats     Stats
	reported  *counters   // what totals has been told, or nil
	tap       func(Event) // or nil
	ending    ending
	calls     outgoingCalls

	isServed     atomic.Bool
	stopsServing atomic.Bool     // No more handlers run.
	waitingSince frame.Moment    // when Serve began to wait for a peer with no session; zero if it is not waiting
	life         context.Context // ends once the transports are closed
	die          context.CancelFunc
	serviceLife  context.Context // ends once stopsServing is set
	endService   context.CancelFunc
}

type speaker = protocol.Speaker //nolint:unused // The alias keeps the embedded field unexported.

func newConn(link Link, view *protocol.View, config Config) *Conn {
	c := &Conn{
		link:      link,
		mode:      link.Stream.Mode(),
		config:    config,
		admission: config.admission(),
		ports:     make([]atomic.Pointer[port], len(view.Bindings)),
		maxWeight: math.MaxInt,
		outSerial: 1,
		isTiming:  config.MaxDelay < 0,
		limits:    config.newLimits(),
		ending:    ending{lingerLimit: config.Timeout},
	}
	c.speak(view)
	// A receiver of the first release refuses a packet whose values pass its memory limit.
	if limit := view.Limits.Memory; limit > 0 {
		c.maxWeight = limit / 2
	}
	c.life, c.die = context.WithCancel(context.Background())
	c.serviceLife, c.endService = context.WithCancel(context.Background())
	c.queue.write = c.write
	c.out = packer{max: config.PacketSize, send: c.sendPacket}
	if c.mode == Datagrams && !config.NoCheck {
		c.out.buf = slices.Clone(view.Stamp)
		c.out.prefix = len(view.Stamp)
	}
	return c
}

// speak settles the version of the connection.
func (c *Conn) speak(view *protocol.View) {
	c.view = view
	*protocol.SpeechOf(c) = protocol.Speech{View: view, IsServer: c.config.AsServer}
}

// Option returns the version, registry and limits of the connection, for a codec
// whose bytes travel inside its messages. Other options keep their effect,
// whether they come before it or after it.
func (c *Conn) Option() pk.Option {
	own := c.view.Scope.Settings
	return func(s *bind.Settings) {
		s.Registry = own.Registry
		s.Version = own.Version
		s.Inferred = own.Inferred
		s.Fallback = own.Fallback
		s.Strict = s.Strict || own.Strict
		s.Limits.Depth = cmp.Or(own.Limits.Depth, s.Limits.Depth)
		s.Limits.Memory = cmp.Or(own.Limits.Memory, s.Limits.Memory)
		s.Limits.MemoryPerByte = cmp.Or(own.Limits.MemoryPerByte, s.Limits.MemoryPerByte)
	}
}

// PacketSize returns Config.PacketSize, or less if the connection's datagrams are
// smaller. It falls while the path loses large datagrams.
func (c *Conn) PacketSize() int {
	size := min(c.config.PacketSize, datagram.MaxSealed)
	if c.link.Datagrams != nil {
		size = min(size, datagram.MaxLayered)
	}
	if c.session != nil {
		size = c.session.datagrams.cutToPath(size)
	}
	return size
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
	// This comes first, since it may start the timer.
	if s := c.session; s != nil && s.riders.waiting != nil && s.hasRide() {
		s.board()
	}
	if c.timer != nil && c.isTiming {
		c.timer.Stop()
		c.isTiming = false
	}
	if c.err != nil {
		return c.err
	}
	if err := c.out.flush(); err != nil {
		return err
	}
	if c.session != nil {
		c.session.flushUnreliable()
	}
	return c.err
}

// startTimer makes sure that a flush comes within Config.MaxDelay.
func (c *Conn) startTimer() {
	if c.isTiming {
		return
	}
	c.isTiming = true
	if c.timer == nil {
		c.timer = time.AfterFunc(c.config.MaxDelay, func() { _ = c.Flush() }) // An error stays in c.err.
	} else {
		c.timer.Reset(c.config.MaxDelay)
	}
}

// silenceSince returns how long no byte of the stream has arrived, counted from
// heard at the earliest.
func (c *Conn) silenceSince(heard time.Time) time.Duration {
	silence := time.Since(heard)
	// On a datagram socket, the bytes may be a stranger's.
	if stream, ok := c.link.Stream.(frame.Watched); ok && c.mode != Datagrams {
		silence = min(silence, time.Since(stream.LastRead()))
	}
	return silence
}

// bareSilence returns how long a peer with no session has been silent. Only Serve
// reads from such a peer, so it is 0 unless Serve is waiting.
func (c *Conn) bareSilence() time.Duration {
	since := c.waitingSince.Get()
	if since.IsZero() {
		return 0
	}
	return c.silenceSince(since)
}
