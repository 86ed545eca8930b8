package protocol

import "sync/atomic"

// A Speaker is what a pipe.Conn embeds, so that the other packages of this module
// can learn what the connection speaks, and users cannot.
type Speaker struct{ speech Speech }

// A Speech is what one end of a connection speaks.
type Speech struct {
	View     *View
	IsServer bool
	HasPings bool // so each side knows that the other lives, with no message

	// CaptureGap is 0 unless a capture is being written that lacks earlier packets of the
	// connection. It then has another value after each such gap.
	CaptureGap atomic.Int64
}

// A SpeakerHolder is a pointer to what embeds a Speaker.
type SpeakerHolder interface{ speaker() *Speaker }

func (s *Speaker) speaker() *Speaker { return s }

// SpeechOf returns the place where h keeps what it speaks.
func SpeechOf(h SpeakerHolder) *Speech { return &h.speaker().speech }

// A Pinned transport carries packets whose version is settled already, as a replay does.
type Pinned interface{ View() *View }
