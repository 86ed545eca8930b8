package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/protocol"
)

// Both sides send a hello, and then the roster of the version that the two
// hellos settle. docs/formats/connections.md specifies the bytes.

type hello struct {
	Magic          [3]byte
	Oldest, Newest uint32 `pk:"uvarint"`
}

type roster struct {
	Pipes []listing `pk:"maxlen=256"`
}

type listing struct {
	Code        uint8
	Fingerprint uint64
	Name        string `pk:"len=uint8"`
}

const (
	maxHello  = 64 // more than a hello needs, so that a later release can add to it
	maxRoster = 2 + 256*(10+protocol.MaxName)
)

var (
	magic = [3]byte{'p', 'k', 1}

	// A registry of their own keeps users' translators and limits out of these.
	hellos  = pk.MustCompile[hello](pk.WithRegistry(pk.NewRegistry()))
	rosters = pk.MustCompile[roster](pk.WithRegistry(pk.NewRegistry()))
)

// handshake sets c.view to the agreed version, or else closes c.
func (c *Conn) handshake(ctx context.Context, own terms) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { c.abort(context.Cause(ctx)) })
	common, err := c.agree(own)
	wasInTime := stop()
	if !wasInTime {
		err = context.Cause(ctx)
	}
	if err == nil {
		if common&offerUDP == 0 {
			own.hub = nil
		}
		if common&offerSession != 0 {
			c.beginSession(own.hub)
		}
		return nil
	}
	err = fmt.Errorf("pipe: handshake: %w", err)
	// A stranger may hold the socket only briefly.
	c.ending.lingerLimit = min(c.ending.lingerLimit, briefWait)
	// Our half is still written, so that the peer finds the same fault.
	_ = c.end(ctx, err, "")
	return err
}

// The bits of the byte that may follow a hello.
const (
	offerSession = 1 << iota
	offerUDP
)

// agree exchanges the hellos and the rosters, and returns the bits that both sides have offered.
func (c *Conn) agree(t terms) (common byte, err error) {
	var offer []byte
	if t.offersSession {
		offer = []byte{offerSession}
		if t.hub != nil || c.link.UDP != nil {
			offer[0] |= offerUDP
		}
	}
	// Any MinVersion above our newest version matches no peer. The cut keeps it in 32 bits.
	oldest := min(c.config.MinVersion, c.view.Version+1)
	own := hello{Magic: magic, Oldest: uint32(oldest), Newest: uint32(c.view.Version)}
	peer, rest, err := exchange(c, hellos, own, offer, maxHello)
	if err != nil {
		return 0, err
	}
	if peer.Magic != magic {
		return 0, errStranger
	}
	if len(offer) > 0 && len(rest) > 0 {
		common = offer[0] & rest[0]
	}
	return common, c.compareRosters(hellosOfBoth{own: own, peer: peer, isServer: c.config.AsServer})
}

func (c *Conn) compareRosters(both hellosOfBoth) error {
	version, err := both.version()
	if err != nil {
		return err
	}
	view, err := c.view.At(version)
	if err != nil {
		return err
	}
	ours := rosterOf(view)
	theirs, _, err := exchange(c, rosters, ours, nil, maxRoster)
	if err != nil {
		return err
	}
	if pipe, err := ours.compare(theirs); err != nil {
		return both.mismatch(LayoutDiffers, pipe, err.Error())
	}
	c.speak(view)
	return nil
}

var errStranger = fmt.Errorf("%w: what the peer sent is no handshake; if it has none, set Config.NoCheck", ErrMismatch)

// exchange sends a frame of own followed by more. It returns the value in the
// peer's frame, and the bytes that follow the value.
func exchange[T any](c *Conn, codec *pk.Codec[T], own T, more []byte, limit int) (peer T, rest []byte, err error) {
	packet, err := codec.Append(nil, &own)
	if err != nil {
		return peer, nil, err
	}
	c.mu.Lock()
	err = c.enqueue(packet, more)
	c.mu.Unlock()
	if err != nil {
		return peer, nil, err
	}
	packet, err = c.link.Stream.ReadPacket(limit)
	switch {
	case errors.Is(err, ErrTooLarge), errors.Is(err, pk.ErrInvalid):
		return peer, nil, errStranger
	case err != nil:
		return peer, nil, err
	}
	rest, err = codec.Consume(packet, &peer)
	if err != nil {
		return peer, nil, errStranger
	}
	return peer, rest, nil
}

func rosterOf(view *protocol.View) (r roster) {
	for i, e := range view.Table.Entries() {
		if b := view.Bindings[i]; b != nil {
			r.Pipes = append(r.Pipes, listing{e.Code, b.Fingerprint(), e.Name})
		}
	}
	return r
}

// compare returns the first pipe that differs, and how. It accepts a renamed pipe, but not
// a name that has moved to another code.
func (r roster) compare(peer roster) (pipe string, err error) {
	for _, ours := range r.Pipes {
		byName := slices.IndexFunc(peer.Pipes, func(l listing) bool { return l.Name == ours.Name })
		byCode := peer.placeOf(ours.Code)
		switch {
		case byName >= 0 && byName != byCode:
			return ours.Name, fmt.Errorf("%q has code %d here, and %d at the peer", ours.Name, ours.Code, peer.Pipes[byName].Code)
		case byCode < 0:
			return ours.Name, fmt.Errorf("the peer does not have %q (code %d); declare a new pipe with Since", ours.Name, ours.Code)
		case peer.Pipes[byCode].Fingerprint != ours.Fingerprint:
			return ours.Name, fmt.Errorf("%q (code %d) carries a different type at the peer; change a type with since and until", ours.Name, ours.Code)
		}
	}
	for _, theirs := range peer.Pipes {
		if r.placeOf(theirs.Code) < 0 {
			return theirs.Name, fmt.Errorf("only the peer has %q (code %d); declare a new pipe with Since", theirs.Name, theirs.Code)
		}
	}
	return "", nil
}

func (r roster) placeOf(code uint8) int {
	return slices.IndexFunc(r.Pipes, func(l listing) bool { return l.Code == code })
}
