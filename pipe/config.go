package pipe

import (
	"cmp"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
)

// DefaultTimeout is the Timeout of a [Config] that sets none.
const DefaultTimeout = 5 * time.Second

// A Config tunes a connection, a server or a listener. A field left at zero gets its default.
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
	// writing, beside the longest packet, before the peer is cut off. It also
	// bounds what has arrived and waits for [Mux.Serve]. The default is 1 MiB.
	MaxQueue int

	// Timeout bounds the handshake, and the wait for the last packets on
	// closing. The default is [DefaultTimeout].
	Timeout time.Duration

	// NoCheck turns off the handshake of a stream, or the stamp that starts each
	// datagram. Both sides must agree on it, and each uses its newest version.
	NoCheck bool

	// MinVersion and MaxVersion narrow the protocol versions that are spoken.
	MinVersion, MaxVersion int

	// MaxPeers is how many peers a [Server] or a [Listener] serves at once. The default is 1,024.
	MaxPeers int

	// IdleTimeout is how long a peer may send nothing, pings included. The default
	// is 30 seconds, but a connection from [Open] has none unless this is set.
	//
	// A peer with no session cannot ping. Unless this is set, such a peer may stay
	// silent until a full [Server] needs its place.
	IdleTimeout time.Duration

	// PingInterval is the time between two pings of a session. It also sets how
	// soon blocked datagrams are noticed. The default is half a second, or a third
	// of IdleTimeout if that is less.
	PingInterval time.Duration

	// MaxHandshakes is how many handshakes a [Server] has under way at once. Past
	// that, the oldest is dropped. The default is 1,024.
	MaxHandshakes int

	// MaxMessageRate and MaxByteRate are how many messages and bytes each peer may
	// send in a second. The default is no limit.
	//
	// Reliable and unreliable traffic each have this allowance. Unreliable traffic
	// past it is dropped, and counted in Stats.Limited. Reliable traffic past it
	// closes the connection with [ErrRateLimit], and the peer is told why.
	MaxMessageRate, MaxByteRate int

	// RateBurst is how much of those allowances a peer may save up and spend at
	// once. It must cover the longest message, and all that an honest peer sends
	// during an outage. The default is the allowance of 2 seconds.
	RateBurst time.Duration

	// MaxCalls is how many of this side's calls may wait for their replies, and how
	// many [OnSlowCall] handlers may run for the peer. The default is 64.
	MaxCalls int

	// CallTimeout bounds a call whose context has no deadline. The default is 30 seconds.
	CallTimeout time.Duration

	// AsServer makes [Open] and [Connect] take the server's side of pipes that have
	// a direction. A [Server] and a [Listener] always take that side.
	AsServer bool

	// Tap, if not nil, sees the packets of each connection, from its first packet on.
	Tap Tap
}

func (c Config) withDefaults(mode Mode) Config {
	c.PacketSize = positiveOr(c.PacketSize, DefaultSize)
	usualMaxPacket := [...]int{Frames: 1 << 20, Bytes: 64 << 10, Datagrams: max(c.PacketSize, SizeMTU1500)}
	c.MaxPacket = min(positiveOr(c.MaxPacket, usualMaxPacket[mode]), frame.MaxSize)
	c.PacketSize = min(c.PacketSize, c.MaxPacket)
	c.MaxDelay = cmp.Or(c.MaxDelay, 20*time.Millisecond)
	c.MaxQueue = positiveOr(c.MaxQueue, 1<<20)
	c.Timeout = positiveOr(c.Timeout, DefaultTimeout)
	c.NoCheck = c.NoCheck || mode == Bytes
	c.MinVersion = max(c.MinVersion, 0)
	c.MaxPeers = positiveOr(c.MaxPeers, 1024)
	c.IdleTimeout = positiveOr(c.IdleTimeout, 30*time.Second)
	c.PingInterval = positiveOr(c.PingInterval, min(time.Second/2, c.IdleTimeout/3))
	c.MaxHandshakes = positiveOr(c.MaxHandshakes, 1024)
	c.RateBurst = positiveOr(c.RateBurst, 2*time.Second)
	c.MaxCalls = positiveOr(c.MaxCalls, 64)
	c.CallTimeout = positiveOr(c.CallTimeout, 30*time.Second)
	return c
}

// admission returns what a peer's messages must meet. c has its defaults.
func (c Config) admission() admission {
	if c.AsServer {
		return admission{sender: desc.Client, maxMessage: c.MaxPacket}
	}
	return admission{sender: desc.Server, maxMessage: c.MaxPacket}
}

func (c Config) newLimits() *session.Limits {
	return session.NewLimits(c.MaxMessageRate, c.MaxByteRate, c.RateBurst)
}

func positiveOr[T int | time.Duration](v, otherwise T) T {
	if v > 0 {
		return v
	}
	return otherwise
}
