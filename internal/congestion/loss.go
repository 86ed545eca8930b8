package congestion

const (
	// lossMargin is how much more than the usual share may be lost without a cut.
	lossMargin = 0.12

	// unprovenLoss is the share that is put down to the link without a trial.
	unprovenLoss = 0.05

	// trialShare is the part of the delivered rate that is sent after a cut. It is low
	// enough that a link which has overflowed must stop losing packets.
	trialShare = 0.8

	// trialReach is the part of the delivered rate up to which a trial goes on.
	trialReach = 1.1

	// maxUsualLoss is the greatest share that is ever put down to the link.
	maxUsualLoss = 0.7

	// A cut is judged by trialPackets, or by a third as many once trialSpan has passed.
	trialPackets = 18
	trialSpan    = 1.5

	// An overflow loses packets here and there, and an outage loses them all in a row.
	// So a streak of losses counts up to maxStreak, and it takes minStreaks to cause a cut.
	maxStreak  = 6
	minStreaks = 4
)

// A loss tells a link that overflows from a link that loses packets at any rate.
type loss struct {
	average     float64 // the share that is lost, smoothed
	proven      float64 // the share that cuts have failed to cure
	trialWeight float64 // of the trials that proven is the mean of
	streak      int     // how many of the last packets were lost in a row

	// run is the packets since the loss was last within its margin. So it starts about
	// when the trouble did, and the good times before do not dilute it.
	run fates

	trial fates   // since the last cut
	from  float64 // packets that were sent before this time do not count
}

// fates sums up some packets.
type fates struct {
	packets, lost, streaks float64
	delivered              float64 // bytes
	span                   float64 // the time that it took to send them
}

func (f *fates) lossShare() float64 { return f.lost / f.packets }

// restart makes only the packets from now on count.
func (l *loss) restart(now float64) {
	l.from = now
	l.run = fates{}
	l.trial = fates{}
}

// usual returns the share that the link loses at any rate.
func (l *loss) usual() float64 { return min(l.average, max(l.proven, unprovenLoss)) }

// settle notes the fate of a packet.
func (l *loss) settle(f flight, lost bool) {
	if lost {
		l.streak++
	} else {
		l.streak = 0
	}
	if f.sentAt < l.from || l.streak > maxStreak {
		return
	}
	const memory = 128 // packets
	l.average -= l.average / memory
	if lost {
		l.average += 1.0 / memory
	}
	// A verdict may have been wrong, so it fades, and in time there is another trial.
	l.proven -= l.proven / (32 * memory)
	l.run.add(f, l.streak)
	l.trial.add(f, l.streak)
	if l.excess() <= 0 {
		l.run = fates{}
	}
}

// add notes a packet, which was lost if streak is above zero.
func (f *fates) add(packet flight, streak int) {
	f.packets++
	f.span += packet.gap
	switch streak {
	case 0:
		f.delivered += packet.size
	case 1:
		f.streaks++
		f.lost++
	default:
		f.lost++
	}
}

// excess returns how many more packets the run has lost than the margin allows.
func (l *loss) excess() float64 { return l.run.lost - l.run.packets*(l.usual()+lossMargin) }

// chance returns the excess that bad luck can explain. A lossy link has longer runs of it.
func (l *loss) chance() float64 { return 4 + 16*min(l.average, maxUsualLoss) }

func (l *loss) isSuspicious() bool { return l.excess() > l.chance()/2 && l.run.streaks >= minStreaks/2 }

func (l *loss) isExcessive() bool {
	hasEvidence := l.run.streaks >= minStreaks && l.run.packets >= trialPackets && l.run.span > 0
	return hasEvidence && l.excess() > l.chance()
}

func (l *loss) isTrialOver() bool {
	return l.trial.packets >= trialPackets || l.trial.packets >= trialPackets/3 && l.trial.span >= trialSpan
}

// cutForLoss lowers the limit to below the rate at which the given packets were delivered.
func (c *Controller) cutForLoss(seen fates) {
	delivered := seen.delivered / max(seen.span, nominalTick)
	carried := delivered / (1 - c.loss.usual())
	earlier, isRepeat := c.limit.cut, c.isLossCutOnTrial()
	c.lower(trialShare*carried, judgingLoss)

	cut := &c.limit.cut
	cut.lossShare = seen.lossShare()
	cut.trialUpTo = trialReach * carried
	if isRepeat {
		// If the loss turns out to be the link's own, the earlier cut was as needless.
		cut.formerRate = earlier.formerRate
		cut.formerStep = earlier.formerStep
	}
}

// isLossCutOnTrial reports whether the limit is still too low to overflow the link
// that caused the last cut.
func (c *Controller) isLossCutOnTrial() bool {
	l := &c.limit
	return l.rate > 0 && l.rate <= l.cut.trialUpTo
}

// wasTrialLucky reports whether the loss has come back since a cut seemed to cure it.
func (c *Controller) wasTrialLucky() bool {
	trial := &c.loss.trial
	hasEvidence := c.isLossCutOnTrial() && trial.packets >= trialPackets && trial.streaks >= minStreaks
	return hasEvidence && c.isLinksOwn(trial.lossShare())
}

// isLinksOwn reports whether the share that is lost after a cut explains the loss before
// the cut. That loss was the worst of many runs, so it may be well above the link's mean.
func (c *Controller) isLinksOwn(after float64) bool {
	return after > 2*unprovenLoss && c.limit.cut.lossShare < after+3*lossMargin
}

func (c *Controller) judgeLoss() {
	l := &c.loss
	before, after := c.limit.cut.lossShare, l.trial.lossShare()
	hasHelped := after < before/2
	// On a narrow link, a packet's own time is a part of the delay, and is no queue.
	hasSomeQueue := c.path.queueDelay() > max(c.tolerance()/2, c.lastSize/c.limit.rate)
	stillOverflows := after > maxUsualLoss || hasSomeQueue && after > 2*unprovenLoss
	if stillOverflows && !hasHelped {
		c.cutForLoss(l.trial)
		return
	}
	// One trial is a small sample, so earlier trials count too, with less weight.
	l.trialWeight = l.trialWeight*0.7 + 1
	l.proven += (after - l.proven) / l.trialWeight
	l.average = max(l.average, l.proven)
	if !hasHelped || c.isLinksOwn(after) {
		c.undoCut()
		return
	}
	// The packets of the trial go on counting, in case they were only lucky.
	trial := l.trial
	c.enter(steady)
	l.trial = trial
}
