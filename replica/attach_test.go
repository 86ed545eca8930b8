//go:build go1.25

package replica_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/replica"
)

var (
	unitPipes = replica.Define[uint16, Unit]("units", 1, 2).FromServer()
	unitGame  = pipe.MustProtocol(pipe.List(unitPipes))
)

// A match is a world on a real connection, in simulated time.
type match struct {
	*testing.T
	link           *pipetest.Link
	client, server *pipe.Conn
	world          *replica.World[uint16, Unit]
	sender         *replica.ConnSender[uint16, Unit]
	receiver       *replica.Receiver[uint16, Unit]
}

var wifi = pipetest.Conditions{Delay: 20 * time.Millisecond}

func inMatch(t *testing.T, hasDatagrams bool, handler func(replica.Event[uint16, Unit]) error, run func(m *match)) {
	synctest.Test(t, func(t *testing.T) {
		m := &match{T: t, link: pipetest.NewLink(1, wifi), world: must(replica.NewWorld[uint16, Unit]())}
		near, far := m.link.Pair()
		if !hasDatagrams {
			near.Datagrams, far.Datagrams = nil, nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer func() { cancel(); m.link.Close(); time.Sleep(time.Minute) }()
		accepted := make(chan *pipe.Conn)
		go func() {
			accepted <- must(pipe.Connect(ctx, far, unitGame, pipe.Config{PacketSize: 1100, AsServer: true}))
		}()
		m.client = must(pipe.Connect(ctx, near, unitGame, pipe.Config{PacketSize: 1100}))
		m.server = <-accepted
		m.sender, m.receiver = must(unitPipes.Sender(m.server, m.world)), must(unitPipes.Receive(m.client, 1000, handler))
		for _, conn := range []*pipe.Conn{m.client, m.server} {
			go func() { _ = pipe.NewMux[int](unitGame).Serve(ctx, conn, 0) }()
		}
		time.Sleep(time.Second)
		run(m)
	})
}

// play moves the first units in each tick, and returns how many ticks the client was behind at worst.
func (m *match) play(seconds int, units []Unit, moving int) (worst int) {
	for range 30 * seconds {
		for i := range moving {
			units[i].X += 77
		}
		require.NoError(m, m.world.Commit(units))
		require.NoError(m, m.sender.Send(seeing(units), 1100))
		require.NoError(m, m.server.Flush())
		time.Sleep(time.Second / 30)
		worst = max(worst, m.sender.Stats().Behind)
	}
	return worst
}

func TestAConnectionThroughAnOutageAndANarrowLink(t *testing.T) {
	for _, hasDatagrams := range []bool{true, false} {
		inMatch(t, hasDatagrams, nil, func(m *match) {
			units := unitsFrom(0, 100)
			m.play(3, units, 100)
			_, down := m.link.Stats()
			usual := int(down.Bytes)/3 + 30*40

			m.link.Set(pipetest.Conditions{Outage: true})
			m.play(6, units, 100)
			require.NotZero(m, m.sender.Stats().Skipped)
			m.link.Set(pipetest.Conditions{Delay: wifi.Delay, Rate: usual * 5 / 4})
			m.play(5, units, 100)
			require.Less(m, m.play(1, units, 100), 8, "datagrams: %v", hasDatagrams)
			require.Zero(m, m.sender.Stats().Waiting, "datagrams: %v", hasDatagrams)

			m.link.SetDown(pipetest.Conditions{Delay: wifi.Delay, Rate: usual / 2})
			require.Less(m, m.play(10, units, 100), 30, "datagrams: %v", hasDatagrams)
			require.NotZero(m, m.sender.Stats().Limit)
		})
	}
}

func TestAPathThatLosesLargeDatagrams(t *testing.T) {
	inMatch(t, true, nil, func(m *match) {
		m.link.SetDown(pipetest.Conditions{Delay: wifi.Delay, MTU: 600})
		units := unitsFrom(0, 200)
		for i := range units {
			units[i].Name = strings.Repeat("n", 20)
		}
		units[100].Name = strings.Repeat("n", 900) // which only the stream can carry
		m.play(10, units, 0)
		require.Equal(m, 200, m.receiver.Len())
	})
}

func TestAppliedFollowsTheEvents(t *testing.T) {
	log := make(chan any, 100)
	inMatch(t, true, func(e replica.Event[uint16, Unit]) error { log <- e.Change; return nil }, func(m *match) {
		m.receiver.OnApplied(func(tick uint32) error { log <- tick; return nil })
		m.play(1, unitsFrom(0, 2), 0)
		require.Equal(m, []any{replica.Added, replica.Added, uint32(1), uint32(2)}, []any{<-log, <-log, <-log, <-log})
	})
}

func TestASenderMovesAndEndsWithItsConnection(t *testing.T) {
	inMatch(t, true, nil, func(m *match) {
		m.play(1, unitsFrom(0, 5), 5)
		m.world = must(replica.NewWorld[uint16, Unit]())
		require.NoError(m, m.sender.SetWorld(m.world))
		m.play(1, unitsFrom(4, 3), 3)
		require.Equal(m, 3, m.receiver.Len())
		require.True(m, m.sender.Holds(6))

		require.ErrorIs(m, m.sender.Send(nil, replica.MinBudget+pipe.DatagramOverhead), pk.ErrRange)
		require.ErrorIs(m, pipe.Get[replica.Packet[Unit]](m.client, "units").Send(replica.Packet[Unit]{}), pipe.ErrDirection)
		require.NoError(m, m.client.Close())
		time.Sleep(time.Minute)
		require.ErrorIs(m, m.sender.Send(nil, 100), pipe.ErrClosed)
		require.ErrorIs(m, m.sender.SetWorld(m.world), pipe.ErrClosed)
	})
}

func TestOnlyAnAppliedPacketIsAnnounced(t *testing.T) {
	inMatch(t, false, nil, func(m *match) {
		ticks := make(chan uint32, 10)
		m.receiver.OnApplied(func(tick uint32) error { ticks <- tick; return nil })
		packets := pipe.Get[replica.Packet[Unit]](m.server, "units")
		empty := replica.Packet[Unit]{Sender: 1, Seq: 1, Tick: 5, Data: []byte{1}}
		for _, p := range []replica.Packet[Unit]{empty, empty, {}} {
			require.NoError(m, packets.SendNow(p))
			time.Sleep(time.Second)
		}
		require.Len(m, ticks, 1)
		require.ErrorIs(m, m.client.Err(), pk.ErrInvalid)
	})
}

// So no packet of an unrelated sender can reach a receiver on a connection.
func TestAConnectionHasOneSenderOfAWorld(t *testing.T) {
	inMatch(t, true, nil, func(m *match) {
		_, err := unitPipes.Sender(m.server, m.world)
		require.ErrorContains(m, err, "already")
	})
}
