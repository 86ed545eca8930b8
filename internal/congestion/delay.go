package congestion

// This file answers a queue, and a silence, which may leave a queue behind.

// leastTolerance is the extra delay that is never taken for a queue.
const leastTolerance = 0.1

// noise returns how much round trips vary for no reason. A long route varies more
// than a short route.
func (c *Controller) noise() float64 {
	return max(leastTolerance, 1.25*c.interval, c.path.jitter, c.path.base/4)
}

// tolerance returns the extra delay that does not prove a queue.
func (c *Controller) tolerance() float64 {
	tolerance := c.noise()
	if c.limit.rate > 0 && c.path.samples.Len() > 0 {
		// On a very narrow link, one packet takes this long all by itself.
		tolerance = max(tolerance, c.path.newest().flight.size/c.limit.rate)
	}
	return tolerance
}

func (c *Controller) hasQueue() bool { return c.path.queueDelay() > c.tolerance() }

// cruiseRate returns the limit for a link that is delivering all that it can.
func (c *Controller) cruiseRate() float64 {
	rate, delivered := c.path.rates()
	// One chance loss among so few packets would make the link seem far too narrow. So
	// lost packets are left out only when the link seems to overflow.
	if c.loss.isSuspicious() {
		rate = min(rate, delivered/(1-c.loss.usual()))
	}
	return max(cruiseShare*rate, leastRate)
}

func (c *Controller) cutForDelay() {
	c.lower(c.cruiseRate(), draining)
	c.limit.cut.worstTrip = c.path.base + c.path.queueDelay()
}

// refineCut measures the link again while it works through the packets from before the
// cut. It is then certainly busy, whereas the first measure may cover a time when it was not.
func (c *Controller) refineCut() {
	l := &c.limit
	if !c.hasQueue() || c.path.newest().flight.sentAt >= l.cut.at {
		return
	}
	l.cut.worstTrip = max(l.cut.worstTrip, c.path.base+c.path.queueDelay(), c.path.newest().trip()-c.path.jitter)
	l.rate = c.cruiseRate()
	if l.cut.formerRate > 0 {
		l.rate = min(l.rate, l.cut.formerRate)
	}
}

func (c *Controller) drain() {
	l := &c.limit
	// If the delay has passed for packets from before the cut, it was only jitter.
	isFalseAlarm := !l.cut.afterSilence && c.path.samples.Len() >= minSamples && c.path.newest().flight.keptRate && c.path.queueDelay() <= c.tolerance()/2
	if isFalseAlarm {
		c.undoCut()
		return
	}
	c.refineCut()
	fitsTheLink := c.flights.Len() <= 1 || c.inFlight <= l.rate*(c.path.base+c.interval)
	backlogIsGone := l.round.trips > 0
	if fitsTheLink || backlogIsGone && (!c.hasQueue() || c.drainMustShow()) {
		c.enter(judgingDelay)
	}
}

// drainMustShow reports whether so much has been held back that a real queue would be
// clearly shorter. A sender that cannot skip packets may never get there, and gives up.
func (c *Controller) drainMustShow() bool {
	l := &c.limit
	elapsed := c.now - l.round.from
	idleTime := elapsed - l.round.sent/l.rate
	return idleTime >= 2*c.noise() || elapsed >= 20*c.noise()
}

// judgeDelay compares the round trips after a drain with the base, and with the worst before.
func (c *Controller) judgeDelay() {
	l := &c.limit
	trip, tolerance := l.round.meanTrip(), c.tolerance()
	clearChange := max(c.noise(), (l.cut.worstTrip-c.path.base)/8)
	hasHelped := trip <= l.cut.worstTrip-clearChange
	hasWorsened := trip >= l.cut.worstTrip+clearChange || c.loss.isSuspicious()
	startedEmpty := l.round.firstTrip-c.path.base <= c.noise()/4
	switch excess := trip - c.path.base; {
	case excess <= tolerance/2, excess <= tolerance && hasHelped, startedEmpty:
		l.phase = steady
	case hasHelped: // but the drain ended too soon
		l.cut = cut{at: l.cut.at, formerRate: l.rate, worstTrip: trip}
		c.enter(draining)
	case hasWorsened: // if the link has narrowed further, watch makes another cut
		l.phase = steady
	default: // the delay is the link's own
		c.path.rebase(trip)
		c.undoCut()
	}
}

// expectsAnswers is false for a sender with no clock that has never had an answer. Such a
// sender may have no way back at all, as when it records a replay.
func (c *Controller) expectsAnswers() bool { return c.timed || c.path.answered }

// overdue returns how long ago the oldest packet should have been acknowledged.
func (c *Controller) overdue() float64 {
	if c.flights.Len() == 0 || !c.expectsAnswers() {
		return 0
	}
	return c.now - c.flights.At(0).sentAt - c.path.base
}

// silence returns how long an acknowledgement has been overdue, and none has come.
func (c *Controller) silence() float64 { return min(c.overdue(), c.now-c.path.answeredAt) }

// IsSilent reports whether the receiver has been silent for longer than chance explains.
func (c *Controller) IsSilent() bool { return c.silence() > c.patience() }

// patience returns how long an acknowledgement may be overdue by chance.
func (c *Controller) patience() float64 {
	if !c.path.answered {
		return 1 // the round trip is not known yet
	}
	return max(0.5, 5*c.interval, 2*c.tolerance())
}

// resume ends a long silence. What was lost in it says nothing of the link's rate, but
// the sender now has much to catch up on, and must not send it all at once.
func (c *Controller) resume() {
	l := &c.limit
	if l.rate == 0 {
		l.rate = max(1.1*c.usualRate(), leastRate)
		l.step = stepAfterSilence
	}
	l.cut = cut{at: c.now, afterSilence: true, formerRate: l.rate, formerStep: l.step}
	c.enter(draining)
	c.credit = max(c.credit, 0)
	c.path.usualFrom = c.now
}
