package congestion

import "math"

// This file holds a sender back before there is evidence enough for a limit.
//
// A limit comes from several acknowledgements, and so comes more than a round trip late.
// A sender that suddenly wants ten times the link's rate, as at a join, would by then have
// queued ten round trips of data. So only a window of bytes may be in flight at any pace.
// While the window is full, the sender keeps to the rate that the link has proved. While an
// acknowledgement is late, it keeps to less. Both end with the acknowledgement that is awaited.

const (
	// windowGain lets the rate double in each round trip.
	windowGain = 2

	// leastWindow is a little more than one full packet, so that a second may follow.
	leastWindow = 1200

	// leastWindowPerHertz gives a game with more ticks a larger first window, since such
	// a game needs a wider link anyway. A burst of calls is thus hardly held back at all.
	leastWindowPerHertz = 60

	// leastUntimedWindow is for a sender whose tick rate is not known.
	leastUntimedWindow = 8 * leastWindow

	// provenHalfLife is how fast a proven rate fades while the sender uses less.
	provenHalfLife = 2.0

	// lateShare is the part of the proven rate that is sent while an acknowledgement is
	// late. A link that has lost half of its rate then stops queueing.
	lateShare = 0.4

	// latenessSpan is roughly how long a false alarm is remembered.
	latenessSpan = 4.0
)

// A load is what was in flight once a packet had been sent. The link has carried all of
// the load by the time that the packet is acknowledged.
type load struct {
	bytes    float64
	sendSpan float64 // the time that it took to send the bytes
	from     float64 // when the link may have begun to deliver the bytes

	lostBefore float64 // the bytes that were known to be lost by then
}

// loadWith returns the load of a packet that is sent now.
func (c *Controller) loadWith(size float64) load {
	l := load{bytes: c.inFlight + size, from: c.now, lostBefore: c.path.totals.lost()}
	if c.flights.Len() > 0 {
		oldest := c.flights.At(0).sentAt
		l.sendSpan = c.now - oldest
		l.from = max(oldest, c.path.answeredAt)
	}
	return l
}

// sinceLastAnswer returns the time by which old evidence fades at an acknowledgement.
// A silence counts for little, since it says nothing new.
func (c *Controller) sinceLastAnswer() float64 { return min(c.now-c.path.answeredAt, longestTick) }

// prove notes the rate at which the link carried the load of an acknowledged packet.
func (c *Controller) prove(acknowledged *flight) {
	l := acknowledged.load
	deliverySpan := c.now - min(l.from, acknowledged.sentAt-c.interval)
	// The packets that were lost in an outage all settle at once, which proves no rate.
	span := max(deliverySpan, l.sendSpan)
	if span == 0 {
		return
	}
	faded := c.provenRate * math.Exp2(-c.sinceLastAnswer()/provenHalfLife)
	// Among a few packets, one that was lost would make the link seem far wider than it is.
	lost := c.path.totals.lost() - l.lostBefore
	carried := min(l.bytes, (l.bytes-lost)/(1-c.loss.average))
	c.provenRate = max(faded, carried/span)
}

func (c *Controller) isWindowFull() bool {
	if !c.expectsAnswers() || c.interval == 0 {
		return false
	}
	least := float64(leastUntimedWindow)
	if c.timed {
		least = max(leastWindow, leastWindowPerHertz/c.interval)
	}
	trip := c.path.base + c.path.jitter + c.interval
	return c.inFlight >= max(least, windowGain*c.provenRate*trip)
}

// onTime returns the extra delay that a packet may have with no queue ahead of it. On a
// narrow link, that includes the time that the packet itself takes.
func (c *Controller) onTime() float64 {
	if c.limit.rate == 0 {
		return c.noise()
	}
	return max(c.noise(), c.lastSize/c.limit.rate+c.interval/2)
}

// isLate reports whether the oldest packet is more overdue than packets are by chance.
// That is the first sign of a queue, long before round trips can show the queue.
func (c *Controller) isLate() bool {
	if !c.path.answered || c.overdue() <= max(c.onTime(), c.lateness+c.interval/2) {
		return false
	}
	// A sender with no clock may be given its acknowledgements only every few packets.
	// So it also needs a round trip that has grown.
	return c.timed || c.path.samples.Len() > 0 && c.path.newest().trip() > c.path.base+max(c.interval/2, c.path.jitter)
}

// noteLateness learns from a false alarm. If the acknowledged packet met no queue, the
// packets before it were overdue only because they or their acknowledgements were lost.
func (c *Controller) noteLateness(acknowledged *flight) {
	c.lateness -= c.lateness * c.sinceLastAnswer() / latenessSpan
	if c.now-acknowledged.sentAt-c.path.base <= c.onTime() {
		c.lateness = max(c.lateness, min(c.overdue(), c.patience()))
	}
}

// cautiousRate returns what the window and a late acknowledgement allow, or +Inf.
func (c *Controller) cautiousRate() float64 {
	switch {
	case c.isLate():
		return lateShare * c.provenRate
	case c.isWindowFull():
		return c.provenRate
	default:
		return math.Inf(1)
	}
}
