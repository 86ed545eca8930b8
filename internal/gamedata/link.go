package gamedata

import "math/rand/v2"

// A Network is a made-up one, in which time passes in ticks.
type Network struct {
	Loss, Repeats int // in percent
	Delay, Jitter int // in ticks; jitter reorders packets
	Rand          *rand.Rand
}

// A Link is one direction of a Network.
type Link[T any] struct {
	Network
	now     int
	flights map[int][]T // by the tick of arrival
}

// Send puts a packet on its way, or does not.
func (l *Link[T]) Send(packet T) {
	if l.flights == nil {
		l.flights = map[int][]T{}
	}
	for more := l.Rand.IntN(100) >= l.Loss; more; more = l.Rand.IntN(100) < l.Repeats {
		at := l.now + l.Delay + l.Rand.IntN(l.Jitter+1)
		l.flights[at] = append(l.flights[at], packet)
	}
}

// Tick returns the packets that arrive now, and moves on.
func (l *Link[T]) Tick() []T {
	arrived := l.flights[l.now]
	delete(l.flights, l.now)
	l.now++
	return arrived
}
