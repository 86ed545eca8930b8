package pipe

import (
	"fmt"
	"math"
)

// A MismatchReason says why a client and a server cannot talk.
type MismatchReason uint8

// The reasons.
const (
	// ClientTooOld means that the server no longer speaks any version of the client's.
	ClientTooOld MismatchReason = iota + 1
	// ClientTooNew means that the server does not yet speak any version of the client's.
	ClientTooNew
	// LayoutDiffers means that the sides share a version, but disagree on a pipe in it.
	LayoutDiffers
)

// String returns the reason in words.
func (r MismatchReason) String() string {
	switch r {
	case ClientTooOld:
		return "the client is too old"
	case ClientTooNew:
		return "the client is too new"
	case LayoutDiffers:
		return "the layouts differ"
	default:
		return fmt.Sprintf("MismatchReason(%d)", uint8(r))
	}
}

// A MismatchError is a handshake that failed because the two sides have no protocol in
// common. Each side gets one. It also matches [ErrMismatch].
//
// [Open] and [Connect] count their own side as the client, unless Config.AsServer is set.
type MismatchError struct {
	Reason MismatchReason

	// These are the versions that each side speaks. A side with no lower limit has 0 as its oldest.
	ClientOldest, ClientNewest int
	ServerOldest, ServerNewest int

	// Pipe names the first pipe that differs, if Reason is LayoutDiffers. It may be a stranger's text.
	Pipe string

	detail string
}

// Error returns the reason, with the versions or the pipe.
func (e *MismatchError) Error() string {
	if e.Reason == LayoutDiffers {
		return fmt.Sprintf("%v in version %d: %s", ErrMismatch, min(e.ClientNewest, e.ServerNewest), e.detail)
	}
	return fmt.Sprintf("%v: %s: %v", ErrMismatch, e.detail, e.Reason)
}

// Unwrap returns [ErrMismatch].
func (*MismatchError) Unwrap() error { return ErrMismatch }

// hellosOfBoth is the first frame of each side of a handshake.
type hellosOfBoth struct {
	own, peer hello
	isServer  bool // this side is
}

// version returns the newest version that both sides speak.
func (h hellosOfBoth) version() (int, error) {
	version := min(h.own.Newest, h.peer.Newest)
	if version >= max(h.own.Oldest, h.peer.Oldest) {
		return int(version), nil
	}
	err := h.mismatch(ClientTooNew, "", fmt.Sprintf("this side speaks versions %d to %d, and the peer %d to %d",
		h.own.Oldest, h.own.Newest, h.peer.Oldest, h.peer.Newest))
	if err.ClientNewest < err.ServerOldest {
		err.Reason = ClientTooOld
	}
	return 0, err
}

func (h hellosOfBoth) mismatch(reason MismatchReason, pipe, detail string) *MismatchError {
	client, server := h.own, h.peer
	if h.isServer {
		client, server = server, client
	}
	// A stranger may name a version that an int of 32 bits cannot hold.
	number := func(version uint32) int { return int(min(version, math.MaxInt32)) }
	return &MismatchError{
		Reason:       reason,
		ClientOldest: number(client.Oldest),
		ClientNewest: number(client.Newest),
		ServerOldest: number(server.Oldest),
		ServerNewest: number(server.Newest),
		Pipe:         pipe,
		detail:       detail,
	}
}
