package datagram

import "time"

// A Path is what a sender knows of whether its datagrams get through. Its
// evidence is the count of accepted datagrams that each pong carries.
//
// Pings go by the stream, which may be far behind the datagrams, or a little
// ahead of them. A count can therefore include datagrams that were sent after its
// ping, and can lack those that were sent just before it.
type Path struct {
	// grace is how long a datagram may take beyond the time that a ping takes.
	grace time.Duration

	sent, sentLarge uint64
	sentAtTick      uint64
	arrived         uint64 // the greatest count that the peer has given
	isUsable        bool

	// Datagrams that were sent after the count last rose cannot be in that count.
	sentSinceRise int
	enoughSentAt  time.Time // when sentSinceRise reached missesAllowed+1

	// These are as of the last periodic ping that was answered.
	lastMark               Mark
	lastArrived, lost      uint64
	recentSent, recentLost float64

	sizes sizeSearch
}

// A Mark is the state of a Path when a ping is sent.
type Mark struct {
	At              time.Time
	sent, sentLarge uint64
}

const (
	// missesAllowed is how many datagrams in a row may be lost by chance.
	missesAllowed = 2

	// lossMemory is the share of the past that each periodic ping leaves in Loss.
	lossMemory = 0.9
)

// NewPath returns a path for datagrams of up to maxSize bytes, with a periodic
// ping at each interval. Every size here is that of a whole datagram, with its seal.
func NewPath(maxSize int, interval time.Duration) Path {
	return Path{grace: interval / 4, sizes: sizeSearch{max: maxSize, limit: maxSize}}
}

// IsUsable reports whether the peer has been getting datagrams.
func (p *Path) IsUsable() bool { return p.isUsable }

// Size returns the longest datagram that is believed to get through.
func (p *Path) Size() int { return p.sizes.limit }

// Loss returns the share of recent datagrams that did not arrive.
func (p *Path) Loss() float64 {
	if p.recentSent == 0 {
		return 0
	}
	return min(p.recentLost/p.recentSent, 1)
}

// Sent notes a datagram.
func (p *Path) Sent(now time.Time, kind Kind, size int) {
	p.sent++
	p.sentSinceRise = min(p.sentSinceRise+1, missesAllowed+2)
	if p.sentSinceRise == missesAllowed+1 {
		p.enoughSentAt = now
	}
	if kind != Packet {
		return
	}
	p.sizes.longest = max(p.sizes.longest, size)
	if size > safeSize {
		p.sentLarge++
	}
}

// IsQuiet reports whether nothing has been sent since the last EndTick. A probe
// is then due, so that the next pong has something to count.
func (p *Path) IsQuiet() bool { return p.sent == p.sentAtTick }

// EndTick is called at each periodic ping, after any probe.
func (p *Path) EndTick() { p.sentAtTick = p.sent }

// Mark returns what to remember with a ping that is sent now.
func (p *Path) Mark(now time.Time) Mark { return Mark{now, p.sent, p.sentLarge} }

// Count takes the peer's count of the datagrams that it has accepted.
func (p *Path) Count(arrived uint64) {
	if arrived > p.arrived {
		p.arrived = arrived
		p.isUsable = true
		p.sentSinceRise = 0
	}
}

// Report takes the count of the pong that answers a periodic ping. It returns the
// sizes of the probes to send now.
func (p *Path) Report(now time.Time, ping Mark, arrived uint64) (probes []int) {
	wasUsable := p.isUsable
	p.Count(arrived)
	isOverdue := p.sentSinceRise > missesAllowed && ping.At.Sub(p.enoughSentAt) >= p.grace
	if isOverdue {
		p.isUsable = false
	}

	// A late ping understates the loss, so only a new high is news.
	lost := max(p.lost, ping.sent-min(ping.sent, p.arrived))
	span := interval{
		lost:       lost - p.lost,
		sentLarge:  ping.sentLarge - p.lastMark.sentLarge,
		hasArrival: p.arrived > p.lastArrived,
		wentDark:   wasUsable && !p.isUsable,
	}
	p.recentSent = lossMemory*p.recentSent + float64(ping.sent-p.lastMark.sent)
	p.recentLost = lossMemory*p.recentLost + float64(span.lost)
	p.lost = lost
	p.lastMark = ping
	p.lastArrived = p.arrived

	if !p.sizes.peerAnswers {
		p.sizes.infer(span)
		return nil
	}
	if ping.At.Sub(p.sizes.probedAt) < p.grace {
		return nil // The answers to the last probes may still come.
	}
	return p.sizes.step(now, span)
}

// Probed takes the peer's word that a probe of size bytes has arrived.
func (p *Path) Probed(size int) { p.sizes.answer(size) }

// An interval is what happened between two periodic pings.
type interval struct {
	lost, sentLarge uint64
	hasArrival      bool
	wentDark        bool // The path was given up at its end.
}
