package datagram

import (
	"bytes"
	"net/netip"
	"time"
)

// An Address is where a server sends one client's datagrams.
//
// Anyone who sees a datagram can send it on from another address, so a signature
// does not prove the address. The client must answer a challenge from there.
// Until it has, that address gets no more bytes than it has sent.
type Address struct {
	proven netip.AddrPort

	candidate    netip.AddrPort
	challenge    [ChallengeSize]byte
	allowance    int // bytes that the candidate has sent, less the bytes that it has been sent
	challengedAt time.Time
}

const (
	// challengeInterval is the least time between two challenges to one address.
	challengeInterval = 50 * time.Millisecond

	sealedChallengeSize = SealSize + HeaderSize + ChallengeSize
)

// A Sighting is a datagram that is authentic and is no replay.
type Sighting struct {
	From     netip.AddrPort
	Kind     Kind
	Payload  []byte
	IsNewest bool // No datagram with a higher number has come.
}

// See takes a datagram. It returns the payload of a challenge, if one is to be
// sent to s.From, and reports whether s.From has just become the client's address.
func (a *Address) See(now time.Time, s Sighting) (challenge []byte, hasMoved bool) {
	if s.From == a.proven {
		return nil, false
	}
	isAnswer := s.From == a.candidate && s.Kind == Answer && bytes.Equal(s.Payload, a.challenge[:])
	if isAnswer {
		*a = Address{proven: s.From}
		return nil, true
	}
	// A delayed datagram from an old address must not start a move back.
	if !s.IsNewest {
		return nil, false
	}
	if s.From != a.candidate {
		*a = Address{proven: a.proven, candidate: s.From}
		fillRandomly(a.challenge[:])
	}

	a.allowance = min(a.allowance+SealSize+HeaderSize+len(s.Payload), MaxSealed)
	if a.allowance < sealedChallengeSize || now.Sub(a.challengedAt) < challengeInterval {
		return nil, false
	}
	a.allowance -= sealedChallengeSize
	a.challengedAt = now
	return a.challenge[:], false
}
