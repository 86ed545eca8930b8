package clients_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// A witness is a player in Go, through which a test sees the game as the server has it.
type witness struct {
	conn *pipe.Conn

	mu      sync.Mutex
	tick    uint32
	people  map[uint16]protocol.Player
	movedAt map[string]uint32 // by name, the tick of the last change of place
	lines   []string
}

func joinInGo(t testing.TB, address string, join protocol.Join) *witness {
	w := &witness{people: map[uint16]protocol.Player{}, movedAt: map[string]uint32{}}
	w.conn = must(pipe.DialTCP(t.Context(), address, nil, protocol.Game, pipe.Config{}))
	t.Cleanup(func() { _ = w.conn.Close() }) // the server may have stopped

	receiver := must(protocol.Players.Receive(w.conn, 1000, func(e replica.Event[uint16, protocol.Player]) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if e.Change == replica.Removed || e.Entity.Name == "" {
			delete(w.people, e.Key)
			return nil
		}
		if e.Entity.At != w.people[e.Key].At {
			w.movedAt[e.Entity.Name] = e.Tick
		}
		w.people[e.Key] = *e.Entity
		return nil
	}))
	receiver.OnApplied(func(tick uint32) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.tick = tick
		return nil
	})

	mux := pipe.NewMux[*witness](protocol.Game)
	pipe.On(mux, protocol.Welcomes, func(*witness, protocol.Welcome) error { return nil })
	pipe.On(mux, protocol.Chats, func(w *witness, chat protocol.Chat) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.lines = append(w.lines, chat.From+": "+chat.Text)
		return nil
	})
	check(protocol.Joins.Send(w.conn, join))
	go func() { _ = mux.Serve(t.Context(), w.conn, w) }()
	return w
}

func (w *witness) say(text string) { check(protocol.Lines.SendNow(w.conn, protocol.Line{Text: text})) }

// await waits for a condition, which runs under the lock.
func (w *witness) await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return condition()
	}, patience, 10*time.Millisecond, what)
}

// named lists the players in sight who have a name. It needs the lock.
func (w *witness) named(name string) (players []protocol.Player) {
	for _, p := range w.people {
		if p.Name == name {
			players = append(players, p)
		}
	}
	return players
}

// awaitOne waits until exactly one player has a name and meets a condition, and returns the player.
func (w *witness) awaitOne(t *testing.T, name string, condition func(protocol.Player) bool) (player protocol.Player) {
	t.Helper()
	w.await(t, "one "+name, func() bool {
		players := w.named(name)
		if len(players) != 1 {
			return false
		}
		player = players[0]
		return condition(player)
	})
	return player
}

// awaitAdasRest waits until the player Ada has stood still for half a second, and not because of a wall.
func (w *witness) awaitAdasRest(t *testing.T) protocol.Player {
	t.Helper()
	const name = "Ada"
	return w.awaitOne(t, name, func(p protocol.Player) bool {
		isAtWall := min(p.At.X, p.At.Y) == 0 || max(p.At.X, p.At.Y) == 2048
		return w.tick >= w.movedAt[name]+10 && !isAtWall
	})
}

// awaitLine returns the lines that have come since the last call, up to and including last.
func (w *witness) awaitLine(t *testing.T, last string) (lines []string) {
	t.Helper()
	w.await(t, last, func() bool {
		count := slices.Index(w.lines, last) + 1
		lines = w.lines[:count]
		w.lines = w.lines[count:]
		return count > 0
	})
	return lines
}
