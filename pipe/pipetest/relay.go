package pipetest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/pkwire/pk/internal/udp"
)

// relayReadBuffer is small, so that a narrow link soon holds a TCP sender back.
const relayReadBuffer = 64 << 10

// A relay passes real sockets through a link.
type relay struct {
	link     *Link
	server   *net.UDPAddr // for TCP too
	listener *net.TCPListener
	socket   *net.UDPConn

	// Each client has a socket of its own towards the server, as behind a NAT.
	upstreams map[netip.AddrPort]*net.UDPConn
}

// Relay listens at address by TCP and by UDP, and passes both through the link to
// the same port of server, which may listen by either or both. It returns the
// address for clients. With "127.0.0.1:0", it picks a free port. It runs until
// [Link.Close].
func (l *Link) Relay(address, server string) (net.Addr, error) {
	target, err := net.ResolveUDPAddr("udp", server)
	if err != nil {
		return nil, fmt.Errorf("pipetest: %w", err)
	}
	listener, socket, err := listenByBoth(address)
	if err != nil {
		return nil, fmt.Errorf("pipetest: %w", err)
	}
	r := &relay{link: l, server: target, listener: listener, socket: socket, upstreams: map[netip.AddrPort]*net.UDPConn{}}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		r.close()
		return nil, fmt.Errorf("pipetest: %w", net.ErrClosed)
	}
	l.relays = append(l.relays, r)
	l.spawn(r.acceptStreams)
	l.spawn(func() { receiveDatagrams(socket, r.passUp) })
	return listener.Addr(), nil
}

// Rebind makes the datagrams of each relayed client reach the server from a new
// port, as a home router may. Replies to the old port are lost.
func (l *Link) Rebind() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.relays {
		r.closeUpstreams()
	}
}

func (l *Link) spawn(task func()) {
	l.tasks.Add(1)
	go func() {
		defer l.tasks.Done()
		task()
	}()
}

func listenByBoth(address string) (listener *net.TCPListener, socket *net.UDPConn, err error) {
	wanted, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, nil, err
	}
	// The port that the system picks for TCP may be taken for UDP.
	for range 10 {
		listener, err = net.ListenTCP("tcp", wanted)
		if err != nil {
			return nil, nil, err
		}
		bound, _ := listener.Addr().(*net.TCPAddr)
		socket, err = net.ListenUDP("udp", (*net.UDPAddr)(bound))
		if err == nil {
			udp.Prepare(socket)
			return listener, socket, nil
		}
		_ = listener.Close()
	}
	return nil, nil, err
}

func (r *relay) close() {
	_ = r.listener.Close()
	_ = r.socket.Close()
	r.closeUpstreams()
}

func (r *relay) closeUpstreams() {
	for _, upstream := range r.upstreams {
		_ = upstream.Close()
	}
	clear(r.upstreams)
}

func (r *relay) acceptStreams() {
	var pause udp.Backoff
	for {
		client, err := r.listener.AcceptTCP()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // as when the process is out of files
			pause.Wait()
		default:
			r.link.spawn(func() { r.passStream(client) })
		}
	}
}

func (r *relay) passStream(client *net.TCPConn) {
	server, err := net.DialTCP("tcp", nil, (*net.TCPAddr)(r.server))
	if err != nil {
		reset(client)
		return
	}
	l := r.link
	l.mu.Lock()
	clientEnd, serverEnd := l.newStream()
	clientEnd.onCut = func() { reset(client) }
	serverEnd.onCut = func() { reset(server) }
	l.mu.Unlock()

	l.spawn(func() { splice(server, serverEnd) })
	splice(client, clientEnd)
}

// splice copies both ways between a socket and an end of a stream, and then closes
// both. An orderly end is passed on as an orderly end, and a reset as a reset.
func splice(socket *net.TCPConn, end *streamEnd) {
	_ = socket.SetReadBuffer(relayReadBuffer)
	inputEnded := make(chan struct{})
	go func() {
		defer close(inputEnded)
		if _, err := io.Copy(end, socket); err != nil {
			end.sendReset()
			return
		}
		_ = end.CloseWrite()
	}()

	// If the socket cannot be written, the copy above finds it ended too.
	if _, err := io.Copy(socket, end); errors.Is(err, errReset) {
		reset(socket)
	}
	_ = socket.CloseWrite()
	<-inputEnded
	_ = socket.Close()
	_ = end.Close()
}

// reset closes socket so that its peer gets an error, and not an orderly end.
func reset(socket *net.TCPConn) {
	_ = socket.SetLinger(0)
	_ = socket.Close()
}

// receiveDatagrams returns once socket is closed. Any other error is one more loss.
func receiveDatagrams(socket *net.UDPConn, handle func(udp.Arrival)) {
	_ = udp.Receive(socket, handle, func(error) {})
}

// passUp takes a datagram from a client.
func (r *relay) passUp(a udp.Arrival) {
	client := a.Route()
	r.link.mu.Lock()
	defer r.link.mu.Unlock()
	r.link.up.sendDatagram(a.Data, func(datagram []byte) {
		if upstream, err := r.upstreamOf(client); err == nil {
			_, _ = upstream.Write(datagram) // a failure is one more loss
		}
	})
}

// passDown takes a datagram from the server.
func (r *relay) passDown(client udp.Route, datagram []byte) {
	r.link.mu.Lock()
	defer r.link.mu.Unlock()
	r.link.down.sendDatagram(datagram, func(datagram []byte) {
		_ = client.Send(r.socket, datagram) // a failure is one more loss
	})
}

// upstreamOf returns the socket by which client reaches the server. It needs the link's lock.
func (r *relay) upstreamOf(client udp.Route) (*net.UDPConn, error) {
	if upstream := r.upstreams[client.To]; upstream != nil {
		return upstream, nil
	}
	upstream, err := net.DialUDP("udp", nil, r.server)
	if err != nil {
		return nil, err
	}
	r.upstreams[client.To] = upstream
	r.link.spawn(func() {
		receiveDatagrams(upstream, func(a udp.Arrival) { r.passDown(client, a.Data) })
	})
	return upstream, nil
}
