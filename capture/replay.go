package capture

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// Replay is [Read], and also gives the packets that were received to the handlers of mux.
// A server's capture thus plays its clients to a server's Mux, and a client's capture plays
// its server to a client's.
//
// Each record is yielded just before it is played, so the loop sets the pace: it may sleep
// until the record's Time, or run the game's ticks that are due. Handlers run one at a time,
// in the order of the capture, and never beside the loop. Only those of [pipe.OnSlowCall]
// run in goroutines of their own.
//
// join is called as each connection begins. It returns what handlers are given as the sender,
// and may attach receivers of worlds and snapshots to conn. conn has the version and the side
// of the captured connection, and drops what is sent on it.
//
// If join or a handler fails, that connection ends, and its record is yielded again with the
// error. The other connections go on if the loop does. The errors of Read come with no Conn.
func Replay[P any](r io.Reader, of *pipe.Protocol, mux *pipe.Mux[P], join func(conn *pipe.Conn, began Record) (P, error)) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		stage := stage[P]{protocol: of, mux: mux, join: join, playing: map[uint64]*player{}}
		defer stage.endAll()
		for record, err := range Read(r, of) {
			if !yield(record, err) || err != nil {
				return
			}
			if err := stage.play(record); err != nil {
				goesOn := yield(record, fmt.Errorf("capture: replaying connection %d: %w", record.Conn.ID, err))
				if !goesOn {
					return
				}
			}
		}
	}
}

// A stage is the connections of one replay.
type stage[P any] struct {
	protocol *pipe.Protocol
	mux      *pipe.Mux[P]
	join     func(*pipe.Conn, Record) (P, error)
	playing  map[uint64]*player // by ID
}

func (s *stage[P]) play(record Record) error {
	id := record.Conn.ID
	p := s.playing[id]
	switch {
	case record.Kind == pipe.EventBegan:
		return s.begin(record)
	case p == nil: // It has ended early.
		return nil
	case record.Kind == pipe.EventReceived:
		p.packet = record.Packet
		if isServed := p.resume(); isServed {
			return nil
		}
	case record.Kind != pipe.EventEnded:
		return nil
	}
	delete(s.playing, id)
	p.stop()
	return p.err
}

func (s *stage[P]) begin(record Record) error {
	ctx := context.Background()
	p := &player{view: record.Conn.view}
	// The limits were applied when the capture was made.
	config := pipe.Config{NoCheck: true, AsServer: record.Conn.IsServer, MaxPacket: frame.MaxSize, MaxQueue: frame.MaxSize}
	conn, err := pipe.Open(ctx, p, s.protocol, config)
	if err != nil {
		return err
	}
	from, err := s.join(conn, record)
	if err != nil {
		_ = conn.Close() // Nothing can be lost on it.
		return err
	}

	// Serve runs as a coroutine, which is suspended whenever it asks for a packet. So
	// handlers never overlap, and their panics reach the caller.
	next, stop := iter.Pull(func(suspend func(struct{}) bool) {
		p.suspend = suspend
		p.err = s.mux.Serve(ctx, conn, from)
	})
	p.stop = stop
	p.resume = func() bool {
		_, isServed := next()
		return isServed
	}
	if isServed := p.resume(); !isServed {
		_ = conn.Close() // Serve leaves it open if the Mux is of another protocol.
		return p.err
	}
	s.playing[record.Conn.ID] = p
	return nil
}

func (s *stage[P]) endAll() {
	for _, id := range slices.Sorted(maps.Keys(s.playing)) {
		s.playing[id].stop()
	}
}

// A player is the transport of one connection in a replay.
type player struct {
	view   *protocol.View
	packet []byte // for ReadPacket to return once it is resumed
	err    error  // of Serve

	suspend func(struct{}) bool // returns false once stop has been called
	resume  func() (isServed bool)
	stop    func()
}

// View implements protocol.Pinned.
func (p *player) View() *protocol.View { return p.view }

func (p *player) ReadPacket(int) ([]byte, error) {
	hasPacket := p.suspend(struct{}{})
	if !hasPacket {
		return nil, io.EOF
	}
	return p.packet, nil
}

func (*player) WritePacket([]byte) error { return nil }
func (*player) Close() error             { return nil }
func (*player) Mode() pipe.Mode          { return pipe.Frames }
