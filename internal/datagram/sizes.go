package datagram

import "time"

// A sizeSearch notices a path that loses only large datagrams, and finds the size
// that does get through.
//
// It trusts the greatest size until datagrams are lost. It then suspects the
// longest that was sent, and tests that size with probes, which the peer answers
// on the stream. A link that loses nothing therefore pays nothing.
type sizeSearch struct {
	max, limit int

	peerAnswers            bool // The peer has shown that it answers probes.
	longest, longestBefore int  // of the packets in this interval, and in the previous one

	suspect  int // the size under test, or 0
	tries    int
	passed   int // the longest probe below suspect that was answered
	probedAt time.Time

	// These count intervals.
	untilTest             int
	untilClimb, climbWait int

	strikes int // for a peer that does not answer probes
}

// rungs are the sizes that a search tries. Among them are the payloads that fit
// the least MTU of IPv4, the least MTU of IPv6, and a usual tunnel.
var rungs = [...]int{64, 256, 384, safeSize, 768, 1024, 1232, 1392}

const (
	// safeSize is what the least MTU of IPv4 leaves for a datagram.
	safeSize = 548

	// maxTries sends five probes in all, so chance seldom loses every one.
	maxTries = 3

	// These count intervals.
	testWait       = 4
	firstClimbWait = 4
	lastClimbWait  = 60
	firstBlindWait = 60 // for a peer that does not answer probes
	lastBlindWait  = 1200

	maxStrikes = 3
)

func (s *sizeSearch) answer(size int) {
	s.peerAnswers = true
	s.limit = max(s.limit, min(size, s.max))
	if size >= s.suspect {
		s.suspect = 0
	} else if size >= rungs[0] {
		s.passed = max(s.passed, size)
	}
}

// step ends an interval, and returns the sizes of the probes to send.
func (s *sizeSearch) step(now time.Time, span interval) (probes []int) {
	longest := min(max(s.longest, s.longestBefore), s.limit)
	s.longestBefore = s.longest
	s.longest = 0
	s.untilTest = max(s.untilTest-1, 0)
	s.untilClimb = max(s.untilClimb-1, 0)

	switch {
	case s.suspect > 0:
		probes = s.testAgain()
	case span.lost > 0 && longest > rungs[0] && s.untilTest == 0:
		s.suspect = longest
		s.tries = 1
		s.passed = 0
		s.untilTest = testWait
		probes = []int{longest}
	case s.limit < s.max && s.untilClimb == 0:
		s.climbWait = min(2*s.climbWait, lastClimbWait)
		s.untilClimb = s.climbWait
		probes = append(rungsBetween(s.limit, s.max), s.max)
	}
	if len(probes) > 0 {
		s.probedAt = now
	}
	return probes
}

// testAgain goes on with a suspect whose probes have had no answer.
func (s *sizeSearch) testAgain() (probes []int) {
	if s.tries == maxTries {
		// If no smaller probe passed either, the trouble is not one of size.
		if s.passed > 0 {
			s.limit = s.passed
			s.climbWait = firstClimbWait
			s.untilClimb = firstClimbWait
		}
		s.suspect = 0
		return nil
	}
	s.tries++
	probes = []int{s.suspect, s.suspect}
	if s.tries == maxTries {
		probes = append(probes, rungsBetween(0, s.suspect)...)
	}
	return probes
}

func rungsBetween(low, high int) (sizes []int) {
	for _, size := range rungs {
		if low < size && size < high {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// infer ends an interval for a peer that does not answer probes, as no peer of
// the first two releases does. Counts cannot tell which datagrams were lost, so
// it falls straight to safeSize once the losses have matched the large datagrams
// several times running. Only real packets can show that the path has mended, and
// those are lost if it has not, so the tries are far apart.
func (s *sizeSearch) infer(span interval) {
	if s.limit < s.max {
		s.untilClimb--
		if s.untilClimb <= 0 {
			s.limit = s.max
			s.strikes = maxStrikes - 1 // One more bad interval ends the try.
		}
		return
	}

	lostAsMany := 4*span.lost >= 3*span.sentLarge
	switch {
	case span.sentLarge == 0:
	case !lostAsMany:
		s.strikes = 0
	case span.hasArrival || span.wentDark: // A long outage thus counts only once.
		s.strikes++
	}
	if s.strikes == maxStrikes {
		s.limit = min(s.limit, safeSize)
		s.climbWait = min(max(2*s.climbWait, firstBlindWait), lastBlindWait)
		s.untilClimb = s.climbWait
	}
}
