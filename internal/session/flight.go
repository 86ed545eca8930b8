package session

import (
	"slices"
	"time"

	"github.com/pkwire/pk/internal/datagram"
)

// A Flight is the bytes of a stream that the peer has not yet proved it has read.
// The proof is a pong: the peer has read all that came before the ping.
//
// From the same pongs it learns the round trip and the rate of the link, and so
// how much a transfer may have in flight without filling the queues on the way.
type Flight struct {
	sent, confirmed uint64 // bytes, since the session began
	confirmedAt     time.Time
	confirmedSentAt time.Time // when the ping was sent that confirmed them

	pings  []SentPing // that have no pong yet, oldest first
	serial uint64     // of the last ping
	pinged uint64     // what sent was at the last ping

	smoothed, latest time.Duration // round trips
	least            time.Duration
	leastAt          time.Time

	// The rate is the best that was seen in this period or in the previous one.
	rate, previousRate float64 // bytes a second
	periodStart        time.Time

	// burst is the bytes that were sent ahead of an even pace.
	burst     float64
	burstAt   time.Time
	burstUpTo uint64 // what sent was at burstAt
}

// A SentPing is what a Flight remembers of a ping.
type SentPing struct {
	Datagrams  datagram.Mark
	IsPeriodic bool // It was sent by the clock, and not for a transfer.

	serial      uint64
	offset      uint64 // the bytes that came before it
	confirmed   uint64 // the Flight's, when it was sent
	confirmedAt time.Time
	sendingTook time.Duration // for the bytes from confirmed to offset
	isUnqueued  bool          // Too little was ahead of it to have filled a queue.
}

const (
	// minFlight may always be in flight, whatever has been measured.
	minFlight = 8 << 10

	// queueTarget is how long a transfer may keep other messages waiting, beside a
	// quarter of the round trip.
	queueTarget = 25 * time.Millisecond

	// burstTime is how far a transfer may run ahead of its pace. It keeps the
	// waits longer than a timer's precision.
	burstTime = 10 * time.Millisecond

	// leastLifetime is how long the least round trip is believed. Routes change.
	leastLifetime = 10 * time.Second

	// maxPings bounds the memory that is spent on a peer that does not answer.
	maxPings = 256

	// UntilPong is the wait for something that only a pong can change.
	UntilPong = time.Hour
)

// Add notes that size more bytes have been sent.
func (f *Flight) Add(size int) { f.sent += uint64(size) }

// Sent returns the bytes that have ever been sent.
func (f *Flight) Sent() uint64 { return f.sent }

// Confirmed returns how many of the bytes the peer has read.
func (f *Flight) Confirmed() uint64 { return f.confirmed }

// RoundTrips returns the smoothed round trip and the least recent one. Both are
// zero until a pong has come.
func (f *Flight) RoundTrips() (smoothed, least time.Duration) { return f.smoothed, f.least }

// Ping notes a ping that is about to be sent, and returns the serial number that
// its pong must echo. The time is mark.At.
func (f *Flight) Ping(mark datagram.Mark, isPeriodic bool) (serial uint64) {
	if f.confirmedAt.IsZero() {
		f.confirmedAt = mark.At
		f.confirmedSentAt = mark.At
	}
	f.serial++
	if len(f.pings) < maxPings {
		f.pings = append(f.pings, SentPing{
			Datagrams:   mark,
			IsPeriodic:  isPeriodic,
			serial:      f.serial,
			offset:      f.sent,
			confirmed:   f.confirmed,
			confirmedAt: f.confirmedAt,
			sendingTook: mark.At.Sub(f.confirmedSentAt),
			isUnqueued:  f.pinged <= f.confirmed+minFlight,
		})
	}
	f.pinged = f.sent
	return f.serial
}

// Pong takes an echoed serial number, and returns its ping if that is remembered.
func (f *Flight) Pong(now time.Time, serial uint64) (ping SentPing, ok bool) {
	answered := 0
	for answered < len(f.pings) && f.pings[answered].serial <= serial {
		answered++
	}
	if answered == 0 || serial > f.serial {
		return SentPing{}, false
	}
	ping = f.pings[answered-1]
	f.pings = slices.Delete(f.pings, 0, answered)
	f.confirmed = ping.offset
	f.confirmedAt = now
	f.confirmedSentAt = ping.Datagrams.At
	if ping.serial != serial {
		return SentPing{}, false
	}
	f.measureRoundTrip(now, ping)
	f.measureRate(now, ping)
	return ping, true
}

func (f *Flight) measureRoundTrip(now time.Time, ping SentPing) {
	f.latest = max(now.Sub(ping.Datagrams.At), 1)
	if f.smoothed == 0 {
		f.smoothed = f.latest
	} else if ping.IsPeriodic {
		f.smoothed += (f.latest - f.smoothed) / 8 // as TCP smooths it
	}

	// A ping that waited behind our own transfer must not raise the least round
	// trip, or the transfer would allow itself an ever longer queue.
	mayRaise := now.Sub(f.leastAt) > leastLifetime && ping.isUnqueued
	if f.least == 0 || f.latest <= f.least || mayRaise {
		f.least = f.latest
		f.leastAt = now
	}
}

// measureRate takes the bytes that were confirmed while ping was under way.
func (f *Flight) measureRate(now time.Time, ping SentPing) {
	if now.Sub(f.periodStart) > max(time.Second/2, 3*f.least) {
		f.previousRate = f.rate
		f.rate = 0
		f.periodStart = now
	}
	// Pongs that come in a bunch must not show a higher rate than the bytes were sent at.
	elapsed := max(now.Sub(ping.confirmedAt), ping.sendingTook, time.Microsecond)
	f.rate = max(f.rate, float64(ping.offset-ping.confirmed)/elapsed.Seconds())
}

func (f *Flight) bestRate() float64 { return max(f.rate, f.previousRate) }

// allowed returns the bytes that may be in flight.
func (f *Flight) allowed() float64 {
	span := f.least + f.least/4 + queueTarget
	// While there is no queue, the link has room to spare, so look for it faster.
	if f.latest < f.least+queueTarget/2 {
		span = max(span, 2*f.least)
	}
	return max(minFlight, f.bestRate()*span.Seconds())
}

// NeedsPing reports whether a transfer should send a ping before it waits.
func (f *Flight) NeedsPing() bool {
	return float64(f.sent-f.pinged) >= max(minFlight/2, f.allowed()/8)
}

// Wait returns how long a transfer should wait before it sends more, or 0. A
// pong may shorten the wait, so ask again after each.
func (f *Flight) Wait(now time.Time) time.Duration {
	return max(f.waitForPace(now), f.waitForRoom(now))
}

// waitForPace spreads a transfer out, so that other messages get in between its
// parts. The pace is twice the rate, which lets the rate grow.
func (f *Flight) waitForPace(now time.Time) time.Duration {
	pace := 2 * f.bestRate()
	f.burst = max(0, f.burst-pace*now.Sub(f.burstAt).Seconds())
	f.burst += float64(f.sent - f.burstUpTo)
	f.burst = min(f.burst, float64(f.sent-f.confirmed))
	f.burstAt = now
	f.burstUpTo = f.sent
	return timeFor(f.burst-max(minFlight, pace*burstTime.Seconds()), pace)
}

// waitForRoom keeps the bytes in flight to what is allowed.
func (f *Flight) waitForRoom(now time.Time) time.Duration {
	excess := float64(f.sent-f.confirmed) - f.allowed()
	if excess <= 0 {
		return 0
	}
	if len(f.pings) == 0 {
		return UntilPong
	}

	// The next pong confirms its bytes all at once, but the peer reads them little
	// by little. To wait for that pong would idle the link after each long message.
	next := f.pings[0]
	if excess > float64(next.offset-f.confirmed) {
		return UntilPong
	}
	readingBegan := next.Datagrams.At.Add(f.least)
	if readingBegan.Before(f.confirmedAt) {
		readingBegan = f.confirmedAt
	}
	return max(0, readingBegan.Add(timeFor(excess, f.bestRate())).Sub(now))
}

// timeFor returns how long some bytes take at a rate.
func timeFor(bytes, rate float64) time.Duration {
	switch {
	case bytes < 1:
		return 0
	case bytes >= rate*UntilPong.Seconds():
		return UntilPong
	default:
		return time.Duration(bytes/rate*float64(time.Second)) + 1
	}
}
