package pipe

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"hash"
	"net"
	"sync"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/udp"
)

// The parts of a UDP datagram that tie it to its stream, in bytes.
const (
	idSize        = 3
	tagSize       = 8
	keySize       = 32 // half for each direction, the client's first
	challengeSize = 8
)

// DatagramOverhead is the most that a connection adds to the messages of one
// datagram, in bytes.
const DatagramOverhead = idSize + datagramHeader + tagSize

var errForged = errors.New("pipe: the datagram is not from this connection's peer")

// A seal signs or checks the UDP datagrams of one direction.
type seal struct {
	mu  sync.Mutex
	id  []byte
	mac hash.Hash
	buf []byte
}

// newSeals returns those of a key frame's body.
func newSeals(idAndKey []byte) (fromClient, fromServer *seal) {
	id, key := bytes.Clone(idAndKey[:idSize]), idAndKey[idSize:]
	return &seal{id: id, mac: hmac.New(sha256.New, key[:keySize/2])}, &seal{id: id, mac: hmac.New(sha256.New, key[keySize/2:])}
}

// send gives write the datagram with its id and tag.
func (s *seal) send(datagram []byte, write func([]byte) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buf = append(append(s.buf[:0], s.id...), datagram...)
	s.mac.Reset()
	s.mac.Write(s.buf)
	s.buf = s.mac.Sum(s.buf)[:len(s.buf)+tagSize]
	return write(s.buf)
}

// open returns what is between the id and the tag, if the tag is right.
func (s *seal) open(sealed []byte) (datagram []byte, ok bool) {
	if len(sealed) < DatagramOverhead {
		return nil, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	end := len(sealed) - tagSize
	s.mac.Reset()
	s.mac.Write(sealed[:end])
	s.buf = s.mac.Sum(s.buf[:0])
	return sealed[idSize:end], hmac.Equal(s.buf[:tagSize], sealed[end:])
}

func (s *session) openSealedPath(own *seal, write func([]byte) error) {
	s.openPath(func(datagram []byte) error { return own.send(datagram, write) }, min(s.conn.config.PacketSize, SizeMTU1500), idSize+tagSize)
}

// openUDP starts a client's datagrams, with the id and key that the server sent.
func (s *session) openUDP(idAndKey []byte) {
	socket := s.conn.link.UDP
	own, peers := newSeals(idAndKey)
	s.openSealedPath(own, func(sealed []byte) error { return frame.WriteAll(socket, sealed) })
	s.probe()
	go s.readUDP(socket, peers)
}

func (s *session) readUDP(socket net.Conn, peers *seal) {
	c, buf := s.conn, make([]byte, SizeMTU1500)
	for pause, ended := (udp.Backoff{}), false; !ended; {
		n, err := socket.Read(buf)
		datagram, ok := peers.open(buf[:n])
		c.mu.Lock()
		switch ended = c.aborted; {
		case ended:
		case ok:
			s.receiveDatagram(datagram)
		default:
			c.dropLocked(cmp.Or(err, errForged))
		}
		if c.mu.Unlock(); err == nil {
			pause = udp.Backoff{}
		} else {
			pause.Wait()
		}
	}
}
