package pipe

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/datagram"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/session"
)

// DatagramOverhead is the most that a connection adds to the messages of one
// datagram, in bytes.
const DatagramOverhead = datagram.SealSize + datagram.HeaderSize

// A datagramDriver runs the state machines of package datagram beside a session's
// stream. It is guarded by the connection's lock.
type datagramDriver struct {
	session *sessionDriver

	write    func(datagram []byte) error // nil while there are no datagrams
	release  func()                      // or nil
	sealSize int                         // what write adds to each datagram
	hasRoute bool                        // false while a server does not know where to send
	path     datagram.Path
	pathSize atomic.Int32 // path.Size, for PacketSize, which takes no lock

	gathered []byte // the packet of the next datagram
	flushed  uint64 // how many packets have been gathered before it

	waiting   *frame.Batch
	isWriting bool
	drain     func() // writeWaiting, kept so that starting it allocates nothing

	replays  datagram.Replays
	accepted uint64
}

const (
	// maxDatagramQueue is the bytes that may wait for a transport that is congested.
	maxDatagramQueue = 128 << 10

	// minPacketSize is the least to which a narrow path cuts Conn.PacketSize. Below
	// that, a packet does better by the stream.
	minPacketSize = 256
)

var (
	errCongested   = errors.New("pipe: datagrams are sent faster than the transport takes them")
	errReplayed    = errors.New("pipe: the datagram has been seen already, or is too old to tell")
	errBadDatagram = fmt.Errorf("%w: a datagram is too short or too long", pk.ErrInvalid)
)

func (d *datagramDriver) start(write func([]byte) error, maxSize, sealSize int) {
	config := &d.session.conn.config
	d.write = write
	d.sealSize = sealSize
	d.path = datagram.NewPath(min(config.PacketSize, maxSize), config.PingInterval)
	d.drain = d.writeWaiting
}

// startLayered starts datagrams that a layer below authenticates.
func (d *datagramDriver) startLayered(t Transport) {
	d.start(t.WritePacket, datagram.MaxLayered, 0)
	d.hasRoute = true
	go d.readLayered(t)
}

func (d *datagramDriver) stop() {
	if d.release != nil {
		d.release()
	}
}

// canSend is false too once the numbers have run out, which takes months. The
// stream then does the rest.
func (d *datagramDriver) canSend() bool { return d.hasRoute && d.session.number < math.MaxUint32 }

// isOpen reports whether unreliable messages go by datagram.
func (d *datagramDriver) isOpen() bool { return d.canSend() && d.path.IsUsable() }

// room returns the bytes of messages that fit a datagram.
func (d *datagramDriver) room() int { return d.path.Size() - d.overhead() }

func (d *datagramDriver) overhead() int { return d.sealSize + datagram.HeaderSize }

func (d *datagramDriver) canCarry(size int) bool { return d.isOpen() && size <= d.room() }

// cutToPath returns size, or the smaller size that the path is known to carry.
func (d *datagramDriver) cutToPath(size int) int {
	if known := int(d.pathSize.Load()); known >= minPacketSize {
		return min(size, known)
	}
	return size
}

// gather accepts buf, which is d.gathered followed by a message of p that has size bytes.
func (d *datagramDriver) gather(p *port, buf []byte, size int) {
	if len(buf) > d.room() {
		d.flush()
		buf = append(buf[:0], buf[len(buf)-size:]...)
	}
	d.gathered = buf
	p.sent.add(size, datagramSerial(d.flushed))
}

// decline is gather for a message that goes by the stream instead.
func (d *datagramDriver) decline(p *port, buf []byte, size int) {
	// Keeping the larger buffer saves growing it again for the next message.
	if frame.Recycle(buf) != nil {
		d.gathered = buf[:len(buf)-size]
	}
	// An earlier message of the same pipe must get the lower number.
	if p.sent.last == datagramSerial(d.flushed) {
		d.flush()
	}
}

// flush sends the packet that has been gathered, if there is one.
func (d *datagramDriver) flush() {
	if len(d.gathered) == 0 {
		return
	}
	d.send(datagram.Packet, d.gathered)
	d.session.conn.countSent(d.overhead() + len(d.gathered))
	d.session.conn.tapSent(d.gathered, true)
	d.gathered = d.gathered[:0]
	d.flushed++
}

// nextHeader numbers a datagram, and tells the path of it.
func (d *datagramDriver) nextHeader(kind datagram.Kind, payload []byte) datagram.Header {
	d.session.number++
	d.path.Sent(time.Now(), kind, d.overhead()+len(payload))
	return datagram.Header{Number: uint32(d.session.number), Kind: kind}
}

func (d *datagramDriver) send(kind datagram.Kind, payload []byte) {
	if !d.canSend() {
		return
	}
	// What has waited for so long is stale, and the newest datagram matters most.
	if d.waiting.Size() > maxDatagramQueue {
		for range d.waiting.Len() {
			d.session.conn.dropLocked(errCongested)
		}
		d.waiting.Release()
		d.waiting = nil
	}
	var room [datagram.HeaderSize]byte
	d.waiting = d.waiting.Add(d.nextHeader(kind, payload).Append(room[:0]), payload)
	if !d.isWriting {
		d.isWriting = true
		go d.drain()
	}
}

// writeWaiting gives batches to the transport until none is waiting.
func (d *datagramDriver) writeWaiting() {
	c := d.session.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for d.waiting != nil && !c.ending.isShut {
		batch := d.waiting
		d.waiting = nil

		c.mu.Unlock()
		for i := range batch.Len() {
			if err := d.write(batch.At(i)); err != nil {
				c.drop(err)
			}
		}
		batch.Release()
		c.mu.Lock()
	}
	d.isWriting = false
}

// probePayload is the zeros of every probe.
var probePayload [datagram.MaxSealed]byte

// probeIfQuiet makes sure that some datagram is sent between two pings. The probe
// is as long as a challenge, so that a server may answer it with one.
func (d *datagramDriver) probeIfQuiet() {
	if d.path.IsQuiet() {
		d.send(datagram.Probe, probePayload[:datagram.ChallengeSize])
	}
	d.path.EndTick()
}

// report takes the pong of a periodic ping.
func (d *datagramDriver) report(now time.Time, ping datagram.Mark, arrived uint64) {
	for _, size := range d.path.Report(now, ping, arrived) {
		d.send(datagram.Probe, probePayload[:size-d.overhead()])
	}
	d.pathSize.Store(int32(d.path.Size()))
}

// probed takes the length of the payload of a probe that has arrived.
func (d *datagramDriver) probed(payloadSize uint64) {
	d.path.Probed(d.overhead() + int(min(payloadSize, datagram.MaxSealed)))
	d.pathSize.Store(int32(d.path.Size()))
}

// receive acts on an authentic datagram. It returns false if that is malformed or a replay.
func (d *datagramDriver) receive(data []byte) (_ datagram.Sighting, ok bool) {
	s := d.session
	header, payload, ok := datagram.Parse(data)
	if !ok {
		s.conn.dropLocked(errBadDatagram)
		return datagram.Sighting{}, false
	}
	isNew := d.replays.Admit(header.Number)
	if !isNew {
		s.conn.dropLocked(errReplayed)
		return datagram.Sighting{}, false
	}

	s.heard = time.Now()
	d.accepted++
	if d.accepted == 1 {
		// The peer need not wait for its next ping, and learns that probes are answered.
		s.send(session.Frame{Kind: session.Pong, Number: d.accepted})
		s.send(session.Frame{Kind: session.Probed})
	}
	if err := s.chargeBytes(session.UnreliableClass, len(payload)); err != nil {
		s.conn.dropLocked(err)
		if header.Kind == datagram.Packet {
			s.conn.tapRefused(payload, true, err)
		}
	} else {
		d.receivePayload(header, payload)
	}
	return datagram.Sighting{Kind: header.Kind, Payload: payload, IsNewest: header.Number == d.replays.Newest()}, true
}

func (d *datagramDriver) receivePayload(header datagram.Header, payload []byte) {
	s := d.session
	isClientOfUDP := s.conn.link.UDP != nil
	switch {
	case header.Kind == datagram.Packet:
		s.post(session.Parcel{Arrived: s.heard, Number: uint64(header.Number), IsDatagram: true}, payload)
	case header.Kind == datagram.Probe && len(payload) > datagram.ChallengeSize:
		s.send(session.Frame{Kind: session.Probed, Number: uint64(len(payload))})
	case header.Kind == datagram.Challenge && len(payload) == datagram.ChallengeSize && isClientOfUDP:
		d.send(datagram.Answer, payload)
	}
}

func (d *datagramDriver) readLayered(t Transport) {
	c := d.session.conn
	for {
		data, err := t.ReadPacket(datagram.MaxSealed)
		if err != nil {
			return // The peer's probes go unreported from now on, so it turns to the stream.
		}
		c.mu.Lock()
		if len(data) > datagram.MaxLayered {
			c.dropLocked(errBadDatagram)
		} else {
			d.receive(data)
		}
		c.mu.Unlock()
	}
}
