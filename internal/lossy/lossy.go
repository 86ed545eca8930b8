// Package lossy is a bad network on loopback, for tests and examples. A Relay
// stands between real sockets: it passes TCP on, and loses UDP datagrams.
package lossy

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// A Relay listens by TCP and UDP on one port, and passes all to a server.
type Relay struct {
	Loss    atomic.Int32 // of datagrams, in percent
	Frozen  sync.RWMutex // while it is locked, no stream moves
	Largest atomic.Int64 // datagram from the server, in bytes
	Down    atomic.Int64 // bytes from the server, by both

	server   string
	listener net.Listener
	socket   *net.UDPConn
	tasks    sync.WaitGroup

	mu       sync.Mutex
	random   *rand.Rand
	upstream map[netip.AddrPort]net.Conn // by client
	streams  []net.Conn
	last     []byte // datagram from a client
	closed   bool
}

// New returns a relay to the server at address, which loses the given percentage of datagrams.
func New(address string, loss int32) (r *Relay, err error) {
	r = &Relay{server: address, random: rand.New(rand.NewPCG(1, 2)), upstream: map[netip.AddrPort]net.Conn{}}
	r.Loss.Store(loss)
	for range 10 { // until a port is free for both
		if r.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, err
		}
		at, _ := r.listener.Addr().(*net.TCPAddr)
		if r.socket, err = net.ListenUDP("udp", (*net.UDPAddr)(at)); err == nil {
			r.spawn(r.acceptStreams)
			r.spawn(r.passUp)
			return r, nil
		}
		_ = r.listener.Close()
	}
	return nil, err
}

// Addr returns the address for clients.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

func (r *Relay) spawn(task func()) {
	r.tasks.Add(1)
	go func() {
		defer r.tasks.Done()
		task()
	}()
}

func (r *Relay) acceptStreams() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", r.server)
		r.mu.Lock()
		if err == nil && !r.closed {
			r.streams = append(r.streams, client, server)
			r.spawn(func() { r.copy(client, server, &r.Down) })
			r.spawn(func() { r.copy(server, client, new(atomic.Int64)) })
		} else if _ = client.Close(); err == nil {
			_ = server.Close()
		}
		r.mu.Unlock()
	}
}

func (r *Relay) copy(to, from net.Conn, count *atomic.Int64) {
	defer to.Close()
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		r.Frozen.RLock()
		count.Add(int64(n))
		r.Frozen.RUnlock()
		if _, failed := to.Write(buf[:n]); err != nil || failed != nil {
			return
		}
	}
}

func (r *Relay) loses() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.random.Int32N(100) < r.Loss.Load()
}

func (r *Relay) passUp() {
	for buf := make([]byte, 2048); ; {
		n, client, err := r.socket.ReadFromUDPAddrPort(buf)
		if err != nil {
			return
		}
		if up := r.upstreamOf(client, buf[:n]); up != nil && !r.loses() {
			_, _ = up.Write(buf[:n]) // a failure is one more loss
		}
	}
}

func (r *Relay) upstreamOf(client netip.AddrPort, datagram []byte) net.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last = append(r.last[:0], datagram...); r.upstream[client] == nil && !r.closed {
		if up, err := net.Dial("udp", r.server); err == nil {
			r.upstream[client] = up
			r.spawn(func() { r.passDown(up, client) })
		}
	}
	return r.upstream[client]
}

func (r *Relay) passDown(up net.Conn, client netip.AddrPort) {
	for buf := make([]byte, 2048); ; {
		n, err := up.Read(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		r.Down.Add(int64(n))
		r.mu.Lock()
		r.Largest.Store(max(r.Largest.Load(), int64(n)))
		r.mu.Unlock()
		if err == nil && !r.loses() {
			_, _ = r.socket.WriteToUDPAddrPort(buf[:n], client) // likewise
		}
	}
}

// LastDatagram returns the last one that a client sent.
func (r *Relay) LastDatagram() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Clone(r.last)
}

// Rebind makes each client's datagrams come from a new port, as a home router may.
func (r *Relay) Rebind() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, up := range r.upstream {
		_ = up.Close()
	}
	clear(r.upstream)
}

// Cut ends every stream.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, stream := range r.streams {
		_ = stream.Close()
	}
	r.streams = nil
}

// Close ends everything, and waits for that.
func (r *Relay) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	_, _ = r.listener.Close(), r.socket.Close()
	r.Cut()
	r.Rebind()
	r.tasks.Wait()
}
