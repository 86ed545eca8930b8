package congestion

import "math"

// Rest takes the place of Sent in a tick that has no packet because the receiver is known to
// be up to date. The controller then stands much as if empty packets had come and gone.
func (c *Controller) Rest() {
	if !c.timed {
		c.advance(nominalTick)
	}
	// The packets still on their way have nothing new. No later packet will tell their fate,
	// so one that was lost would look like a silence that never ends.
	c.Forget()

	// A rate that is measured across the rest would be far too low.
	c.lastSent = c.now
	c.path.samples.Clear()
	c.path.isFresh = false

	// The link may narrow meanwhile, so the sender must prove a high rate again.
	if c.interval > 0 {
		least := min(c.provenRate, overhead/c.interval)
		c.provenRate = max(c.provenRate*math.Exp2(-c.interval/provenHalfLife), least)
	}
	// A cut that waits for acknowledgements to judge it would otherwise stay for ever.
	if c.now-c.limit.heldBackAt > forgetAfter {
		c.limit.rate = 0
		c.limit.phase = steady
	}
}
