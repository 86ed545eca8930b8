package pipe

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/udp"
)

// This file is how a Listener tells a plain UDP client that it has been closed.

// goodbyeOf returns the goodbye of a version: a varint that is not in its
// shortest form, and so starts no stamp, and then the hash of the stamp.
func goodbyeOf(view *protocol.View) []byte { return append([]byte{0x80, 0}, view.Hash()...) }

func isGoodbye(datagram []byte, view *protocol.View) bool {
	return len(datagram) > 2 && datagram[0] == 0x80 && datagram[1] == 0 && bytes.Equal(datagram[2:], view.Hash())
}

// A dismissal keeps a closed peer's next datagrams from making it a peer again.
type dismissal struct {
	goodbye []byte
	until   time.Time
}

// dismiss says goodbye to p, and remembers to say it again. l.mu is held.
func (l *Listener) dismiss(p *peer) {
	if len(l.dismissed) >= l.config.MaxPeers {
		now := time.Now()
		for addr, d := range l.dismissed {
			if now.After(d.until) || len(l.dismissed) > 3*l.config.MaxPeers/4 {
				delete(l.dismissed, addr)
			}
		}
	}
	d := dismissal{goodbyeOf(p.conn.view), time.Now().Add(l.config.IdleTimeout)}
	l.dismissed[p.route.To] = d
	_ = p.route.Send(l.socket, d.goodbye) // if it is lost, the client's next datagram brings another
}

// turnAway reports whether the sender of a has been dismissed, and tells it so
// in no more bytes than it sent.
func (l *Listener) turnAway(a udp.Arrival) bool {
	l.mu.Lock()
	d, found := l.dismissed[a.From]
	l.mu.Unlock()
	if found = found && time.Now().Before(d.until); found && len(a.Data) >= len(d.goodbye) {
		_ = a.Route().Send(l.socket, d.goodbye) // likewise
	}
	return found
}

type dismissals = map[netip.AddrPort]dismissal
