package pipe

import (
	"fmt"
	"io"
	"net"

	"github.com/pkwire/pk/internal/frame"
)

// A Transport moves packets to and from one peer. A connection makes one read
// and one write at a time, and calls Close once, which must interrupt both.
//
// If it has the method RemoteAddr of a [net.Conn], [Conn.RemoteAddr] uses it.
type Transport interface {
	// ReadPacket returns the next packet, which need only be valid until the
	// next call. It returns [io.EOF] once the peer has closed. The caller refuses
	// a packet longer than limit, so it need not be read.
	ReadPacket(limit int) ([]byte, error)

	// WritePacket sends a packet, and does not keep it.
	WritePacket(packet []byte) error

	Close() error
	Mode() Mode
}

// A Mode is what a transport promises.
type Mode uint8

// The modes.
const (
	// Frames arrive whole, once each and in order.
	Frames Mode = iota
	// Datagrams arrive whole, but may be lost, repeated or reordered.
	Datagrams
	// Bytes arrive in order, but cut anywhere. There is no handshake.
	Bytes
)

// socket is what the built-in transports share.
type socket struct{ io.ReadWriteCloser }

// newSocket turns Nagle's algorithm off, since a Conn does its own gathering.
func newSocket(conn io.ReadWriteCloser) socket {
	for inner := conn; ; {
		switch c := inner.(type) {
		case interface{ SetNoDelay(bool) error }:
			_ = c.SetNoDelay(true) // a dead socket shows itself at the first write
		case interface{ NetConn() net.Conn }: // as under TLS
			inner = c.NetConn()
			continue
		}
		return socket{conn}
	}
}

func (s socket) RemoteAddr() net.Addr { return remoteAddr(s.ReadWriteCloser) }

func remoteAddr(of io.Closer) net.Addr {
	if conn, ok := of.(interface{ RemoteAddr() net.Addr }); ok {
		return conn.RemoteAddr()
	}
	return nil
}

// Stream returns the transport for a stream such as TCP or TLS. Each packet is
// framed by its length, as a uvarint.
func Stream(conn io.ReadWriteCloser) Transport {
	return &framed{newSocket(conn), frame.NewReader(conn), frame.Writer{W: conn}}
}

type framed struct {
	socket
	in  *frame.Reader
	out frame.Writer
}

func (*framed) Mode() Mode { return Frames }

func (f *framed) WritePacket(packet []byte) error { return f.out.Write(packet) }

func (f *framed) ReadPacket(limit int) ([]byte, error) {
	size, err := f.in.Length()
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, packetTooLarge(size, limit)
	}
	return f.in.Next(size)
}

func packetTooLarge(size, limit int) error {
	return fmt.Errorf("%w: the peer sent a packet of %d bytes, and Config.MaxPacket allows %d", ErrTooLarge, size, limit)
}

// Unframed returns the transport for a stream that is nothing but messages, as
// some existing clients speak. It has no handshake.
func Unframed(conn io.ReadWriteCloser) Transport { return &raw{socket: newSocket(conn), mode: Bytes} }

// Datagram returns the transport for a connected socket that keeps the bounds
// of packets, such as [net.DialUDP] returns.
func Datagram(conn io.ReadWriteCloser) Transport {
	return &raw{socket: socket{conn}, mode: Datagrams}
}

// maxDatagram is more than UDP can carry. A shorter buffer would cut a datagram
// off, which some systems report as an error and others not at all.
const maxDatagram = 64 << 10

// raw is a transport on which each read and write is a packet.
type raw struct {
	socket
	mode Mode
	buf  []byte
	err  error // that came with the last bytes
}

func (r *raw) Mode() Mode { return r.mode }

func (r *raw) WritePacket(packet []byte) error {
	_, err := r.Write(packet)
	return err
}

func (r *raw) ReadPacket(limit int) ([]byte, error) {
	size := maxDatagram
	if r.mode == Bytes {
		size = min(limit, 4096)
	}
	if len(r.buf) < size {
		r.buf = make([]byte, size)
	}
	var n int
	if r.err == nil {
		n, r.err = r.Read(r.buf[:size])
	}
	if n == 0 {
		return nil, r.err
	}
	return r.buf[:n], nil
}
