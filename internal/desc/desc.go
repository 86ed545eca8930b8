// Package desc says what a type means on the wire. It has all that is needed to
// write the type in another language, and nothing about Go's memory.
//
// A [Message] has a root [Field]. A field is a place for a value, and has a
// [Type], of which there is one Go type for each kind. Some types have fields
// inside them, and those of a recursive type form a cycle.
//
// Invariants: a description is of one protocol version. It never changes once
// package schema has returned it. The text from Items and Canonical is part of
// fingerprints and locks, so no release may change what it says of a type.
package desc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Newest is the version that stands after every since and until.
const Newest = math.MaxInt32

// A Message describes the whole of one type in one protocol version.
type Message struct {
	Root *Field

	Changes // that the type mentions
}

// Name returns the first step of every path in the type.
func (m *Message) Name() string { return m.Root.Type.Origin().Name }

// Changes lists, in rising order, every since, until and migration of a type or a
// protocol. Its bytes can change at these versions alone.
type Changes []int

// Latest returns the lowest version, 1 at least, that has the newest layout.
func (c Changes) Latest() int {
	if len(c) == 0 {
		return 1
	}
	return max(1, c[len(c)-1])
}

// Snap returns the lowest version that has the same layout as version.
func (c Changes) Snap(version int) int {
	i, found := slices.BinarySearch(c, version)
	switch {
	case found:
		return version
	case i == 0:
		return 0
	default:
		return c[i-1]
	}
}

// Layouts returns the first version of each layout from oldest to newest, in rising order.
func (c Changes) Layouts(oldest, newest int) []int {
	starts := []int{oldest}
	for _, version := range c {
		if version > oldest && version <= newest {
			starts = append(starts, version)
		}
	}
	return starts
}

// A Protocol is a set of pipes in one version.
type Protocol struct {
	Version int
	Stamp   []byte // starts each plain datagram
	Pipes   []Pipe // by rising code
}

// A Pipe binds a name and a code to a message.
type Pipe struct {
	Name       string
	Code       byte
	Span       Span
	Unreliable bool
	Rides      bool // its messages wait for other traffic
	From       Side // that may send on it
	MaxMessage int  // bytes, with the code; 0 if the pipe sets no limit
	Message    *Message
	Call       *CallPart // nil unless it is one of the two pipes of a call
}

// A CallPart describes a pipe that carries the requests or the replies of a call.
// The pipe's message is a struct, whose field Value holds the user's value.
type CallPart struct {
	IsReply  bool
	Twin     byte // the code of the call's other pipe
	MaxValue int  // the bytes of the longest value, or AnyLength
}

// AnyLength is the MaxValue of a call that sets no limit.
const AnyLength = math.MaxInt32

// A Side is one end of a connection.
type Side uint8

// The sides.
const (
	EitherSide Side = iota
	Client
	Server
)

// Allows reports whether a pipe that is declared from s may be sent on by sender.
func (s Side) Allows(sender Side) bool { return s == EitherSide || sender == EitherSide || s == sender }

// A Span is the versions from Since up to, but not including, Until. An Until
// of zero is no end.
type Span struct{ Since, Until int }

// SetUntil ends s before version n. Zero would leave no version, so it is kept
// as a number that Check refuses.
func (s *Span) SetUntil(n int) { s.Until = cmp.Or(n, -1) }

// Check refuses a span that is empty or out of range.
func (s Span) Check() error {
	if s.Since < 0 || s.Until < 0 || max(s.Since, s.Until) >= Newest {
		return fmt.Errorf("since must be 0 or more, until 1 or more, and both below %d", Newest)
	}
	if s.Until != 0 && s.Since >= s.Until {
		return errors.New("since must be less than until; change one")
	}
	return nil
}

// Has reports whether version is in s.
func (s Span) Has(version int) bool {
	return version >= s.Since && (s.Until == 0 || version < s.Until)
}

// Covers reports whether every version of other is in s.
func (s Span) Covers(other Span) bool {
	endsNoEarlier := s.Until == 0 || other.Until != 0 && other.Until <= s.Until
	return s.Since <= other.Since && endsNoEarlier
}
