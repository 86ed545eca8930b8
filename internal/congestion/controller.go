// Package congestion decides how much a sender of states may send, from its
// acknowledgements alone. Worlds and snapshots share it. It reads no clock.
//
// A sender at most doubles its rate in each round trip, and slows down while an
// acknowledgement is late. Beyond that, a link has no limit until it shows that it is
// full, in one of three ways:
//
//   - Delay: round trips stay above the shortest, so a queue has formed. The sender
//     lets the queue drain, and goes on a little below the rate that was delivered.
//   - Loss: clearly more packets are lost than the link usually loses. The limit
//     becomes the rate that was delivered.
//   - Silence: nothing is acknowledged. The sender slows to a trickle, and returns to
//     its former rate once the link answers.
//
// A longer route looks like a queue, and a noisy radio looks like overflow. So each
// cut is a trial: if sending less has not helped, the delay or the loss is accepted
// as the link's own, and the cut is undone. While a limit holds the sender back and
// the link copes, the limit grows, in ever larger steps.
//
// Times are in seconds, sizes in bytes and rates in bytes a second.
package congestion

import (
	"cmp"
	"math"
	"time"

	"github.com/pkwire/pk/internal/ring"
)

const (
	// MaxFlights is how many packets may be unacknowledged before the oldest is
	// given up. It is eight seconds at 128 ticks.
	MaxFlights = 1024

	// Unlimited is the allowance on a link that has no limit.
	Unlimited = math.MaxInt32

	// overhead is what each packet is taken to cost beside its data: the headers of
	// IPv4, UDP, the connection and the packet itself.
	overhead = 56

	// nominalTick is the time between two packets of a sender that is never told the
	// time. Real ticks are from half as long again to a sixth of this, which changes
	// how fast the controller reacts, but not what it does.
	nominalTick = 0.065

	// longestTick is the most that one tick counts for, so that the link is not
	// blamed for a pause of the sender's own.
	longestTick = 0.5

	// leastData is what each packet may carry on average if packets cannot be skipped.
	leastData = 8

	// leastRate is two small packets a second.
	leastRate = 4 * overhead

	// longestPause is the most time between two packets during a silence, so that
	// its end is noticed.
	longestPause = 1.0

	// usualGap is the most time between two packets while the link answers. It is just
	// under two ticks of the slowest game. A packet that takes long to cross the link is
	// followed by gapPerTransit times that long, so that a queue still drains.
	usualGap      = 0.19
	gapPerTransit = 1.3

	// maxPacketsPerTrip keeps an acknowledged baseline within the 63 packets that a
	// receiver remembers, with some to spare for jitter and lost acknowledgements.
	maxPacketsPerTrip = 52

	// longTrip is the round trip from which maxPacketsPerTrip is enforced.
	longTrip = 0.25
)

// A Controller paces one sender. The zero Controller is ready to use.
//
// In each tick the sender may call Skip, and unless that returns true, it calls
// Allowance and then Sent. Without Skip, each packet counts as one nominalTick.
type Controller struct {
	timed    bool      // Skip has been called
	lastTick time.Time // as given to Skip
	now      float64
	interval float64 // between ticks, smoothed

	flights   ring.Queue[flight] // oldest first
	inFlight  float64            // bytes
	lastSent  float64            // when the last packet was
	hasShrunk bool               // the last packet was held back by its allowance
	lastSize  float64            // of the last packet
	nextDue   float64            // when the next packet may be, on a long round trip

	// credit is a token bucket. A packet may be sent while it is not negative, and
	// may overdraw it.
	credit float64

	provenRate float64 // the best at which the link has lately carried packets
	lateness   float64 // how overdue acknowledgements have lately been with no queue

	path  path
	loss  loss
	limit limit
	stats Stats
}

// A flight is a packet whose fate is not known yet.
type flight struct {
	sentAt float64
	gap    float64 // since the packet before
	size   float64 // with overhead
	load   load

	// keptRate says that the sender was not making a queue drain.
	keptRate bool
}

// Stats describe what a controller has seen and done.
type Stats struct {
	Packets, Lost, Skipped uint64
	Unacknowledged         int // packets
	Limit                  int // bytes a tick, or 0 for none
}

// Stats returns the counters as they stand.
func (c *Controller) Stats() Stats {
	stats := c.stats
	stats.Unacknowledged = c.flights.Len()
	if rate := c.rate(); !math.IsInf(rate, 1) {
		stats.Limit = int(min(math.Ceil(rate*c.interval), Unlimited))
	}
	return stats
}

// Skip starts a tick, and reports whether the tick should have no packet.
func (c *Controller) Skip(now time.Time) bool {
	elapsed := 0.0
	if c.timed {
		elapsed = min(max(now.Sub(c.lastTick).Seconds(), 0), longestTick)
	}
	c.timed = true
	c.lastTick = now
	c.advance(elapsed)

	switch {
	case c.now-c.lastSent >= c.longestGap():
		c.credit = max(c.credit, 0)
		return false
	case c.credit < 0:
		c.noteHeldBack()
	case c.now >= c.nextDue:
		return false
	}
	c.stats.Skipped++
	return true
}

// longestGap returns the pause after which a packet is sent whatever the credit. A pause
// leaves the receiver behind just as a queue does, so a queue is not drained at any price.
func (c *Controller) longestGap() float64 {
	if c.IsSilent() {
		return longestPause
	}
	linkRate := cmp.Or(c.limit.rate, lateShare*c.provenRate)
	// Packets that shrink to their allowance are frequent enough as it is.
	if linkRate == 0 || c.hasShrunk {
		return math.Inf(1)
	}
	return max(usualGap, gapPerTransit*c.lastSize/linkRate)
}

// Allowance returns how many bytes of data the next packet should have. If it is
// above zero, the packet may have more, should its most urgent part be larger.
func (c *Controller) Allowance() int {
	if !c.timed {
		c.advance(nominalTick)
	}
	rate := c.rate()
	switch {
	case math.IsInf(rate, 1):
		return Unlimited
	case c.credit < 0:
		return 0
	}
	size := c.credit
	if c.timed {
		// Fewer and fuller packets waste less of a narrow link on headers, so a packet
		// may borrow a twentieth of a second, or what makes it worth its headers.
		size = max(size, min(rate/20, 8*overhead), 2*overhead)
	}
	return int(min(max(size-overhead, 1), Unlimited))
}

// Sent notes a packet with size bytes of data. heldBack says that it would have had
// more, but for the allowance.
func (c *Controller) Sent(size int, heldBack bool) {
	if c.flights.Len() == MaxFlights {
		c.inFlight -= c.flights.Pop().size
	}
	f := flight{sentAt: c.now, gap: c.now - c.lastSent, size: float64(size + overhead)}
	f.keptRate = c.limit.phase == steady && c.overdue() <= c.patience()
	f.load = c.loadWith(f.size)
	if !math.IsInf(c.rate(), 1) {
		c.credit -= f.size
	}
	c.flights.Push(f)
	c.inFlight += f.size
	c.limit.round.sent += f.size
	c.lastSent = c.now
	c.lastSize = f.size
	c.hasShrunk = heldBack
	c.stats.Packets++

	if heldBack {
		c.noteHeldBack()
	}
	if c.path.base >= longTrip {
		trip := c.path.base + c.path.jitter + 2*c.interval
		c.nextDue = max(c.nextDue, c.now-c.interval) + trip/maxPacketsPerTrip
	}
}

// Acknowledge notes that a packet has arrived, after which newer others were sent.
// Bit i of missed is set if the packet i+1 places before it did not arrive. Packets
// before those 63 count as lost. A repeated or overtaken acknowledgement is ignored.
func (c *Controller) Acknowledge(newer int, missed uint64) {
	count := c.flights.Len() - newer
	if count <= 0 {
		return
	}
	// A link that crawls through its backlog is slow, and not silent again and again.
	isBacklog := c.limit.cut.afterSilence && c.flights.At(count-1).sentAt < c.limit.cut.at
	if silence, patience := c.silence(), c.patience(); silence > patience && !isBacklog {
		c.path.samples.Clear() // a rate that is measured across the silence would be far too low
		// Before the first answer there is no usual rate to return to.
		if silence > 2*patience && c.path.answered {
			c.resume()
		}
	}
	c.noteLateness(c.flights.At(count - 1))
	var f flight
	for before := count - 1; before >= 0; before-- {
		f = c.flights.Pop()
		c.inFlight -= f.size
		lost := before > 63 || before > 0 && missed>>(before-1)&1 != 0
		if lost {
			c.stats.Lost++
		}
		c.path.settle(f, lost)
		c.loss.settle(f, lost)
	}
	c.prove(&f)
	c.path.sample(c.now, f, 3*c.tolerance())
	c.limit.round.add(f.sentAt, c.now-f.sentAt)
}

// Forget drops the packets on their way, for a sender that starts its numbers anew.
func (c *Controller) Forget() {
	c.flights.Clear()
	c.inFlight = 0
}

// advance moves the clock, acts on the acknowledgements of the last tick, and adds credit.
func (c *Controller) advance(elapsed float64) {
	c.now += elapsed
	if c.interval == 0 {
		c.interval = elapsed
	}
	c.interval += (elapsed - c.interval) / 8
	c.path.tick(c.now, c.interval)
	c.adjust()

	rate := c.rate()
	if math.IsInf(rate, 1) {
		c.credit = 0
		return
	}
	burst := rate * max(2*c.interval, 0.1)
	c.credit = min(c.credit+rate*elapsed, burst)
	if c.isLate() {
		c.credit = min(c.credit, rate*elapsed) // Savings would go straight into the queue.
	}
}

// rate returns what may be sent now, which is +Inf if there is no limit.
func (c *Controller) rate() float64 {
	rate := min(c.limit.current(), c.cautiousRate())
	if overdue, patience := c.overdue(), c.patience(); overdue > patience {
		// The rate starts from the usual, and halves each time patience runs out again.
		halvings := overdue/patience - 1
		rate = min(rate, c.usualRate()*math.Exp2(-halvings))
	}
	switch {
	case !c.timed:
		return max(rate, (overhead+leastData)/nominalTick)
	case c.limit.phase == draining:
		return max(rate, leastRate/2)
	default:
		return max(rate, leastRate)
	}
}

// usualRate returns what the sender sent while the link last answered.
func (c *Controller) usualRate() float64 {
	if c.path.usualTime > 0 {
		return c.path.usualBytes / c.path.usualTime
	}
	return c.inFlight / max(c.now-c.flights.At(0).sentAt, nominalTick)
}
