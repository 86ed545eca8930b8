package pipe

import (
	"encoding/binary"
	"errors"
	"math"
)

// A path is the datagrams beside a session's stream, and what is known of
// whether they get through. It is guarded by the connection's lock.
type path struct {
	write    func(datagram []byte) error // nil while there are none
	release  func()                      // or nil
	size     int                         // of the longest, in bytes
	overhead int                         // that write adds to each

	waiting, spare batch
	writing        bool
	drain          func() // session.writeDatagrams, kept so that starting it allocates nothing

	usable   bool // the peer has been getting them
	unrouted bool // a server does not know where to send them yet

	sent, received         uint64 // datagrams, ever
	sentAtTick             uint64
	lastSent, lastReceived uint64 // as of the last report
	missed                 uint64 // sent since a report last showed an arrival
	recentSent, recentGot  float64

	newest, seen uint64 // the greatest number received, and a bit for it and each of the 63 before
}

// The byte of a datagram that follows its number.
const (
	packetDatagram byte = iota
	probeDatagram
	challengeDatagram
	answerDatagram
)

const (
	datagramHeader = 4 + 1 // its number and its kind

	// maxLayeredDatagram fits QUIC's smallest packet, of 1,200 bytes.
	maxLayeredDatagram = 1150

	// maxDatagramQueue is the bytes that may wait for a transport that is congested.
	maxDatagramQueue = 2 * maxGathered
)

var (
	errCongested = errors.New("pipe: datagrams are sent faster than the transport takes them")
	errReplayed  = errors.New("pipe: the datagram has been seen already, or is too old to tell")
)

func (s *session) openPath(write func([]byte) error, size, overhead int) {
	s.path.write, s.path.size, s.path.overhead, s.path.drain = write, size, overhead, s.writeDatagrams
}

func (p *path) isOpen() bool { return p.usable && p.write != nil && !p.unrouted }

// room returns the bytes of messages that fit a datagram.
func (p *path) room() int { return p.size - p.overhead - datagramHeader }

// appendDatagram numbers a datagram. Once the numbers have run out, which takes
// months, it returns false, and the stream does the rest.
func (s *session) appendDatagram(dst []byte, kind byte, payload []byte) ([]byte, bool) {
	if s.number >= math.MaxUint32 {
		s.path.unrouted = true
		return dst, false
	}
	s.number++
	s.path.sent++
	return append(append(binary.LittleEndian.AppendUint32(dst, uint32(s.number)), kind), payload...), true
}

// sendDatagram queues a datagram, and returns its size.
func (s *session) sendDatagram(kind byte, payload []byte) int {
	p := &s.path
	if len(p.waiting.data) > maxDatagramQueue {
		for range p.waiting.ends {
			s.conn.dropLocked(errCongested)
		}
		p.waiting = p.waiting.emptied()
	}
	if data, ok := s.appendDatagram(p.waiting.data, kind, payload); ok {
		p.waiting.data = data
		p.waiting.end(datagramHeader + len(payload))
	}
	if !p.writing {
		p.writing = true
		go p.drain()
	}
	return p.overhead + datagramHeader + len(payload)
}

func (s *session) writeDatagrams() {
	c, p := s.conn, &s.path
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(p.waiting.ends) > 0 && !c.aborted {
		b := p.waiting
		p.waiting = p.spare
		c.mu.Unlock()
		_ = b.each(func(datagram []byte) error {
			if err := p.write(datagram); err != nil {
				c.drop(err)
			}
			return nil
		})
		c.mu.Lock()
		p.spare = b.emptied()
	}
	p.writing = false
}

// probe makes sure that some datagram is sent between two pings. It is as long
// as a challenge, so that a server may answer it with one.
func (s *session) probe() {
	if p := &s.path; p.write != nil && !p.unrouted && p.sent == p.sentAtTick {
		s.sendDatagram(probeDatagram, make([]byte, challengeSize))
	}
	s.path.sentAtTick = s.path.sent
}

// report takes the peer's count of what it had received when it saw a ping, and
// this side's of what it had sent by that ping.
func (p *path) report(sent, received uint64) {
	if sent < p.lastSent || received < p.lastReceived {
		return
	}
	newlySent, arrived := sent-p.lastSent, received-p.lastReceived
	p.lastSent, p.lastReceived = sent, received
	const kept = 0.9 // of the past, at each ping
	p.recentSent, p.recentGot = kept*p.recentSent+float64(newlySent), kept*p.recentGot+float64(arrived)
	// One or two probes may be lost by chance, or be overtaken by their pings.
	if p.missed += newlySent; arrived > 0 {
		p.usable, p.missed = true, 0
	} else if p.missed > 2 {
		p.usable = false
	}
}

func (p *path) loss() float64 {
	if p.recentSent == 0 {
		return 0
	}
	return max(0, 1-p.recentGot/p.recentSent)
}

// admit reports whether number is one that has not been seen, and notes it.
func (p *path) admit(number uint64) bool {
	if number > p.newest {
		p.seen, p.newest = p.seen<<(number-p.newest), number
	}
	bit := uint64(1) << (p.newest - number) // which is 0 past the window
	fresh := number > 0 && bit&^p.seen != 0
	p.seen |= bit
	return fresh
}

// receiveDatagram acts on an authentic datagram, and reports whether it is the newest so far.
func (s *session) receiveDatagram(datagram []byte) (isNewest bool) {
	c, p := s.conn, &s.path
	if len(datagram) < datagramHeader {
		c.dropLocked(malformed("a datagram"))
		return false
	}
	number, kind, payload := uint64(binary.LittleEndian.Uint32(datagram)), datagram[4], datagram[datagramHeader:]
	if !p.admit(number) {
		c.dropLocked(errReplayed)
		return false
	}
	if p.received++; p.received == 1 {
		s.send(pongFrame, nil, p.received) // so that the peer need not wait for its next ping
	}
	switch {
	case kind == packetDatagram:
		s.post(parcel{number: number, isDatagram: true}, payload)
	case kind == challengeDatagram && len(payload) == challengeSize && c.link.UDP != nil:
		s.sendDatagram(answerDatagram, payload)
	}
	return number == p.newest
}

// readLayered reads the datagrams that a layer below has authenticated.
func (s *session) readLayered(t Transport) {
	for {
		datagram, err := t.ReadPacket(SizeMTU1500)
		if err != nil {
			return // the peer's probes go unreported from now on, so it turns to the stream
		}
		s.conn.mu.Lock()
		s.receiveDatagram(datagram)
		s.conn.mu.Unlock()
	}
}
