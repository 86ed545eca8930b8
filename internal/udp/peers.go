package udp

import (
	"bytes"
	"net/netip"
	"time"
)

// This file is the bookkeeping of a listener of bare UDP, which has no stream to
// tell it who its peers are. Nothing in it reads a clock or takes a lock.

// A Queue holds the datagrams of one peer until they are read.
type Queue struct {
	waiting []queued
	bytes   int
}

type queued struct {
	data    []byte
	arrived time.Time
}

// queueOverhead is counted beside the bytes of a datagram, so that empty datagrams count.
const queueOverhead = 64

// Push adds a copy of datagram, unless that would take the queue past limit
// bytes. An empty queue takes any datagram.
func (q *Queue) Push(now time.Time, datagram []byte, limit int) bool {
	if q.bytes > 0 && q.bytes+len(datagram) > limit {
		return false
	}
	q.waiting = append(q.waiting, queued{bytes.Clone(datagram), now})
	q.bytes += len(datagram) + queueOverhead
	return true
}

// Pop returns the oldest datagram and when it arrived, if there is one.
func (q *Queue) Pop() (datagram []byte, arrived time.Time, ok bool) {
	if len(q.waiting) == 0 {
		return nil, time.Time{}, false
	}
	first := q.waiting[0]
	q.waiting[0] = queued{}
	q.waiting = q.waiting[1:]
	q.bytes -= len(first.data) + queueOverhead
	return first.data, first.arrived, true
}

// Dismissals remember the peers that were closed, so that their next datagrams do
// not make them peers again.
type Dismissals struct {
	Capacity int
	Lifetime time.Duration

	byAddress map[netip.AddrPort]dismissal
}

type dismissal struct {
	goodbye []byte
	until   time.Time
}

// Add remembers an address, and the datagram that tells it so.
func (d *Dismissals) Add(now time.Time, address netip.AddrPort, goodbye []byte) {
	if d.byAddress == nil {
		d.byAddress = map[netip.AddrPort]dismissal{}
	}
	if len(d.byAddress) >= d.Capacity {
		// Making room for many at once keeps the cost of each Add low.
		for other, old := range d.byAddress {
			if now.After(old.until) || len(d.byAddress) > d.Capacity-d.Capacity/4-1 {
				delete(d.byAddress, other)
			}
		}
	}
	d.byAddress[address] = dismissal{goodbye, now.Add(d.Lifetime)}
}

// Find returns the goodbye of an address, or nil if the address is not dismissed.
func (d *Dismissals) Find(now time.Time, address netip.AddrPort) (goodbye []byte) {
	if found := d.byAddress[address]; now.Before(found.until) {
		return found.goodbye
	}
	return nil
}
