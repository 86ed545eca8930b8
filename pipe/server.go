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
	given    Config          // as the user gave it, since a connection needs to know what was set
	config   Config          // with its defaults
	ctx      context.Context // ends with Close
	stop     context.CancelCauseFunc
	arrivals chan *Conn
	tasks    sync.WaitGroup
	totals   *totaller

	// tapping is held while a connection gets its place and its tap, so that SetTap
	// neither misses a connection nor taps it twice. It is taken before mu.
	tapping sync.Mutex
	tap     Tap

	mu         sync.Mutex
	conns      map[*Conn]*place
	handshakes list.List // of context.CancelCauseFunc, oldest first
	closers    []func() error
	stats      ServerStats
}

// A place is one of Config.MaxPeers. A connection keeps its place until it has
// both been accepted and ended, since until then the server holds what it received.
type place struct{ isAccepted, hasEnded bool }

// A linkOpener does whatever a new connection needs before its handshake.
type linkOpener func(context.Context) (Link, error)

// ServerStats are the counters of a server.
type ServerStats struct {
	// Conns counts the present connections, and those that have ended but have yet
	// to be accepted. Handshakes counts the present handshakes.
	Conns, Handshakes int

	// Refused counts the handshakes that failed, and LastRefusal gives the reason for the last failure.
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
	config.AsServer = true
	s := &Server{
		protocol: p,
		given:    config,
		config:   config.withDefaults(Frames),
		arrivals: make(chan *Conn),
		conns:    map[*Conn]*place{},
		totals:   newTotaller(p.table()),
		tap:      config.Tap,
	}
	s.given.Tap = nil // A connection is tapped only if it gets a place.
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s, nil
}

// Stats returns the counters as they stand.
func (s *Server) Stats() ServerStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Conns = len(s.conns)
	stats.Handshakes = s.handshakes.Len()
	return stats
}

func (s *Server) presentConns() []*Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.conns))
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
		// With port 0, the next try gets another port, which may be free for both.
		if tries == 10 {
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
	return errors.Join(err, s.run(listener.Close, func() { s.acceptStreams(listener, hub) }))
}

func (s *Server) acceptStreams(listener net.Listener, hub *udpHub) {
	var pause udp.Backoff
	for s.ctx.Err() == nil {
		stream, err := listener.Accept()
		switch {
		case err == nil:
			pause = udp.Backoff{}
			s.arrive(func(context.Context) (Link, error) { return Link{Stream: Stream(stream)}, nil }, hub)
		case errors.Is(err, net.ErrClosed):
			return
		default: // The process may be out of files.
			pause.Wait()
		}
	}
}

func (s *Server) countDrop(error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Dropped++
}

// run starts a loop in the background. Close calls closer to end that loop.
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
func (s *Server) arrive(open linkOpener, hub *udpHub) {
	s.spawn(func() {
		c, err := s.shakeHands(s.ctx, open, hub)
		if err != nil {
			return
		}
		select {
		case s.arrivals <- c:
		case <-s.ctx.Done():
			s.markAccepted(c) // Close deals with it.
		}
	})
}

// Accept waits for a connection from one of the server's listeners. The peer may
// have closed it already, and [Mux.Serve] then still handles what the peer sent.
func (s *Server) Accept(ctx context.Context) (*Conn, error) {
	select {
	case c := <-s.arrivals:
		s.markAccepted(c)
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
	return s.admit(ctx, func(context.Context) (Link, error) { return link, nil })
}

func (s *Server) admit(ctx context.Context, open linkOpener) (*Conn, error) {
	c, err := s.shakeHands(ctx, open, nil)
	if err != nil {
		return nil, err
	}
	s.markAccepted(c)
	return c, nil
}

// shakeHands returns a connection that has a place.
func (s *Server) shakeHands(ctx context.Context, open linkOpener, hub *udpHub) (c *Conn, err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	stopWatching := context.AfterFunc(s.ctx, func() { giveUp(ErrClosed) })
	defer stopWatching()
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()

	handshake := s.beginHandshake(giveUp)
	link, err := open(ctx)
	if err == nil {
		c, err = start(ctx, link, s.protocol, s.given, terms{offersSession: true, hasTimeout: true, hub: hub})
	}
	err = s.enrolAndTap(c, handshake, err)
	if err == nil {
		return c, nil
	}
	if c != nil {
		// The wait for a refused peer still counts as its handshake, which bounds such waits.
		_ = c.end(ctx, ErrClosed, "the server is full, or is stopping") // err says more.
		s.mu.Lock()
		s.handshakes.Remove(handshake)
		s.mu.Unlock()
	}
	return nil, err
}

func (s *Server) beginHandshake(giveUp context.CancelCauseFunc) *list.Element {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The oldest gives way, or a few silent sockets could keep everyone out.
	if s.handshakes.Len() >= s.config.MaxHandshakes {
		giveUpOldest, _ := s.handshakes.Remove(s.handshakes.Front()).(context.CancelCauseFunc)
		giveUpOldest(errCrowded)
	}
	return s.handshakes.PushBack(giveUp)
}

func (s *Server) enrolAndTap(c *Conn, handshake *list.Element, err error) error {
	s.tapping.Lock()
	defer s.tapping.Unlock()
	err = s.enrol(c, handshake, err)
	if err == nil {
		c.SetTap(s.tap)
	}
	return err
}

// enrol gives c a place, or counts a refusal. err is the handshake's, and c is nil if that failed.
func (s *Server) enrol(c *Conn, handshake *list.Element, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = cmp.Or(err, context.Cause(s.ctx))
	if err == nil {
		err = s.makeRoom()
	}
	if err == nil || c == nil {
		s.handshakes.Remove(handshake)
	}
	if err != nil {
		s.stats.Refused++
		s.stats.LastRefusal = err
		return err
	}
	s.conns[c] = new(place)
	c.totals = s.totals
	context.AfterFunc(c.life, func() {
		c.reportTotals()
		s.update(c, func(p *place) { p.hasEnded = true })
	})
	return nil
}

// makeRoom returns an error unless there is a free place. A peer with no session
// has no pings to show that it is alive, so its silence costs it its place only here.
func (s *Server) makeRoom() error {
	if len(s.conns) < s.config.MaxPeers {
		return nil
	}
	for c := range s.conns {
		if c.bareSilence() > s.config.IdleTimeout {
			c.abort(ErrIdle)
			delete(s.conns, c)
			return nil
		}
	}
	return errFull
}

func (s *Server) markAccepted(c *Conn) { s.update(c, func(p *place) { p.isAccepted = true }) }

// update changes the place of c, and frees that place if c no longer needs it.
func (s *Server) update(c *Conn, change func(*place)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.conns[c]
	if p == nil {
		return
	}
	change(p)
	if p.isAccepted && p.hasEnded {
		delete(s.conns, c)
	}
}

// Close closes every connection, all at once, as [Conn.Close] does, and then the listeners.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop(ErrClosed)
	conns := slices.Collect(maps.Keys(s.conns))
	closers := s.closers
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
