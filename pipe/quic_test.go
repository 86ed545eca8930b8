package pipe

import (
	"fmt"
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/frame"
)

// These have the shapes of the errors of quic-go, which this module does not import.
// The module integration runs against the library itself.
type (
	ApplicationError struct {
		Remote    bool
		ErrorCode uint64
	}
	StreamError      ApplicationError
	IdleTimeoutError struct{}
	textError        string
)

func (*ApplicationError) Error() string  { return "application error" }
func (*StreamError) Error() string       { return "stream error" }
func (IdleTimeoutError) Error() string   { return "no recent network activity" }
func (IdleTimeoutError) Timeout() bool   { return true }
func (IdleTimeoutError) Temporary() bool { return false }
func (IdleTimeoutError) Unwrap() error   { return net.ErrClosed }
func (e textError) Error() string        { return string(e) }

func TestTheErrorsOfQUIC(t *testing.T) {
	page := &quicStream{mayBePage: true}
	native := &quicStream{}
	require.ErrorIs(t, native.translate(IdleTimeoutError{}), ErrIdle)
	require.Equal(t, io.EOF, native.translate(io.EOF))
	require.Equal(t, frame.ErrLeft, page.translate(io.EOF))

	for _, err := range []error{
		nil, net.ErrClosed, os.ErrDeadlineExceeded, textError("no struct"),
		&ApplicationError{Remote: false}, &StreamError{Remote: true},
	} {
		require.Equal(t, err, page.translate(err))
	}

	for code, isOrderly := range map[uint64]bool{0: true, 0x100: true, 1: false, 0x101: false} {
		err := fmt.Errorf("read: %w", &ApplicationError{Remote: true, ErrorCode: code})
		failure := fmt.Sprintf("the peer ended the session with code %d", code)
		require.ErrorContains(t, native.translate(err), failure)
		if isOrderly {
			require.ErrorIs(t, page.translate(err), frame.ErrLeft)
		} else {
			require.ErrorContains(t, page.translate(err), failure)
		}
	}
}
