package congestion

import "github.com/pkwire/pk/internal/ring"

const (
	// smoothing is roughly how many round trips are averaged.
	smoothing = 8

	// minSamples is how many samples it takes to measure a rate.
	minSamples = 3

	// usualSpan is roughly the time over which the usual rate is averaged.
	usualSpan = 2.0
)

// A path is what acknowledgements have shown of a link.
type path struct {
	answered   bool
	answeredAt float64

	// base is the round trip with no queue. It is the lowest that the smoothed round trip
	// has been, so that one lucky packet does not make all the others seem late.
	base                    float64
	smoothed, smoothedCount float64

	// jitter is how far round trips have lately fallen by themselves. A queue only
	// lengthens round trips while the sender keeps its rate, so falls measure jitter alone.
	jitter float64
	peak   float64 // the round trip from which they are falling

	totals  totals
	samples ring.Queue[sample] // the recent ones, oldest first, and one for each tick at most
	isFresh bool               // the newest sample came after the last tick

	// The sender's usual rate is usualBytes over usualTime. Both fade as time passes.
	usualBytes, usualTime float64
	usualFrom             float64 // packets that were sent before this time are not usual
}

// A sample is an acknowledgement. It has the time of the tick before it, since the
// clock stands still between ticks.
type sample struct {
	at     float64
	flight flight
	totals totals
}

// totals are the bytes whose fate has ever become known, and the bytes that have ever arrived.
type totals struct{ settled, delivered float64 }

func (t totals) lost() float64 { return t.settled - t.delivered }

func (s *sample) trip() float64 { return s.at - s.flight.sentAt }

func (p *path) newest() *sample { return p.samples.At(p.samples.Len() - 1) }

// settle notes the fate of a packet.
func (p *path) settle(f flight, lost bool) {
	p.totals.settled += f.size
	if !lost {
		p.totals.delivered += f.size
	}
	if f.sentAt > p.usualFrom {
		gap := min(f.gap, usualSpan)
		kept := 1 - gap/usualSpan
		p.usualBytes = p.usualBytes*kept + f.size
		p.usualTime = p.usualTime*kept + gap
	}
}

// sample notes the acknowledgement of f, and keeps the samples of the last span seconds.
func (p *path) sample(now float64, f flight, span float64) {
	s := sample{at: now, flight: f, totals: p.totals}
	if !p.answered {
		p.base = s.trip() // until the next tick
	}
	p.answered = true
	p.answeredAt = now
	p.isFresh = true

	if p.samples.Len() > 0 && f.keptRate {
		p.measureJitter(&s)
	} else {
		p.peak = s.trip()
	}
	if p.samples.Len() > 0 && p.newest().at == now {
		*p.newest() = s
		return
	}
	p.samples.Push(s)
	for p.samples.Len() > minSamples+1 && now-p.samples.At(1).at >= span {
		p.samples.Pop()
	}
}

func (p *path) measureJitter(s *sample) {
	// A fall that is slower than this is a queue that drains because the link has some room.
	const slowFall = 0.25
	gap := s.flight.sentAt - p.newest().flight.sentAt
	p.peak = max(s.trip(), p.peak-slowFall*gap)
	if fall := p.peak - s.trip(); fall > p.jitter {
		p.jitter += (fall - p.jitter) / 2
	} else {
		p.jitter -= p.jitter / 256
	}
}

// tick updates the base. That waits for the tick after a sample, since the sample's own
// time is far too early if the sender has stalled in between.
func (p *path) tick(now, interval float64) {
	if !p.isFresh {
		return
	}
	p.isFresh = false
	s := p.newest()
	trip := max(now-interval-s.flight.sentAt, s.trip())
	p.smoothedCount = min(p.smoothedCount+1, smoothing)
	p.smoothed += (trip - p.smoothed) / p.smoothedCount
	if p.smoothedCount == 1 || p.smoothed < p.base {
		p.base = p.smoothed
	}
}

// rebase accepts a longer round trip as the link's own.
func (p *path) rebase(trip float64) {
	p.base = trip
	p.smoothed = trip
}

// queueDelay returns how much longer than the base all the latest round trips are.
func (p *path) queueDelay() float64 {
	count := p.samples.Len()
	if count < minSamples {
		return 0
	}
	newest := p.newest()
	trip := min(newest.trip(), p.samples.At(count-2).trip())
	for i := count - 3; i >= 0 && newest.at-p.samples.At(i).at <= p.jitter; i-- {
		trip = min(trip, p.samples.At(i).trip())
	}
	return trip - p.base
}

// rates returns how fast the fates of bytes have lately become known, and how fast bytes
// have arrived. It needs minSamples samples.
func (p *path) rates() (settled, delivered float64) {
	first, last := p.samples.At(0), p.newest()
	// Acknowledgements that come in a bunch must not make the link seem faster than the sender.
	span := max(last.at-first.at, last.flight.sentAt-first.flight.sentAt)
	return (last.totals.settled - first.totals.settled) / span, (last.totals.delivered - first.totals.delivered) / span
}
