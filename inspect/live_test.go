package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

type (
	thing  interface{ isThing() }
	walker struct {
		Name  string        `pk:"key"`
		X     int           `pk:"min=0,max=1000000,step=5"`
		Wait  time.Duration `pk:"min=0s,max=1m,step=100ms"`
		Seen  time.Time     `pk:"step=1s"`
		Cargo []uint16
	}
	door struct {
		Name   string `pk:"key"`
		IsOpen bool
	}
)

func (walker) isThing() {}
func (*door) isThing()  {}

func thingsAt(tick int) []thing {
	return []thing{
		walker{
			Name: "\x1b[2JAda", X: 15 * tick, Wait: time.Duration(tick%600) * 100 * time.Millisecond,
			Seen: time.Unix(int64(tick), 0), Cargo: []uint16{1, uint16(tick / 8)},
		},
		&door{"gate", tick/3%2 == 0},
	}
}

// Both ends of a real connection on a bad link are recorded, while its world learns and then changes.
func TestBothEndsOfALiveGame(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[thing](registry, pk.Case[walker](1), pk.Case[*door](2)))
	own, ctx := pk.WithRegistry(registry), context.Background()
	things := replica.Define[string, thing]("things", 1, 2).FromServer().WithModels(3, 4)
	kits := snapshot.Define[kit]("kit", 5, 6).FromServer()
	game := pipe.MustProtocol(pipe.List(things, kits), own)

	learner := must(replica.NewLearner[string, thing](own))
	for tick := range 100 {
		require.NoError(t, learner.Observe(thingsAt(tick)))
	}
	model := must(learner.Model())

	link := pipetest.NewLink(1, pipetest.Conditions{Delay: 3 * time.Millisecond, Loss: 0.15, Duplicate: 0.1})
	defer link.Close()
	client, server, err := link.Connect(ctx, game, pipe.Config{Timeout: time.Minute})
	require.NoError(t, err)
	receiver := must(things.Receive(client, 10, nil))
	require.NoError(t, kits.Receive(client, func(*kit) error { return nil }))
	sender := must(things.Sender(server, must(replica.NewWorld[string, thing](own))))
	kitSender := must(kits.Sender(server))

	var files [2]bytes.Buffer
	var recorders [2]*capture.Writer
	conns, served := [2]*pipe.Conn{server, client}, make(chan error)
	for i, conn := range conns {
		recorders[i] = must(capture.NewWriter(&files[i], 1<<30))
		conn.SetTap(recorders[i])
		go func() { served <- pipe.NewMux[int](game).Serve(ctx, conn, 0) }()
	}

	tick := 0
	for range 2 {
		world := must(replica.NewWorld[string, thing](own))
		require.NoError(t, errors.Join(world.Use(model), sender.SetWorld(world)))
		// This goes on until the client has had 20 ticks that were sent with the model.
		for learned, last := 0, receiver.Tick(); learned < 20; time.Sleep(2 * time.Millisecond) {
			tick++
			require.NoError(t, world.Commit(thingsAt(tick)))
			require.NoError(t, sender.Send([]replica.Interest[string]{{Key: "\x1b[2JAda", Priority: 1}, {Key: "gate", Priority: 1}}, 500))
			require.NoError(t, errors.Join(kitSender.Send(&kit{Serial: uint64(tick), Items: []uint16{1, uint16(tick)}}), server.Flush()))
			if now := receiver.Tick(); now != last && sender.Stats().Model == model.ID {
				learned++
				last = now
			}
		}
	}
	require.NoError(t, errors.Join(server.Close(), <-served, <-served, recorders[0].Close(), recorders[1].Close()))

	sent := map[string]bool{}
	for i, conn := range conns {
		entries, profile := messagesIn(t, files[i].Bytes(), game)
		require.Empty(t, profile.Notes)
		for _, p := range profile.Pipes {
			if p.Name != "(refused)" {
				require.Equal(t, conn.Stats().Pipes[p.Name].Received, p.Received, p.Name)
			}
		}
		learned := 0
		for j, line := range linesOf(entries) {
			e := entries[j]
			_, message, _ := strings.Cut(line, " ")
			if conn == server && e.Kind == pipe.EventSent {
				sent[message] = true
			} else if conn == client && e.Kind == pipe.EventReceived {
				require.True(t, sent[message], "the server's capture lacks %s", message)
			}
			if e.Pipe == "things" && e.Kind != pipe.EventRefused && !strings.Contains(line, "(Coding)=0") && strings.Contains(line, ".Seen=") {
				learned++
				requireOneTick(t, line)
			}
		}
		require.Positive(t, learned)
		fields := bitsByField(profile)
		for _, path := range []string{"things[].(walker).X", "things[].(walker).Seen", "things[].(door).IsOpen", "kit.Items[]", "things.model.Data"} {
			require.Contains(t, fields, path)
		}
	}
}

// requireOneTick requires that the values of the walker in a line are those of one tick.
func requireOneTick(t *testing.T, line string) {
	_, rest, _ := strings.Cut(line, ".X=")
	var x int
	must(fmt.Sscan(rest, &x))
	truth, _ := thingsAt(x / 15)[0].(walker)
	require.Contains(t, line, `["\x1b[2JAda"].(walker).Seen=`+truth.Seen.UTC().Format(time.RFC3339))
}
