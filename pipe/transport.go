package pipe

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/udp"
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

// A socket is what the built-in transports share.
type socket struct {
	io.ReadWriteCloser
	reading   sync.Mutex // held in each read, so that linger can take over
	lingering atomic.Bool
	lastRead  frame.Moment
}

// A lingerer can wait for its peer to close. Closing a TCP socket that has
// unread input resets it, and the peer loses what it has not read yet.
type lingerer interface {
	halves() halfCloser
	linger(timeout time.Duration)
}

type halfCloser interface {
	CloseWrite() error
	SetReadDeadline(time.Time) error
}

func canLinger(t Transport) bool {
	l, ok := t.(lingerer)
	return ok && t.Mode() != Datagrams && l.halves() != nil
}

func (s *socket) halves() halfCloser {
	h, _ := s.ReadWriteCloser.(halfCloser)
	return h
}

// linger closes the side that writes, and drops input until the peer has closed too.
func (s *socket) linger(timeout time.Duration) {
	h := s.halves()
	s.lingering.Store(true)
	if err := h.SetReadDeadline(time.Now()); err != nil { // which interrupts a read
		return
	}
	s.reading.Lock()
	s.reading.Unlock() //nolint:staticcheck // it only waits for that read to end
	if err := h.CloseWrite(); err != nil {
		return
	}
	if err := h.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, s.ReadWriteCloser) // Any error ends the wait.
}

func (s *socket) Read(b []byte) (int, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.lingering.Load() {
		return 0, net.ErrClosed
	}
	n, err := s.ReadWriteCloser.Read(b)
	if n > 0 {
		s.lastRead.Set(time.Now())
	}
	return n, err
}

// LastRead implements frame.Watched.
func (s *socket) LastRead() time.Time { return s.lastRead.Get() }

// Cut implements frame.Cutter, for a stream that needs it.
func (s *socket) Cut() {
	if cutter, ok := s.ReadWriteCloser.(frame.Cutter); ok {
		cutter.Cut()
	}
}

// A resetter can end its stream so that even a peer with no session sees a failure.
type resetter interface{ reset() }

func (s *socket) reset() {
	if tcp, ok := findLayer[*net.TCPConn](s.ReadWriteCloser); ok {
		// Either call fails only on a socket that has ended already.
		_ = tcp.SetLinger(0)
		_ = tcp.Close()
	}
}

// findLayer returns conn, or the first connection beneath it, that is a T. TLS has
// a connection beneath it.
func findLayer[T any](conn io.ReadWriteCloser) (layer T, ok bool) {
	for {
		layer, ok = conn.(T)
		wrapper, isWrapper := conn.(interface{ NetConn() net.Conn })
		if ok || !isWrapper {
			return layer, ok
		}
		conn = wrapper.NetConn()
	}
}

// Close interrupts a read and a write, even where the stream's own Close does not.
func (s *socket) Close() error {
	_, isConn := s.ReadWriteCloser.(net.Conn)
	if timed, ok := s.ReadWriteCloser.(interface{ SetDeadline(time.Time) error }); ok && !isConn {
		_ = timed.SetDeadline(time.Now()) // Close reports a stream that is broken
	}
	return s.ReadWriteCloser.Close()
}

// newSocket turns Nagle's algorithm off, since a Conn does its own gathering.
func newSocket(conn io.ReadWriteCloser) *socket {
	if tcp, ok := findLayer[interface{ SetNoDelay(bool) error }](conn); ok {
		_ = tcp.SetNoDelay(true) // A dead socket shows itself at the first write.
	}
	return &socket{ReadWriteCloser: conn}
}

func (s *socket) RemoteAddr() net.Addr { return remoteAddr(s.ReadWriteCloser) }

func remoteAddr(of io.Closer) net.Addr {
	if conn, ok := of.(interface{ RemoteAddr() net.Addr }); ok {
		return conn.RemoteAddr()
	}
	return nil
}

// Stream returns the transport for a stream such as TCP or TLS. Each packet is
// framed by its length, as a uvarint.
func Stream(conn io.ReadWriteCloser) Transport {
	s := newSocket(conn)
	return &framed{s, frame.NewReaderSize(s, readBuffer), frame.Writer{W: conn}}
}

// readBuffer holds any packet of an MTU size. Every connection keeps one, even while idle.
const readBuffer = 2048

type framed struct {
	*socket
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

// Unframed returns the transport for a stream that is nothing but messages, as
// some existing clients speak. It has no handshake.
func Unframed(conn io.ReadWriteCloser) Transport { return &raw{socket: newSocket(conn), mode: Bytes} }

// Datagram returns the transport for a connected socket that keeps the bounds
// of packets, such as [net.DialUDP] returns.
func Datagram(conn io.ReadWriteCloser) Transport {
	return &raw{socket: &socket{ReadWriteCloser: conn}, mode: Datagrams}
}

// A raw is a transport on which each read and write is a packet.
type raw struct {
	*socket
	mode Mode
	buf  []byte
	err  error // that came with the last bytes
}

func (r *raw) Mode() Mode { return r.mode }

func (r *raw) WritePacket(packet []byte) error {
	return frame.WriteAll(r, packet)
}

func (r *raw) ReadPacket(limit int) ([]byte, error) {
	size := udp.MaxDatagram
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
		err := r.err
		r.err = nil // On a datagram socket, the next read may succeed.
		return nil, err
	}
	return r.buf[:n], nil
}
