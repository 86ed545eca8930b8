package session

import (
	"math"
	"time"

	"golang.org/x/time/rate"
)

// A Class is a kind of traffic that has an allowance of its own. If they shared
// one, a burst of unreliable messages, which costs only drops, could leave
// nothing for a reliable message, which would cost the connection.
type Class int

// The classes.
const (
	ReliableClass Class = iota
	UnreliableClass
	ControlClass // frames that carry no packet
	classes
)

// Limits are what one peer may still send. A nil *Limits allows everything.
type Limits struct{ messages, bytes [classes]bucket }

// NewLimits returns the limits for some messages and bytes a second. A rate that
// is not positive is no limit. The allowance of a whole burst may be spent at once.
func NewLimits(messageRate, byteRate int, burst time.Duration) *Limits {
	if messageRate <= 0 && byteRate <= 0 {
		return nil
	}
	l := new(Limits)
	for class := range classes {
		l.messages[class] = newBucket(messageRate, burst)
		l.bytes[class] = newBucket(byteRate, burst)
	}
	return l
}

// AllowMessage reports whether a message is within the limit, and counts it if so.
func (l *Limits) AllowMessage(arrived time.Time, class Class) bool {
	return l == nil || l.messages[class].take(arrived, 1)
}

// AllowBytes reports whether size bytes are within the limit, and counts them if
// so. An empty packet counts as one byte.
func (l *Limits) AllowBytes(arrived time.Time, class Class, size int) bool {
	return l == nil || l.bytes[class].take(arrived, max(size, 1))
}

type bucket struct {
	limiter *rate.Limiter // nil for no limit
	latest  time.Time
}

func newBucket(perSecond int, burst time.Duration) bucket {
	if perSecond <= 0 {
		return bucket{}
	}
	size := min(math.Ceil(float64(perSecond)*burst.Seconds()), math.MaxInt32)
	return bucket{limiter: rate.NewLimiter(rate.Limit(perSecond), int(size))}
}

func (b *bucket) take(now time.Time, n int) bool {
	if b.limiter == nil {
		return true
	}
	// Packets are not always handled in the order of their arrival, and a limiter
	// whose time went back would grant the same span twice.
	if now.After(b.latest) {
		b.latest = now
	}
	return b.limiter.AllowN(b.latest, n)
}
