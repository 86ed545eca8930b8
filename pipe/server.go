package pipe

import (
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/udp"
)

// A Server takes connections of every kind for one protocol. It shakes hands
// with each in a goroutine of its own, so a slow client holds up no other.
type Server struct {
	protocol *Protocol
	config   Config
	ctx      context.Context // ends with Close
	stop     context.CancelCauseFunc
	arrivals chan *Conn
	tasks    sync.WaitGroup

	mu         sync.Mutex
	conns      map[*Conn]bool
	handshakes list.List // of context.CancelCauseFunc, oldest first
	closers    []func() error
	stats      ServerStats
}

// ServerStats are the counters of a server.
type ServerStats struct {
	Conns, Handshakes int // at present

	// Refused counts the handshakes that failed, and LastRefusal says why the last one did.
	Refused     uint64
	LastRefusal error

	// Dropped counts the UDP datagrams that were no connection's.
	Dropped uint64
}

var errCrowded = errors.New("pipe: newer handshakes have filled Config.MaxHandshakes")

// NewServer returns a server that does not listen yet.
func NewServer(p *Protocol, config Config) (*Server, error) {
	if _, err := p.newest(config.MaxVersion); err != nil {
		return nil, err
	}
	s := &Server{protocol: p, config: config.withDefaults(Frames), arrivals: make(chan *Conn), conns: map[*Conn]bool{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s, nil
}

// Stats returns the counters as they stand.
func (s *Server) Stats() ServerStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Conns, stats.Handshakes = len(s.conns), s.handshakes.Len()
	return stats
}

// ListenTCP listens at address by TCP, or by TLS if secure is not nil, and by UDP
// on the same port. It returns the address, for [DialTCP].
func (s *Server) ListenTCP(address string, secure *tls.Config) (net.Addr, error) {
	for tries := 1; ; tries++ {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		at, _ := listener.Addr().(*net.TCPAddr)
		socket, err := net.ListenUDP("udp", (*net.UDPAddr)(at))
		if err == nil {
			if secure != nil {
				listener = tls.NewListener(listener, secure)
			}
			return at, s.Listen(listener, socket)
		}
		_ = listener.Close()
		if tries == 10 { // with port 0, the next may be free for both
			return nil, err
		}
	}
}

// Listen starts to take streams from listener, and their datagrams from socket,
// which may be nil. It owns both from then on.
func (s *Server) Listen(listener net.Listener, socket *net.UDPConn) error {
	var hub *udpHub
	var err error
	if socket != nil {
		udp.Prepare(socket)
		hub = &udpHub{socket: socket, drop: s.countDrop}
		err = s.run(socket.Close, func() { _ = udp.Receive(socket, hub.receive, hub.drop) })
	}
	return errors.Join(err, s.run(listener.Close, func() {
		for pause := (udp.Backoff{}); s.ctx.Err() == nil; {
			switch stream, err := listener.Accept(); {
			case err == nil:
				pause = udp.Backoff{}
				s.arrive(func(context.Context) (Link, error) { return Link{Stream: Stream(stream)}, nil }, hub)
			case errors.Is(err, net.ErrClosed):
				return
			default: // as when the process is out of files
				pause.Wait()
			}
		}
	}))
}

func (s *Server) countDrop(error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Dropped++
}

// run starts a loop that closer ends.
func (s *Server) run(closer func() error, loop func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return errors.Join(ErrClosed, closer())
	}
	s.closers = append(s.closers, closer)
	s.spawn(loop)
	return nil
}

func (s *Server) spawn(task func()) {
	s.tasks.Add(1)
	go func() {
		defer s.tasks.Done()
		task()
	}()
}

// arrive shakes hands in the background, and keeps the connection for Accept.
func (s *Server) arrive(open func(context.Context) (Link, error), hub *udpHub) {
	s.spawn(func() {
		if c, err := s.admit(s.ctx, open, hub); err == nil {
			select {
			case s.arrivals <- c:
			case <-s.ctx.Done():
			}
		}
	})
}

// Accept waits for a connection from one of the server's listeners.
func (s *Server) Accept(ctx context.Context) (*Conn, error) {
	select {
	case c := <-s.arrivals:
		return c, nil
	case <-s.ctx.Done():
		return nil, ErrClosed
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Admit is [Connect] within the server's limits, for a link that came some other
// way than through its listeners. The connection is returned, and not given to Accept.
func (s *Server) Admit(ctx context.Context, link Link) (*Conn, error) {
	return s.admit(ctx, func(context.Context) (Link, error) { return link, nil }, nil)
}

func (s *Server) admit(ctx context.Context, open func(context.Context) (Link, error), hub *udpHub) (c *Conn, err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(s.ctx, func() { giveUp(ErrClosed) })()
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()

	s.mu.Lock()
	// The oldest gives way, or a few silent sockets could keep everyone out.
	if s.handshakes.Len() >= s.config.MaxHandshakes {
		oldest, _ := s.handshakes.Remove(s.handshakes.Front()).(context.CancelCauseFunc)
		oldest(errCrowded)
	}
	place := s.handshakes.PushBack(giveUp)
	s.mu.Unlock()

	link, err := open(ctx)
	if err == nil {
		c, err = start(ctx, link, s.protocol, s.config, terms{offered: true, watchful: true, hub: hub})
	}
	if err = s.enrol(c, place, err); err == nil {
		return c, nil
	}
	if c != nil {
		_ = c.CloseWithReason("the server is full, or is stopping") // err says more
	}
	return nil, err
}

// enrol ends a handshake, and counts its connection unless there is an error.
func (s *Server) enrol(c *Conn, handshake *list.Element, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handshakes.Remove(handshake)
	if err = cmp.Or(err, context.Cause(s.ctx)); err == nil && len(s.conns) >= s.config.MaxPeers {
		err = errFull
	}
	if err != nil {
		s.stats.Refused, s.stats.LastRefusal = s.stats.Refused+1, err
		return err
	}
	s.conns[c] = true
	context.AfterFunc(c.life, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return nil
}

// Close closes every connection, all at once, as [Conn.Close] does, and then the listeners.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop(ErrClosed)
	conns, closers := slices.Collect(maps.Keys(s.conns)), s.closers
	s.closers = nil
	s.mu.Unlock()

	results := make(chan error)
	for _, c := range conns {
		go func() { results <- c.Close() }()
	}
	var errs []error
	for range conns {
		errs = append(errs, <-results)
	}
	for _, closer := range closers {
		errs = append(errs, closer())
	}
	s.tasks.Wait()
	return errors.Join(errs...)
}
