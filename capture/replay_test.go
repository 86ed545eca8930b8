package capture_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

func byID(_ *pipe.Conn, began capture.Record) (uint64, error) { return began.Conn.ID, nil }

func twoConnections() []byte {
	return blocks(startBody, beganBody, "01 04 02 00 01 00"+roster,
		"03 00 01 00 01 0a", "03 00 02 00 01 14 01 15", "02 00 01 00 01 63", "04 00 01 00 00 01 63", "03 01 01 00 01 0b", "03 00 02 00 01 16", stopBody)
}

func TestAReplayPlaysWhatWasReceivedInOrder(t *testing.T) {
	var log []string
	mux := pipe.NewMux[uint64](minimal)
	pipe.On(mux, notes, func(from uint64, note uint8) error {
		log = append(log, fmt.Sprint(from, " says ", note))
		if note == 20 {
			return errors.New("banned")
		}
		return nil
	})
	for record, err := range capture.Replay(bytes.NewReader(twoConnections()), minimal, mux, byID) {
		if err != nil {
			log = append(log, err.Error())
		} else {
			log = append(log, record.Kind.String())
		}
	}
	require.Equal(t, []string{
		"began", "began", "received", "1 says 10", "received", "2 says 20",
		`capture: replaying connection 2: pipe: handling "note": banned`,
		"sent", "refused", "received", "1 says 11", "received",
	}, log)
}

func TestAReplayEndsItsConnectionsWhenTheLoopStops(t *testing.T) {
	var conns []*pipe.Conn
	join := func(conn *pipe.Conn, _ capture.Record) (int, error) {
		conns = append(conns, conn)
		return 0, nil
	}
	for record, err := range capture.Replay(bytes.NewReader(twoConnections()), minimal, pipe.NewMux[int](minimal), join) {
		require.NoError(t, err)
		if record.Kind == pipe.EventSent {
			require.NoError(t, errors.Join(conns[0].Err(), conns[1].Err()))
			break
		}
	}
	require.Error(t, conns[0].Err())
	require.Error(t, conns[1].Err())
}

func TestAReplayPassesOnFailuresAndPanics(t *testing.T) {
	firstError := func(mux *pipe.Mux[uint64], join func(*pipe.Conn, capture.Record) (uint64, error)) error {
		for _, err := range capture.Replay(bytes.NewReader(twoConnections()), minimal, mux, join) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	mux, full := pipe.NewMux[uint64](minimal), errors.New("full")
	require.ErrorIs(t, firstError(mux, func(*pipe.Conn, capture.Record) (uint64, error) { return 0, full }), full)
	require.ErrorContains(t, firstError(pipe.NewMux[uint64](pipe.MustProtocol(pipe.List(notes))), byID), "different protocols")
	pipe.On(mux, notes, func(uint64, uint8) error { panic("a bug") })
	require.PanicsWithValue(t, "a bug", func() { _ = firstError(mux, byID) })
}

func TestAReplayHasCallsInTheirOwnVersion(t *testing.T) {
	type order struct {
		Item  uint8
		Count uint8 `pk:"since=2,default=1"`
	}
	buy := pipe.DefineCall[order, uint8]("buy", 1, 2).FromClient()
	shop := pipe.MustProtocol(pipe.List(buy))
	var orders []order
	mux := pipe.NewMux[int](shop)
	pipe.OnCall(mux, buy, func(_ context.Context, _ int, o order) (uint8, error) {
		orders = append(orders, o)
		return o.Item, nil
	})

	var file bytes.Buffer
	w := must(capture.NewWriter(&file, 1<<20))
	server := must(pipe.NewServer(shop, pipe.Config{Tap: w}))
	defer server.Close()
	address := must(server.ListenTCP("127.0.0.1:0", nil)).String()
	for version := 1; version <= 2; version++ {
		client := must(pipe.DialTCP(background, address, nil, shop, pipe.Config{MaxVersion: version}))
		served := serve(mux, must(server.Accept(background)))
		serve(pipe.NewMux[int](shop), client)
		require.EqualValues(t, 7, must(buy.Call(background, client, order{7, 3})))
		require.NoError(t, errors.Join(client.Close(), <-served))
	}
	require.NoError(t, w.Close())

	orders = nil
	var versions []int
	join := func(conn *pipe.Conn, _ capture.Record) (int, error) {
		versions = append(versions, conn.Version())
		return 0, nil
	}
	for _, err := range capture.Replay(&file, shop, mux, join) {
		require.NoError(t, err)
	}
	require.Equal(t, []int{1, 2}, versions)
	require.Equal(t, []order{{7, 1}, {7, 3}}, orders)
}

func serve(mux *pipe.Mux[int], conn *pipe.Conn) <-chan error {
	result := make(chan error, 1)
	go func() { result <- mux.Serve(background, conn, 0) }()
	return result
}

// What a client saw of two zones over a bad link, it sees again in the replay.
func TestAClientsCaptureReplaysItsWorld(t *testing.T) {
	type unit struct {
		ID uint8 `pk:"key"`
		X  uint16
	}
	units := replica.Define[uint8, unit]("units", 1, 2).FromServer()
	game := pipe.MustProtocol(pipe.List(units))
	var mu sync.Mutex
	var seen []string
	join := func(conn *pipe.Conn, _ capture.Record) (int, error) {
		_, err := units.Receive(conn, 10, func(e replica.Event[uint8, unit]) error {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, fmt.Sprint(e.Tick, e.Change, *e.Entity))
			return nil
		})
		return 0, err
	}
	hasSeen := func(count int) bool {
		mu.Lock()
		defer mu.Unlock()
		return len(seen) >= count
	}

	var file bytes.Buffer
	w := must(capture.NewWriter(&file, 1<<24))
	client, server := connect(t, game, pipetest.Conditions{Delay: 2 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1})
	client.SetTap(w)
	must(join(client, capture.Record{}))
	sender := must(units.Sender(server, must(replica.NewWorld[uint8, unit]())))
	served := serve(pipe.NewMux[int](game), client)
	serve(pipe.NewMux[int](game), server)
	for zone := range uint8(2) {
		world := must(replica.NewWorld[uint8, unit]())
		require.NoError(t, sender.SetWorld(world))
		for x := uint16(0); !hasSeen(50 * int(zone+1)); x++ {
			require.NoError(t, world.Commit([]unit{{zone, x}}))
			require.NoError(t, sender.Send([]replica.Interest[uint8]{{Key: zone, Priority: 1}}, 500))
			require.NoError(t, server.Flush())
			time.Sleep(time.Millisecond)
		}
	}
	require.NoError(t, errors.Join(server.Close(), <-served, w.Close()))

	live := seen
	seen = nil
	for _, err := range capture.Replay(&file, game, pipe.NewMux[int](game), join) {
		require.NoError(t, err)
	}
	require.Equal(t, live, seen)
}
