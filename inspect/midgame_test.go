//go:build go1.25

package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

// A regatta is a world of ships that has a model, on a lossy connection in simulated time.
// Its sender rests, and its acknowledgements ride.
type regatta struct {
	*testing.T
	protocol *pipe.Protocol
	server   *pipe.Conn
	world    *replica.World[uint8, ship]
	sender   *replica.ConnSender[uint8, ship]
	tick     uint32
}

func inRegatta(t *testing.T, seed uint64, run func(r *regatta)) {
	ships := replica.Define[uint8, ship]("ships", 1, 2).FromServer().WithModels(3, 4).Quiet().RidingAcks()
	model := models[2]()
	synctest.Test(t, func(t *testing.T) {
		r := &regatta{T: t, protocol: pipe.MustProtocol(pipe.List(ships)), world: must(replica.NewWorld[uint8, ship]())}
		link := pipetest.NewLink(seed, pipetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Reorder: 0.1})
		ctx, cancel := context.WithCancel(t.Context())
		defer time.Sleep(time.Minute)
		defer link.Close()
		defer cancel()
		client, server, err := link.Connect(ctx, r.protocol, pipe.Config{})
		require.NoError(t, errors.Join(err, r.world.Use(model)))
		r.server = server
		r.sender = must(ships.Sender(server, r.world))
		must(ships.Receive(client, 6, func(e replica.Event[uint8, ship]) error {
			isWrong := e.Change != replica.Removed && *e.Entity != shipAt(e.Key, e.Tick)
			if isWrong || (e.Change == replica.Removed && e.Key == 0) { // Ship 0 is never away.
				return fmt.Errorf("the client was told %+v", e)
			}
			return nil
		}))
		for _, conn := range []*pipe.Conn{client, server} {
			go func() { _ = pipe.NewMux[int](r.protocol).Serve(ctx, conn, 0) }()
		}
		r.play(60)
		require.Equal(t, model.ID, r.sender.Stats().Model)
		run(r)
		require.NoError(t, client.Err())
	})
}

// play commits so many ticks. After every 50th the world stands still for a while.
func (r *regatta) play(ticks int) {
	for range ticks {
		r.tick++
		ships := shipsAt(0, r.tick)
		require.NoError(r, r.world.Commit(ships))
		var visible []replica.Interest[uint8]
		for _, s := range ships {
			visible = append(visible, replica.Interest[uint8]{Key: s.ID, Priority: 1})
		}
		sends := 1
		if r.tick%50 == 0 {
			sends = 15
		}
		for range sends {
			require.NoError(r, errors.Join(r.sender.Send(visible, 500), r.server.Flush()))
			time.Sleep(time.Second / 30)
		}
	}
}

// listAll returns the entries of a capture that may be incomplete.
func listAll(t *testing.T, file io.Reader, of *pipe.Protocol) (entries []*inspect.Entry) {
	for e, err := range inspect.ListCapture(file, of) {
		if err != nil {
			require.ErrorIs(t, err, capture.ErrIncomplete)
			break
		}
		entries = append(entries, e)
	}
	return entries
}

func TestALearnedWorldIsReadFromMidGame(t *testing.T) {
	for seed := range uint64(4) {
		inRegatta(t, seed, func(r *regatta) {
			for range 2 {
				var file bytes.Buffer
				recorder := must(capture.NewWriter(&file, 1<<20))
				r.server.SetTap(recorder)
				r.play(70)
				r.server.SetTap(nil)
				require.NoError(r, recorder.Close())
				r.play(10)

				entries, profile := messagesIn(r, file.Bytes(), r.protocol)
				n := checkValues(r.T, entries)
				require.Zero(r, n.stopped+n.unknown, profile.Notes)
				require.Greater(r, n.learned, 200)
			}
		})
	}
}

func TestALearnedWorldIsReadFromARollingCapture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.pkcap")
	inRegatta(t, 1, func(r *regatta) {
		recorder := must(capture.CreateRolling(path, 36<<10))
		r.server.SetTap(recorder)
		r.play(800)
		require.NoError(r, recorder.Close())
		require.Greater(r, recorder.Stats().Bytes, uint64(36<<10), "the first part has been dropped")

		file := must(capture.Open(path))
		defer file.Close()
		n := checkValues(r.T, listAll(r.T, file, r.protocol))
		require.LessOrEqual(r, n.stopped, 1, "only the packet that starts the part builds on what is gone")
		require.Greater(r, n.learned, 1000)
	})
}

// Each fresh start sends the model again, which would fill a small rolling capture by itself.
func TestFreshStartsAreRare(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.pkcap")
	inRegatta(t, 1, func(r *regatta) {
		modelsSent := func() uint64 { return r.server.Stats().Pipes["ships.model"].Sent.Messages }
		recorder := must(capture.CreateRolling(path, 2048))
		r.server.SetTap(recorder)
		r.play(200) // With the pauses, that is 256 ticks of the sender.
		require.EqualValues(r, 2, modelsSent())
		r.play(1)
		require.EqualValues(r, 3, modelsSent())

		_ = recorder.Close() // A model may be too large for it.
		r.play(250)
		require.EqualValues(r, 3, modelsSent())
	})
}
