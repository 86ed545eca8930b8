package pipetest

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pkwire/pk/pipe"
)

// A Link is the network between clients and a server. Up is the direction from
// the clients, and down is the direction to them. All connections through one link
// share its rate, as the players of one household do. It is safe for concurrent use.
type Link struct {
	tasks sync.WaitGroup // the goroutines of relays

	// mu guards all that follows, and every stream, inbox and relay of the link.
	mu       sync.Mutex
	up, down direction
	streams  map[*streamEnd]struct{} // that are open
	relays   []*relay
	tap      func(up bool, datagram []byte)
	closed   bool
}

// A direction runs a lane on the clock. The lane carries functions, which are
// called on arrival with the link's lock held.
type direction struct {
	link  *Link
	lane  *Lane[func()]
	timer *time.Timer
}

// NewLink returns a link that has the same conditions in both directions.
func NewLink(seed uint64, conditions Conditions) *Link {
	l := &Link{streams: map[*streamEnd]struct{}{}}
	l.up = direction{link: l, lane: NewLane[func()](seed, conditions)}
	l.down = direction{link: l, lane: NewLane[func()](^seed, conditions)}
	return l
}

// Set changes the conditions of both directions.
func (l *Link) Set(conditions Conditions) {
	l.SetUp(conditions)
	l.SetDown(conditions)
}

// SetUp changes the conditions from the clients to the server.
func (l *Link) SetUp(conditions Conditions) { l.up.set(conditions) }

// SetDown changes the conditions from the server to the clients.
func (l *Link) SetDown(conditions Conditions) { l.down.set(conditions) }

// Stats returns the counters of each direction.
func (l *Link) Stats() (up, down Stats) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.up.lane.Stats(), l.down.lane.Stats()
}

// Tap makes the link call see with each datagram that arrives, in place of any
// earlier function. see must not keep or change the datagram, or use the link.
func (l *Link) Tap(see func(up bool, datagram []byte)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tap = see
}

// Pair returns the two ends of a new stream in memory, with datagrams beside it
// as in QUIC. Give them to [pipe.Connect] or [pipe.Server.Admit]. For a connection
// that has only a stream, as a WebSocket does, set Datagrams to nil in both.
func (l *Link) Pair() (client, server pipe.Link) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clientStream, serverStream := l.newStream()
	clientDatagrams, serverDatagrams := l.newDatagramEnds()
	client = pipe.Link{Stream: pipe.Stream(clientStream), Datagrams: clientDatagrams}
	server = pipe.Link{Stream: pipe.Stream(serverStream), Datagrams: serverDatagrams}
	return client, server
}

// Connect calls [pipe.Connect] on both ends of a new [Link.Pair], each for its own side.
func (l *Link) Connect(ctx context.Context, p *pipe.Protocol, config pipe.Config) (client, server *pipe.Conn, err error) {
	clientEnd, serverEnd := l.Pair()
	clientConfig, serverConfig := config, config
	clientConfig.AsServer = false
	serverConfig.AsServer = true
	serverResult := make(chan error)
	go func() {
		var err error
		server, err = pipe.Connect(ctx, serverEnd, p, serverConfig)
		serverResult <- err
	}()
	client, err = pipe.Connect(ctx, clientEnd, p, clientConfig)
	err = errors.Join(err, <-serverResult)
	if err == nil {
		return client, server, nil
	}
	for _, conn := range []*pipe.Conn{client, server} {
		if conn != nil {
			_ = conn.Close() // the other end's failure is the one to report
		}
	}
	return nil, nil, err
}

// Cut resets every stream at once, as a router does that has forgotten them. What
// has not been read is lost, and both ends get an error. New streams can be made.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for end := range l.streams {
		end.cut()
	}
}

// Close cuts every stream, stops every relay, and waits for their goroutines.
func (l *Link) Close() {
	l.mu.Lock()
	l.closed = true
	for _, r := range l.relays {
		r.close()
	}
	l.relays = nil
	l.up.stopTimer()
	l.down.stopTimer()
	l.mu.Unlock()

	l.Cut()
	l.tasks.Wait()
}

func (d *direction) set(conditions Conditions) {
	d.link.mu.Lock()
	defer d.link.mu.Unlock()
	d.lane.Set(time.Now(), conditions)
	d.deliver()
}

// sendDatagram sends a copy of datagram, which is given to arrive at the other end.
func (d *direction) sendDatagram(datagram []byte, arrive func(datagram []byte)) {
	datagram = bytes.Clone(datagram)
	d.lane.Send(time.Now(), func() {
		if tap := d.link.tap; tap != nil {
			tap(d == &d.link.up, datagram)
		}
		arrive(datagram)
	}, len(datagram))
	d.deliver()
}

// sendSegment sends size bytes of a stream, and calls arrive at the other end.
func (d *direction) sendSegment(size int, arrive func()) {
	d.lane.SendReliably(time.Now(), arrive, size)
	d.deliver()
}

// deliver hands over all that has arrived, and sets the timer for what comes next.
func (d *direction) deliver() {
	if d.link.closed {
		return
	}
	now := time.Now()
	for {
		arrive, ok := d.lane.Receive(now)
		if !ok {
			break
		}
		arrive()
	}
	next, ok := d.lane.Next()
	switch {
	case !ok:
		d.stopTimer()
	case d.timer == nil:
		d.timer = time.AfterFunc(next.Sub(now), d.wake)
	default:
		d.timer.Reset(next.Sub(now))
	}
}

func (d *direction) wake() {
	d.link.mu.Lock()
	defer d.link.mu.Unlock()
	d.deliver()
}

func (d *direction) stopTimer() {
	if d.timer != nil {
		d.timer.Stop()
	}
}
