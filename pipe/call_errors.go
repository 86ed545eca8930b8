package pipe

import (
	"errors"
	"fmt"
)

var (
	// ErrTooManyCalls is a call that was not sent, since Config.MaxCalls calls are waiting already.
	ErrTooManyCalls = errors.New("pipe: too many calls are waiting")
	// ErrCallInHandler is a call that was not sent, since its context comes from an
	// [OnCall] handler of the same connection, and that handler has not returned within
	// a quarter of a second, so it would hold up the reply.
	ErrCallInHandler = errors.New("pipe: an OnCall handler cannot wait for a call on its own connection; use OnSlowCall")
)

// A CallCode says why a peer answered a call with a failure. A later release may add codes.
type CallCode uint8

// The codes, as they are sent.
const (
	CallRefused    CallCode = 1 // The handler returned an error of [Refuse].
	CallFailed     CallCode = 2 // The handler returned another error.
	CallPanicked   CallCode = 3 // The handler panicked.
	CallUnhandled  CallCode = 4 // The peer has no handler of the call.
	CallBusy       CallCode = 5 // The peer is running its Config.MaxCalls slow handlers, and did not run this one.
	CallBadRequest CallCode = 6 // The request cannot be decoded or is too long, so the handler did not run.
	CallBadReply   CallCode = 7 // The handler succeeded, but its reply cannot be encoded or is too long.
)

var callCodeNames = map[CallCode]string{
	CallRefused:    "refused",
	CallFailed:     "failed",
	CallPanicked:   "panicked",
	CallUnhandled:  "unhandled",
	CallBusy:       "busy",
	CallBadRequest: "bad_request",
	CallBadReply:   "bad_reply",
}

// String returns the name that generated clients give the code, such as "bad_request".
func (code CallCode) String() string {
	if name, isKnown := callCodeNames[code]; isKnown {
		return name
	}
	return fmt.Sprint("code_", uint8(code))
}

// A CallError is a peer's answer that a call has failed.
//
// A handler that returns a CallError, as from a call of its own to another server,
// does not pass its text on. Only [Refuse] sends text.
type CallError struct {
	Code CallCode
	Text string // what the handler gave to Refuse; a stranger's text
}

// Error returns the code, and the text in quotes if there is any.
func (e *CallError) Error() string {
	if e.Text == "" {
		return fmt.Sprintf("the call was answered with %q", e.Code)
	}
	return fmt.Sprintf("the call was answered with %q: %q", e.Code, e.Text)
}

// Refuse returns an error whose text is meant for the caller. If a call's handler
// returns it, even wrapped, the caller gets [CallRefused] with that text alone.
//
// A text of more than 1,024 bytes is left out, and is reported to [Mux.OnCallError].
func Refuse(text string) error { return &refusal{text} }

type refusal struct{ text string }

func (r *refusal) Error() string { return r.text }
