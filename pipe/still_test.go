package pipe

import (
	"cmp"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// A scripted transport reads what its function returns, and counts its closes.
type scripted struct {
	mode   Mode
	read   func() ([]byte, error)
	closes atomic.Int32
}

func (s *scripted) Mode() Mode                     { return s.mode }
func (s *scripted) ReadPacket(int) ([]byte, error) { return s.read() }
func (*scripted) WritePacket([]byte) error         { return io.ErrClosedPipe }

func (s *scripted) Close() error {
	s.closes.Add(1)
	return nil
}

// A swelling takes one byte on the wire, and eight in memory.
type swelling struct {
	N uint64 `pk:"uint8"`
}

var (
	counts = Define[uint64]("count", 1)
	words  = Define[string]("word", 2).MaxBytes(4)
	lists  = Define[[]swelling]("list", 3)
	sums   = DefineCall[[]swelling, uint8]("sum", 4, 5)
)

func stillProtocol(opts ...pk.Option) *Protocol {
	return MustProtocol(List(counts, words, lists, sums), opts...)
}

// stillConn returns a connection that does nothing by itself. Its packets stay in its queue.
func stillConn(t *testing.T, stream *scripted, config Config, opts ...pk.Option) *Conn {
	t.Helper()
	view, err := stillProtocol(opts...).table().Newest()
	require.NoError(t, err)
	config.NoCheck = true
	config.MaxDelay = cmp.Or(config.MaxDelay, -1)
	config.Timeout = time.Hour
	config.PingInterval = time.Hour
	c := newConn(Link{Stream: stream}, view, config.withDefaults(stream.mode))
	c.queue.write = func() {}
	t.Cleanup(func() {
		c.abort(ErrClosed)
		<-c.Done()
	})
	return c
}

// stillSession returns the session of a still connection. It has no reader, and never ticks.
func stillSession(t *testing.T, config Config) *sessionDriver {
	t.Helper()
	c := stillConn(t, &scripted{}, config)
	s := &sessionDriver{conn: c, heard: time.Now(), pinger: time.NewTimer(time.Hour)}
	s.datagrams.session = s
	s.inboxChanged.L = &c.mu
	c.session = s
	return s
}
