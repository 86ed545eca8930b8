package datagram

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"hash"
)

// The parts that tie a UDP datagram to its stream, in bytes.
const (
	idSize  = 3
	tagSize = 8
	keySize = 16

	// SealSize is what a Seal adds to a datagram.
	SealSize = idSize + tagSize

	// SecretSize is the length of a Secret.
	SecretSize = idSize + 2*keySize
)

// An ID starts each UDP datagram, and tells a server whose it claims to be.
type ID [idSize]byte

// IDOf returns the ID of a sealed datagram, padded with zeros if that is too short.
func IDOf(sealed []byte) (id ID) {
	copy(id[:], sealed)
	return id
}

// A Secret is what a server sends on the stream: an ID, the client's key, and the server's key.
type Secret [SecretSize]byte

// NewSecret returns a random secret.
func NewSecret() (s Secret) {
	fillRandomly(s[:])
	return s
}

func fillRandomly(b []byte) {
	if _, err := rand.Read(b); err != nil {
		panic(err) // as package rand itself does from Go 1.24 on
	}
}

// ID returns the ID of the datagrams of both directions.
func (s *Secret) ID() ID { return IDOf(s[:]) }

// ClientSeal returns a seal for the datagrams that the client sends.
func (s *Secret) ClientSeal() *Seal { return s.seal(s[idSize : idSize+keySize]) }

// ServerSeal returns a seal for the datagrams that the server sends.
func (s *Secret) ServerSeal() *Seal { return s.seal(s[idSize+keySize:]) }

func (s *Secret) seal(key []byte) *Seal { return &Seal{id: s.ID(), mac: hmac.New(sha256.New, key)} }

// A Seal signs or checks the UDP datagrams of one direction. It is not safe for concurrent use.
type Seal struct {
	id  ID
	mac hash.Hash
	buf []byte
}

// Sign returns the datagram between its ID and its tag. The result is valid until the next call.
func (s *Seal) Sign(datagram []byte) (sealed []byte) {
	s.buf = append(s.buf[:0], s.id[:]...)
	s.buf = append(s.buf, datagram...)
	size := len(s.buf) + tagSize
	s.mac.Reset()
	s.mac.Write(s.buf)
	s.buf = s.mac.Sum(s.buf)
	return s.buf[:size]
}

// Open returns what is between the ID and the tag, if the tag is right and the
// length is one that a sender may use.
func (s *Seal) Open(sealed []byte) (datagram []byte, ok bool) {
	if len(sealed) < SealSize+HeaderSize || len(sealed) > MaxSealed {
		return nil, false
	}
	tagStart := len(sealed) - tagSize
	s.mac.Reset()
	s.mac.Write(sealed[:tagStart])
	s.buf = s.mac.Sum(s.buf[:0])
	if !hmac.Equal(s.buf[:tagSize], sealed[tagStart:]) {
		return nil, false
	}
	return sealed[idSize:tagStart], true
}
