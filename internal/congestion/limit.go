package congestion

import "math"

// A phase is what a limit is waiting for.
type phase uint8

const (
	steady       phase = iota // a sign that the link is full, or that it has room
	draining                  // the queue to empty
	judgingDelay              // the round trips of packets that were sent after the drain
	judgingLoss               // the fates of packets that were sent after the cut
)

const (
	drainShare  = 0.25 // of the limit, which is sent while a queue drains
	cruiseShare = 0.9  // of the delivered rate, which becomes the limit

	// roundSpan is the sending time that is watched before the limit changes again.
	roundSpan = 0.15

	// forgetAfter is how long a limit is kept that holds nothing back.
	forgetAfter = 10.0
)

// growth is the factors by which a limit grows in successive rounds. The first are
// small, since the link was full just above. After those, the link must have changed.
var growth = [...]float64{1.08, 1.08, 1.12, 1.2, 1.35, 1.6, 2}

// stepAfterSilence is where growth starts for a link that was never seen to be full.
const stepAfterSilence = 3

// A limit is the rate that a sender keeps to, and the evidence for changing it.
type limit struct {
	rate       float64 // or 0 for none
	phase      phase
	step       int     // in growth
	heldBackAt float64 // when the sender last wanted more
	round      round   // since the phase or the rate last changed

	lastTrip float64 // the mean of the round before

	cut cut
}

// A cut is the last lowering of a limit, with what is needed to judge it and undo it.
type cut struct {
	at           float64
	afterSilence bool

	formerRate float64
	formerStep int

	worstTrip float64 // of the packets that were sent before it
	lossShare float64 // that caused it
	trialUpTo float64 // the limit up to which a cut for loss is on trial, or 0
}

// A round is the acknowledgements of the packets that were sent from some time on.
type round struct {
	from, until    float64 // the times of sending that it covers
	trips, tripSum float64
	firstTrip      float64
	sent           float64 // bytes, acknowledged or not
}

func (r *round) isComplete() bool { return r.trips >= 2 && r.until-r.from >= roundSpan }

func (r *round) meanTrip() float64 { return r.tripSum / r.trips }

func (r *round) add(sentAt, trip float64) {
	if sentAt < r.from {
		return
	}
	if r.trips == 0 {
		r.firstTrip = trip
	}
	r.until = sentAt
	r.trips++
	r.tripSum += trip
}

// current returns the rate of the present phase, which is +Inf if there is no limit.
func (l *limit) current() float64 {
	switch {
	case l.rate == 0:
		return math.Inf(1)
	case l.phase == draining:
		return l.rate * drainShare
	default:
		return l.rate
	}
}

// noteHeldBack notes that the sender wanted more. That is no reason to raise a limit which
// is above the cautious rate, or a limit would grow without end on a jittery link.
func (c *Controller) noteHeldBack() {
	if c.limit.current() <= max(c.cautiousRate(), windowGain*c.provenRate) {
		c.limit.heldBackAt = c.now
	}
}

// enter starts a phase, in which only packets from now on count.
func (c *Controller) enter(p phase) {
	c.limit.phase = p
	c.limit.round = round{from: c.now}
	c.limit.heldBackAt = max(c.limit.heldBackAt, c.now-roundSpan)
	c.loss.restart(c.now)
}

// lower makes a cut to the given rate.
func (c *Controller) lower(rate float64, next phase) {
	l := &c.limit
	l.cut = cut{at: c.now, formerRate: l.rate, formerStep: l.step}
	if l.rate > 0 {
		rate = min(rate, cruiseShare*l.rate)
	}
	l.rate = max(rate, leastRate)
	l.step = 0
	c.enter(next)
}

// undoCut returns to the rate before a cut that has not helped.
func (c *Controller) undoCut() {
	l := &c.limit
	l.rate = l.cut.formerRate
	l.step = l.cut.formerStep
	l.cut.trialUpTo = 0
	c.enter(steady)
}

// adjust changes the limit, if the acknowledgements so far give a reason to.
func (c *Controller) adjust() {
	l := &c.limit
	switch l.phase {
	case steady:
		c.watch()
	case draining:
		c.drain()
	case judgingDelay:
		c.refineCut()
		if l.round.isComplete() {
			c.judgeDelay()
		}
	case judgingLoss:
		if c.hasQueue() && l.round.trips > 0 {
			c.cutForDelay()
		} else if c.loss.isTrialOver() {
			c.judgeLoss()
		}
	}
}

// watch looks for a sign that the link is full, and failing that for room to grow.
func (c *Controller) watch() {
	l := &c.limit
	switch {
	case c.hasQueue():
		c.cutForDelay()
	case c.wasTrialLucky():
		c.judgeLoss()
	case c.loss.isExcessive():
		c.cutForLoss(c.loss.run)
	case l.rate == 0:
	case c.now-l.heldBackAt > forgetAfter:
		l.rate = 0
	case l.round.isComplete():
		c.grow()
	}
}

func (c *Controller) grow() {
	l := &c.limit
	wantsMore := l.heldBackAt >= l.round.from
	trip, tolerance := l.round.meanTrip(), c.tolerance()
	queueIsForming := c.path.queueDelay() > tolerance/4 && trip > l.lastTrip+tolerance/8
	l.lastTrip = trip
	switch {
	case !wantsMore:
	case queueIsForming || c.loss.excess() > c.loss.chance()/4:
		l.rate *= growth[0]
	default:
		l.rate *= growth[l.step]
		l.step = min(l.step+1, len(growth)-1)
	}
	l.round = round{from: c.now}
}
