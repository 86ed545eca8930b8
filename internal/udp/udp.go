// Package udp hides how operating systems differ over a server's UDP socket, and
// keeps the books of a listener of bare UDP.
//
// Invariant: on Linux, a reply leaves from the address that its peer asked for,
// even if the socket listens on all of them. Elsewhere the system picks one.
package udp

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// MaxDatagram is more than UDP can carry. A shorter buffer would cut a datagram
// off, which some systems report as an error and others not at all.
const MaxDatagram = 64 << 10

// An Arrival is a datagram, which is valid until its handler returns.
type Arrival struct {
	Data []byte
	From netip.AddrPort

	control []byte
}

// A Route is the way back to a peer.
type Route struct {
	To      netip.AddrPort
	control []byte
}

// Route returns the way back to the sender of a.
func (a Arrival) Route() Route { return Route{a.From, sourceControl(a.control)} }

// Send writes one datagram.
func (r Route) Send(socket *net.UDPConn, data []byte) error {
	if r.control != nil {
		_, _, err := socket.WriteMsgUDPAddrPort(data, r.control, r.To)
		if err == nil {
			return nil
		}
		// The source address may be gone, so the system gets to pick another.
	}
	_, err := socket.WriteToUDPAddrPort(data, r.To)
	return err
}

// receiveBuffer is the bytes that the system is asked to hold for a server's
// socket. All peers share them, so they must outlast one peer's flood while the
// reader waits for a processor. The system may grant less.
const receiveBuffer = 4 << 20

// Prepare readies a server's socket. Call it before the socket gets its first datagram.
func Prepare(socket *net.UDPConn) {
	if receiveBufferOf(socket) < receiveBuffer {
		_ = socket.SetReadBuffer(receiveBuffer) // The socket still works with the buffer that it has.
	}
	if addr, ok := socket.LocalAddr().(*net.UDPAddr); ok && addr.IP.IsUnspecified() {
		askForDestinations(socket)
	}
}

// Receive reads until the socket is closed, and returns that error. Any other
// error is about one datagram or one peer, and goes to failed.
func Receive(socket *net.UDPConn, handle func(Arrival), failed func(error)) error {
	data := make([]byte, MaxDatagram)
	control := make([]byte, 128)
	var pause Backoff
	for {
		n, controlSize, _, from, err := socket.ReadMsgUDPAddrPort(data, control)
		switch {
		case err == nil:
			pause = Backoff{}
			handle(Arrival{data[:n], from, control[:controlSize]})
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			failed(err)
			pause.Wait()
		}
	}
}

// A Backoff keeps a loop from spinning on an error that lasts.
type Backoff struct{ failures int }

// Wait notes a failure, and pauses if there have been many in a row.
func (b *Backoff) Wait() {
	const (
		tolerated = 16
		longest   = 50 // milliseconds
	)
	b.failures++
	if b.failures > tolerated {
		time.Sleep(time.Duration(min(b.failures-tolerated, longest)) * time.Millisecond)
	}
}

// passing is the errors that say nothing of the next datagram. The numbers are
// the same errors on Windows, where package syscall has no names for them.
var passing = []syscall.Errno{
	syscall.ENOBUFS, syscall.ENOMEM, syscall.EMSGSIZE, syscall.EAGAIN, syscall.EINTR, syscall.EPERM,
	syscall.ENETDOWN, syscall.ENETUNREACH, syscall.EHOSTUNREACH,
	10040, 10050, 10051, 10055, 10065,
}

// IsPassing reports whether err costs a connected socket one datagram, and no more.
func IsPassing(err error) bool {
	var code syscall.Errno
	return errors.As(err, &code) && slices.Contains(passing, code)
}
