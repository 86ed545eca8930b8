package pipetest

import (
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

const (
	datagramHeaders = 28 // IPv4 and UDP
	segmentHeaders  = 40 // IPv4 and TCP
	defaultBuffer   = 64 << 10
	maxHoldBack     = 100 * time.Millisecond
)

// A Lane is one direction of a link, as a state machine that carries values of
// type T. It reads no clock: the caller passes the time, which must never go back.
// It is not safe for concurrent use.
type Lane[T any] struct {
	conditions Conditions
	stats      Stats

	// Each kind of traffic has its own generator, so that the fates of datagrams do
	// not depend on how a stream was cut into pieces.
	datagramChance, streamChance *rand.Rand

	// A packet passes through these in order. Datagrams skip the backlog.
	backlog []packet[T] // pieces of streams that wait for room in the buffer
	buffer  []packet[T] // the first is being transmitted
	flying  []packet[T] // by time of arrival

	bufferedStream int       // how many of stats.Queued are pieces of streams
	clock          time.Time // the time up to which the buffer has been drained
	transmitted    float64   // bytes of buffer[0], as of clock
	lastArrival    time.Time // of the packets that keep their order
}

type packet[T any] struct {
	value    T
	size     int // with headers
	reliable bool
	arrival  time.Time
}

// NewLane returns an empty lane.
func NewLane[T any](seed uint64, conditions Conditions) *Lane[T] {
	return &Lane[T]{
		conditions:     conditions,
		datagramChance: rand.New(rand.NewPCG(seed, 1)),
		streamChance:   rand.New(rand.NewPCG(seed, 2)),
	}
}

// Set changes the conditions from now on. They apply to what waits in the buffer too.
func (l *Lane[T]) Set(now time.Time, conditions Conditions) {
	l.advance(now)
	l.conditions = conditions
	if conditions.Outage {
		l.loseBufferedDatagrams()
	}
	l.admitBacklog()
}

// Send sends value as a datagram of size bytes.
func (l *Lane[T]) Send(now time.Time, value T, size int) {
	l.advance(now)
	l.stats.Datagrams++
	l.stats.Bytes += int64(size)

	c := &l.conditions
	unlucky := l.datagramChance.Float64() < c.Loss
	tooLong := c.MTU > 0 && size > c.MTU
	// An idle link takes any datagram, however small its buffer is.
	overflows := len(l.buffer) > 0 && l.stats.Queued+size+datagramHeaders > l.bufferSize()
	if unlucky || tooLong || overflows || c.Outage {
		l.stats.Lost++
		return
	}
	l.enqueue(packet[T]{value: value, size: size + datagramHeaders})
}

// SendReliably sends value as a piece of a stream, of size bytes. Such pieces all
// arrive, once each and in order. The lane holds any number of them, so
// backpressure is up to the caller.
func (l *Lane[T]) SendReliably(now time.Time, value T, size int) {
	l.advance(now)
	l.stats.Bytes += int64(size)
	l.backlog = append(l.backlog, packet[T]{value: value, size: size + segmentHeaders, reliable: true})
	l.admitBacklog()
}

// Receive returns the next value that has arrived by now, if there is one.
func (l *Lane[T]) Receive(now time.Time) (value T, ok bool) {
	l.advance(now)
	if len(l.flying) == 0 || l.flying[0].arrival.After(now) {
		return value, false
	}
	return takeFirst(&l.flying).value, true
}

// Next returns the time at which to call Receive again. It returns false if
// nothing will arrive until more is sent or the conditions change.
func (l *Lane[T]) Next() (at time.Time, ok bool) {
	if l.isTransmitting() {
		at, ok = l.departure(), true
	}
	if len(l.flying) > 0 && (!ok || l.flying[0].arrival.Before(at)) {
		at, ok = l.flying[0].arrival, true
	}
	return at, ok
}

// Stats returns the counters as of the last call that was given a time.
func (l *Lane[T]) Stats() Stats { return l.stats }

func (l *Lane[T]) bufferSize() int {
	if l.conditions.Buffer > 0 {
		return l.conditions.Buffer
	}
	return defaultBuffer
}

func (l *Lane[T]) isTransmitting() bool { return len(l.buffer) > 0 && !l.conditions.Outage }

// departure returns when the first packet will have left the buffer.
func (l *Lane[T]) departure() time.Time {
	if l.conditions.Rate <= 0 {
		return l.clock
	}
	left := max(float64(l.buffer[0].size)-l.transmitted, 0)
	return l.clock.Add(time.Duration(left * float64(time.Second) / float64(l.conditions.Rate)))
}

// advance drains the buffer up to now.
func (l *Lane[T]) advance(now time.Time) {
	for l.isTransmitting() {
		departure := l.departure()
		if departure.After(now) {
			l.transmitted += now.Sub(l.clock).Seconds() * float64(l.conditions.Rate)
			break
		}
		l.clock = departure
		l.launch(l.dequeue())
		l.admitBacklog()
	}
	l.clock = now
}

func (l *Lane[T]) enqueue(p packet[T]) {
	l.buffer = append(l.buffer, p)
	l.stats.Queued += p.size
	if p.reliable {
		l.bufferedStream += p.size
	}
}

func (l *Lane[T]) dequeue() packet[T] {
	p := takeFirst(&l.buffer)
	l.transmitted = 0
	l.stats.Queued -= p.size
	if p.reliable {
		l.bufferedStream -= p.size
	}
	return p
}

// admitBacklog moves pieces of streams into the buffer. Real TCP backs off when it
// overflows a buffer, and so leaves room for datagrams. Here it gets half.
func (l *Lane[T]) admitBacklog() {
	for len(l.backlog) > 0 {
		fits := l.bufferedStream+l.backlog[0].size <= l.bufferSize()/2
		if !fits && l.bufferedStream > 0 {
			return
		}
		l.enqueue(takeFirst(&l.backlog))
	}
}

func (l *Lane[T]) loseBufferedDatagrams() {
	before := len(l.buffer)
	l.buffer = slices.DeleteFunc(l.buffer, func(p packet[T]) bool { return !p.reliable })
	l.stats.Lost += int64(before - len(l.buffer))
	l.stats.Queued = l.bufferedStream
	l.transmitted = 0
}

// launch gives a time of arrival to a packet that has just left the buffer.
func (l *Lane[T]) launch(p packet[T]) {
	c, chance := &l.conditions, l.datagramChance
	if p.reliable {
		chance = l.streamChance
	}
	p.arrival = l.clock.Add(max(c.Delay, 0) + upTo(chance, c.Jitter))
	if p.arrival.Before(l.lastArrival) {
		p.arrival = l.lastArrival
	}
	l.lastArrival = p.arrival

	if !p.reliable && chance.Float64() < c.Duplicate {
		l.fly(p)
	}
	if !p.reliable && chance.Float64() < c.Reorder {
		p.arrival = p.arrival.Add(upTo(chance, maxHoldBack))
	}
	l.fly(p)
}

// fly puts p behind every packet that arrives no later.
func (l *Lane[T]) fly(p packet[T]) {
	place := sort.Search(len(l.flying), func(i int) bool { return l.flying[i].arrival.After(p.arrival) })
	l.flying = slices.Insert(l.flying, place, p)
}

func upTo(chance *rand.Rand, limit time.Duration) time.Duration {
	if limit <= 0 {
		return 0
	}
	return time.Duration(chance.Int64N(int64(limit)))
}

// takeFirst removes the first element of a queue, and lets go of what it refers to.
func takeFirst[E any](queue *[]E) E {
	first := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return first
}
