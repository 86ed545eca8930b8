package pipe

import (
	"cmp"
	"time"

	"github.com/pkwire/pk/internal/frame"
)

// A Config tunes a connection or a listener. A field left at zero gets its default.
type Config struct {
	// PacketSize is the most that is gathered into one packet, and the most that
	// a datagram may hold. The default is [DefaultSize].
	PacketSize int

	// MaxDelay is the longest that a message waits for [Conn.Flush]. The default
	// is 20 ms. If it is negative, a message waits until its packet is full or
	// flushed.
	MaxDelay time.Duration

	// MaxPacket is the longest packet that is accepted, and the longest message
	// that is sent on a stream. The default is 1 MiB for [Frames], 64 KiB for
	// [Bytes], and for [Datagrams] 1,472 bytes or PacketSize, whichever is more.
	MaxPacket int

	// MaxQueue is how many bytes may wait behind those that the transport is
	// writing, before the peer is cut off. On a [Listener] it also bounds each
	// peer's datagrams that wait for [Mux.Serve]. The default is 1 MiB.
	MaxQueue int

	// Timeout bounds the handshake, and the wait for the last packets on
	// closing. The default is 5 seconds.
	Timeout time.Duration

	// NoCheck turns off the handshake of a stream, or the check that starts each
	// datagram. Both sides must agree on it, and each uses its newest version.
	NoCheck bool

	// MinVersion and MaxVersion narrow the protocol versions that are spoken.
	MinVersion, MaxVersion int

	// MaxPeers is how many peers a [Listener] serves at once. The default is 1,024.
	MaxPeers int

	// IdleTimeout is how long a [Listener] keeps a peer that sends nothing. The
	// default is 30 seconds.
	IdleTimeout time.Duration
}

func (c Config) withDefaults(mode Mode) Config {
	c.PacketSize = positiveOr(c.PacketSize, DefaultSize)
	usual := [...]int{Frames: 1 << 20, Bytes: 64 << 10, Datagrams: max(c.PacketSize, SizeMTU1500)}
	c.MaxPacket = min(positiveOr(c.MaxPacket, usual[mode]), frame.MaxSize)
	c.PacketSize = min(c.PacketSize, c.MaxPacket)
	c.MaxDelay = cmp.Or(c.MaxDelay, 20*time.Millisecond)
	c.MaxQueue = positiveOr(c.MaxQueue, 1<<20)
	c.Timeout = positiveOr(c.Timeout, 5*time.Second)
	c.NoCheck = c.NoCheck || mode == Bytes
	c.MinVersion = max(c.MinVersion, 0)
	c.MaxPeers = positiveOr(c.MaxPeers, 1024)
	c.IdleTimeout = positiveOr(c.IdleTimeout, 30*time.Second)
	return c
}

func positiveOr[T int | time.Duration](v, otherwise T) T {
	if v > 0 {
		return v
	}
	return otherwise
}
