package session

import (
	"slices"
	"sync"
	"time"

	"github.com/pkwire/pk/internal/frame"
)

// An Inbox holds the packets that wait for the handlers.
//
// It has a lane for the stream and a lane for datagrams, and each lane keeps its
// order. Packets are taken as they arrived, unless the handlers are the
// bottleneck: then the two lanes get equal shares of the handlers' time.
type Inbox struct {
	stream, datagrams lane
	arrivals          uint64

	streamBytes   int
	reliableBytes int

	// lead is how much more time the stream has had than datagrams, while both waited.
	lead       time.Duration
	takenAt    time.Time // when the packet in hand was taken; zero if there is none
	tookStream bool      // whether the packet in hand is from the stream
}

// A Parcel is a packet, with how it came.
type Parcel struct {
	Arrived    time.Time
	Number     uint64 // of the datagram or the unreliable frame; 0 if it is reliable
	IsDatagram bool

	data   *[]byte
	serial uint64
}

const (
	// MaxDatagrams is how many may wait. More would only be stale when their turn came.
	MaxDatagrams = 64

	// ParcelOverhead is counted beside the bytes of a packet, so that empty packets count.
	ParcelOverhead = 64

	// turn is how far one lane may get ahead of the other.
	turn = time.Millisecond
)

var parcelBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Packet returns the bytes, which are valid until Release.
func (p Parcel) Packet() []byte { return *p.data }

// Release gives the parcel's memory back.
func (p Parcel) Release() {
	*p.data = frame.Recycle(*p.data)
	parcelBuffers.Put(p.data)
}

// IsEmpty reports whether no packet waits.
func (in *Inbox) IsEmpty() bool { return in.stream.len()+in.datagrams.len() == 0 }

// StreamBytes returns the size of all that waits from the stream.
func (in *Inbox) StreamBytes() int { return in.streamBytes }

// ReliableBytes returns the part of StreamBytes that is reliable.
func (in *Inbox) ReliableBytes() int { return in.reliableBytes }

// Add adds a copy of packet. It reports whether the oldest datagram had to make
// room. The stream's lane has no bound, so the caller must watch StreamBytes.
func (in *Inbox) Add(p Parcel, packet []byte) (droppedOldest bool) {
	in.arrivals++
	p.serial = in.arrivals
	p.data, _ = parcelBuffers.Get().(*[]byte)
	*p.data = append(*p.data, packet...)

	if !p.IsDatagram {
		in.stream.push(p)
		in.countStream(p, +1)
		return false
	}
	droppedOldest = in.datagrams.len() == MaxDatagrams
	if droppedOldest {
		in.datagrams.pop().Release()
	}
	in.datagrams.push(p)
	return droppedOldest
}

func (in *Inbox) countStream(p Parcel, sign int) {
	size := sign * (len(*p.data) + ParcelOverhead)
	in.streamBytes += size
	if p.Number == 0 {
		in.reliableBytes += size
	}
}

// Take returns the next packet, if there is one. The time until the next call
// counts as the time that the packet's handlers took.
func (in *Inbox) Take(now time.Time) (p Parcel, ok bool) {
	hasStream := in.stream.len() > 0
	hasDatagrams := in.datagrams.len() > 0
	switch {
	case !hasStream || !hasDatagrams || in.takenAt.IsZero():
		in.lead = 0
	case in.tookStream:
		in.lead += now.Sub(in.takenAt)
	default:
		in.lead -= now.Sub(in.takenAt)
	}

	if !hasStream && !hasDatagrams {
		in.takenAt = time.Time{}
		return Parcel{}, false
	}
	in.takenAt = now
	in.tookStream = !hasDatagrams || (hasStream && in.isStreamsTurn())
	if !in.tookStream {
		return in.datagrams.pop(), true
	}
	p = in.stream.pop()
	in.countStream(p, -1)
	return p, true
}

// isStreamsTurn chooses between two lanes that both have packets.
func (in *Inbox) isStreamsTurn() bool {
	if in.lead.Abs() > turn {
		return in.lead < 0
	}
	return in.stream.peek().serial < in.datagrams.peek().serial
}

// Clear drops every packet.
func (in *Inbox) Clear() { *in = Inbox{} }

// A lane is a queue of parcels.
type lane struct {
	parcels []Parcel
	taken   int // from the front of parcels
}

func (l *lane) len() int     { return len(l.parcels) - l.taken }
func (l *lane) peek() Parcel { return l.parcels[l.taken] }

func (l *lane) push(p Parcel) { l.parcels = append(l.parcels, p) }

func (l *lane) pop() Parcel {
	p := l.peek()
	l.taken++
	// Shifting only when half is gone keeps the cost of each pop constant.
	if l.taken >= l.len() {
		l.parcels = slices.Delete(l.parcels, 0, l.taken)
		l.taken = 0
	}
	if len(l.parcels) == 0 && cap(l.parcels) > 4*MaxDatagrams {
		l.parcels = nil
	}
	return p
}
