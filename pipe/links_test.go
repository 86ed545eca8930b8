//go:build go1.25

package pipe_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

// This file plays whole connections over bad links, in simulated time.

type Item struct {
	Serial  uint32 // among all that its sender has sent
	Payload []byte
}

var (
	parts   = pipe.Define[Item]("part", 1)
	states  = pipe.Define[Item]("state", 2).Unreliable()
	effects = pipe.Define[Item]("effect", 3).Unreliable()
	playing = pipe.MustProtocol(pipe.List(parts, states, effects))
)

const millisecond = time.Millisecond

// A player is one end of a connection, with all that it has sent and been given.
type player struct {
	*pipe.Conn
	served chan error
	cancel context.CancelFunc

	mu         sync.Mutex
	cost       time.Duration // of each reliable handler
	serial     uint32
	sent, got  map[string][]uint32 // by kind
	all        []uint32
	stateTimes []time.Time
}

func startPlayer(c *pipe.Conn) *player {
	ctx, cancel := context.WithCancel(background)
	p := &player{Conn: c, served: make(chan error, 1), cancel: cancel, sent: map[string][]uint32{}, got: map[string][]uint32{}}
	mux := pipe.NewMux[*player](playing)
	for kind, definition := range kinds {
		pipe.On(mux, definition, func(p *player, item Item) error {
			p.mu.Lock()
			p.got[kind] = append(p.got[kind], item.Serial)
			p.all = append(p.all, item.Serial)
			if kind == "state" {
				p.stateTimes = append(p.stateTimes, time.Now())
			}
			cost := p.cost
			p.mu.Unlock()
			if kind == "part" {
				time.Sleep(cost)
			}
			return nil
		})
	}
	go func() { p.served <- mux.Serve(ctx, c, p) }()
	return p
}

var kinds = map[string]pipe.Definition[Item]{"part": parts, "state": states, "effect": effects}

var zeros [1 << 20]byte

func (p *player) send(kind string, size int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.serial++
	err := kinds[kind].Send(p.Conn, Item{p.serial, zeros[:size]})
	if err == nil {
		p.sent[kind] = append(p.sent[kind], p.serial)
	}
	return err
}

func (p *player) slowDown(cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cost = cost
}

func (p *player) count(kind string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.got[kind])
}

// tick sends a state at each interval, until the connection ends.
func (p *player) tick(interval time.Duration, size int) {
	for p.send("state", size) == nil && p.Flush() == nil {
		time.Sleep(interval)
	}
}

func (p *player) transfer(total, part int) (err error) {
	for ; total > 0 && err == nil; total -= part {
		err = errors.Join(p.send("part", min(part, total)), p.Drain(background))
	}
	return err
}

// longestGap returns the longest wait for a state from start until now.
func (p *player) longestGap(start time.Time) (gap time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, at := range append(p.stateTimes, time.Now()) {
		if at.After(start) {
			gap = max(gap, at.Sub(start))
			start = at
		}
	}
	return gap
}

type match struct {
	*testing.T
	link           *pipetest.Link
	client, server *player
}

type setup struct {
	seed         uint64
	conditions   pipetest.Conditions
	hasDatagrams bool
	config       pipe.Config // of the server; the client has no rate limits
}

func play(t *testing.T, s setup, run func(match)) {
	synctest.Test(t, func(t *testing.T) {
		link := pipetest.NewLink(s.seed, s.conditions)
		clientEnd, serverEnd := link.Pair()
		if !s.hasDatagrams {
			clientEnd.Datagrams, serverEnd.Datagrams = nil, nil
		}
		server, err := pipe.NewServer(playing, s.config)
		require.NoError(t, err)
		admitted := async(func() opened {
			c, err := server.Admit(background, serverEnd)
			return opened{c, err}
		})
		s.config.MaxMessageRate, s.config.MaxByteRate = 0, 0
		client, err := pipe.Connect(background, clientEnd, playing, s.config)
		atServer := <-admitted
		require.NoError(t, errors.Join(err, atServer.err))
		m := match{t, link, startPlayer(client), startPlayer(atServer.conn)}
		defer func() {
			m.client.cancel()
			m.server.cancel()
			link.Close()
			_ = server.Close()
			time.Sleep(time.Minute) // for every timer to end
		}()
		time.Sleep(2 * time.Second) // for the first pings
		run(m)
	})
}

func TestATransferLeavesTheGamePlayable(t *testing.T) {
	for _, delay := range []time.Duration{40 * millisecond, 80 * millisecond} {
		for _, part := range []int{1000, 16 << 10, 32 << 10} {
			play(t, setup{conditions: pipetest.Conditions{Delay: delay, Rate: 500_000, Buffer: 4 << 20}}, func(m match) {
				go m.server.tick(time.Second/60, 100)
				time.Sleep(time.Second)
				start := time.Now()
				require.NoError(m, m.server.transfer(2_000_000, part))
				for m.client.count("part") < (2_000_000+part-1)/part {
					time.Sleep(millisecond)
				}
				ratio := time.Since(start).Seconds() / 4
				gap := m.client.longestGap(start)
				m.Logf("%v each way, parts of %d bytes: %.2f times the link's own time, and a longest gap of %v", delay, part, ratio, gap.Round(millisecond))
				require.LessOrEqual(m, ratio, 1.4)
				require.LessOrEqual(m, gap, 150*millisecond)
			})
		}
	}
}

func TestASlowHandlerStarvesNothing(t *testing.T) {
	for _, hasDatagrams := range []bool{false, true} {
		play(t, setup{conditions: pipetest.Conditions{Delay: 5 * millisecond}, hasDatagrams: hasDatagrams}, func(m match) {
			m.client.slowDown(2 * millisecond)
			go m.server.tick(time.Second/60, 10)
			start := time.Now()
			require.NoError(m, m.server.transfer(2_000_000, 1000))
			require.Less(m, time.Since(start), 5*time.Second)
			require.Less(m, m.client.longestGap(start), 250*millisecond)
		})
	}
}

func TestAnyByteIsASignOfLife(t *testing.T) {
	play(t, setup{conditions: pipetest.Conditions{Rate: 100_000}, config: pipe.Config{IdleTimeout: 2 * time.Second}}, func(m match) {
		require.NoError(m, m.server.send("part", 1_000_000))
		time.Sleep(12 * time.Second)
		require.Equal(m, 1, m.client.count("part"))
		require.NoError(m, m.client.Err())

		m.link.Set(pipetest.Conditions{Outage: true})
		time.Sleep(1400 * millisecond)
		require.NoError(m, m.client.Err())
		time.Sleep(1200 * millisecond)
		require.ErrorIs(m, m.client.Err(), pipe.ErrIdle)
	})
}

func TestASilentPeerWithNoSession(t *testing.T) {
	for _, timeout := range []time.Duration{0, 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			link := pipetest.NewLink(1, pipetest.Conditions{})
			defer link.Close()
			server, err := pipe.NewServer(game, pipe.Config{IdleTimeout: timeout, MaxPeers: 1})
			require.NoError(t, err)
			defer server.Close()
			join := func() (*pipe.Conn, error) {
				clientEnd, serverEnd := link.Pair()
				go func() { _, _ = pipe.Open(background, clientEnd.Stream, game, pipe.Config{}) }()
				return server.Admit(background, pipe.Link{Stream: serverEnd.Stream})
			}
			silent, err := join()
			require.NoError(t, err)
			_, ended := serve(gameMux(t), silent)
			time.Sleep(cmp.Or(timeout, 30*time.Second) - time.Second)
			_, err = join()
			require.ErrorContains(t, err, "MaxPeers")

			time.Sleep(2 * time.Second)
			require.Equal(t, timeout == 0, silent.Err() == nil, "by default it stays until its place is needed")
			_, err = join()
			require.NoError(t, err)
			require.ErrorIs(t, <-ended, pipe.ErrIdle)
			link.Cut()
			time.Sleep(time.Minute)
		})
	}
}

func TestAPathThatLosesLargeDatagramsIsNoticed(t *testing.T) {
	play(t, setup{conditions: pipetest.Conditions{Delay: 20 * millisecond, MTU: 800}, hasDatagrams: true, config: pipe.Config{PacketSize: 1100}}, func(m match) {
		require.Equal(m, 1100, m.server.Stats().DatagramSize)
		go m.server.tick(time.Second/30, 1000)
		time.Sleep(3 * time.Second)
		require.Equal(m, []int{768, 768}, []int{m.server.Stats().DatagramSize, m.server.PacketSize()})
		start := time.Now()
		time.Sleep(5 * time.Second)
		require.Less(m, m.client.longestGap(start), 100*millisecond)

		m.link.Set(pipetest.Conditions{Delay: 20 * millisecond})
		time.Sleep(31 * time.Second)
		require.Equal(m, []int{1100, 1100}, []int{m.server.Stats().DatagramSize, m.server.PacketSize()})
	})
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		end func(m match)
		// What Serve returns, and what Close returns after that.
		clientServe, clientClose, serverServe, serverClose error
	}{
		"a close": {end: func(m match) { _, _ = m.server.send("part", 9), m.server.Close() }},
		"a close that crosses a message": {
			end:         func(m match) { _, _, _ = m.client.send("part", 9), m.client.Flush(), m.server.Close() },
			clientClose: pipe.ErrLost,
		},
		"a close that is not confirmed": {
			end:         func(m match) { m.link.Set(pipetest.Conditions{Outage: true}); _ = m.server.Close() },
			clientServe: pipe.ErrIdle, serverClose: pipe.ErrLost,
		},
		"a close, and then another before all is handled": {
			end: func(m match) {
				m.client.slowDown(time.Second)
				_, _, _, _ = m.server.send("part", 9), m.server.send("part", 600), m.server.Close(), m.client.Close()
			},
			clientServe: pipe.ErrLost, clientClose: pipe.ErrLost,
		},
		"a reset": {
			end:         func(m match) { _, _ = m.server.send("part", 9), m.server.Flush(); m.link.Cut() },
			clientServe: pipe.ErrLost, serverServe: pipe.ErrLost, serverClose: pipe.ErrLost,
		},
		"a full queue": {
			end: func(m match) {
				for m.server.send("part", 100_000) == nil {
					continue
				}
			},
			clientServe: pipe.ErrLost, serverServe: pipe.ErrSlowPeer, serverClose: pipe.ErrLost,
		},
		"the end of a context": {end: func(m match) { m.server.cancel() }, serverServe: context.Canceled},
		"the end of a context, with a message unsent": {
			end:         func(m match) { _ = m.server.send("part", 9); m.server.cancel() },
			clientServe: pipe.ErrLost, serverServe: context.Canceled, serverClose: pipe.ErrLost,
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, setup{conditions: pipetest.Conditions{Delay: 30 * millisecond}, hasDatagrams: true}, func(m match) {
				c.end(m)
				got := []error{<-m.client.served, m.client.Close(), <-m.server.served, m.server.Close()}
				for i, want := range []error{c.clientServe, c.clientClose, c.serverServe, c.serverClose} {
					require.ErrorIs(m, got[i], want, "result %d", i)
					require.NotErrorIs(m, got[i], pipe.ErrClosed)
				}
			})
		})
	}
}

func randomSetup(seed uint64) (setup, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 0))
	return setup{
		seed: seed,
		conditions: pipetest.Conditions{
			Delay:     time.Duration(random.IntN(150)) * millisecond,
			Jitter:    time.Duration(random.IntN(20)) * millisecond,
			Loss:      random.Float64() * 0.1,
			Duplicate: random.Float64() * 0.1,
			Reorder:   random.Float64() * 0.1,
			Rate:      100_000 + random.IntN(900_000),
			Buffer:    256 << 10,
		},
		hasDatagrams: random.IntN(2) == 0,
	}, random
}

func randomTick(random *rand.Rand) time.Duration {
	return time.Second / time.Duration(10+random.IntN(119))
}

func forSeeds(t *testing.T, seeds uint64, run func(*testing.T, setup, *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, random := randomSetup(seed)
			run(t, s, random)
		})
	}
}

// load sends a random mixture at each tick, until the connection ends.
func (p *player) load(random *rand.Rand) {
	interval := randomTick(random)
	for p.Flush() == nil {
		for range random.IntN(5) {
			kind := []string{"part", "state", "effect"}[random.IntN(3)]
			_ = p.send(kind, random.IntN(1<<random.IntN(12)))
		}
		time.Sleep(interval)
	}
}

func TestPropertyEndingsAreHonestAndOrderIsKept(t *testing.T) {
	forSeeds(t, 80, func(t *testing.T, s setup, random *rand.Rand) {
		s.config = pipe.Config{MaxQueue: 8 << random.IntN(8) << 10, IdleTimeout: 3 * time.Second, Timeout: 2 * time.Second}
		play(t, s, func(m match) {
			sides := []*player{m.client, m.server}
			random.Shuffle(2, func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
			for _, p := range sides {
				p.slowDown(time.Duration(random.IntN(3)*random.IntN(20)) * millisecond)
				go p.load(rand.New(rand.NewPCG(random.Uint64(), 0)))
			}
			time.Sleep(time.Duration(random.IntN(2000)) * millisecond)
			switch random.IntN(6) {
			case 0:
				_ = sides[0].Close()
			case 1:
				go func() { _ = sides[1].Close() }()
				_ = sides[0].Close()
			case 2:
				m.link.Cut()
			case 3:
				m.link.Set(pipetest.Conditions{Outage: true})
			case 4:
				sides[0].cancel()
			case 5:
				for sides[0].send("part", 5000) == nil {
					continue
				}
			}

			served := []error{<-sides[0].served, <-sides[1].served}
			time.Sleep(time.Second)
			for i, sender := range sides {
				receiver := sides[1-i]
				closed := sender.Close()
				sender.mu.Lock()
				sent, got := slices.Clone(sender.sent["part"]), receiver.got["part"]
				sender.mu.Unlock()
				require.True(m, slices.Equal(sent[:len(got)], got), "a reliable pipe delivers a prefix")
				if len(got) < len(sent) {
					require.True(m, errors.Is(closed, pipe.ErrLost) || served[1-i] != nil, "%d of %d messages, and nobody was told", len(got), len(sent))
				}
				require.IsIncreasing(m, receiver.got["state"])
				require.IsIncreasing(m, receiver.got["effect"])
				if !s.hasDatagrams {
					require.IsIncreasing(m, receiver.all, "the stream keeps the order of all pipes together")
				}
			}
		})
	})
}

func TestPropertyTrafficIsFair(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, s setup, random *rand.Rand) {
		play(t, s, func(m match) {
			interval := randomTick(random)
			part := 1 << (9 + random.IntN(6))
			total := 2 * s.conditions.Rate
			sender, receiver := m.server, m.client
			if random.IntN(2) == 0 {
				sender, receiver = receiver, sender
			}
			go sender.tick(interval, 30)
			go receiver.tick(interval, 30)
			time.Sleep(time.Second)

			start := time.Now()
			require.NoError(m, sender.transfer(total, part))
			roundTrip := 2 * (s.conditions.Delay + s.conditions.Jitter)
			require.Less(m, time.Since(start), 3*time.Second+10*roundTrip)
			// A few states in a row may be lost, or wait for the window or for a part.
			allowed := 4*interval + roundTrip + 2*time.Duration(part)*time.Second/time.Duration(s.conditions.Rate) + 50*millisecond
			require.Less(m, max(receiver.longestGap(start), sender.longestGap(start)), allowed)
			require.Equal(m, s.hasDatagrams, sender.Stats().Datagrams)
		})
	})
}

func TestPropertyAPeerKeepsToItsLimits(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, s setup, random *rand.Rand) {
		const size = 40
		rate := 20 + random.IntN(100) // messages a second
		if random.IntN(2) == 0 {
			s.config.MaxMessageRate = rate
		} else {
			s.config.MaxByteRate = rate * (size + 6)
		}
		sendAt := func(p *player, kind string, rate int) {
			for i := 0; i < 3*rate && p.send(kind, size) == nil && p.Flush() == nil; i++ {
				time.Sleep(time.Second / time.Duration(rate))
			}
		}
		play(t, s, func(m match) {
			go sendAt(m.client, "state", rate*8/10)
			sendAt(m.client, "part", rate*8/10)
			time.Sleep(3 * time.Second)
			require.Zero(m, m.server.Stats().Limited, "an honest peer")

			before := m.server.count("state")
			go sendAt(m.client, "part", rate*8/10)
			sendAt(m.client, "state", 5*rate)
			time.Sleep(3 * time.Second)
			require.LessOrEqual(m, m.server.count("state")-before, 11*rate/2, "2 seconds of burst, and 3 of sending")
			require.NoError(m, m.server.Err(), "an unreliable flood costs no reliable message")

			sendAt(m.client, "part", 5*rate)
			require.ErrorIs(m, <-m.server.served, pipe.ErrRateLimit)
			require.ErrorContains(m, <-m.client.served, "over the rate limit")
			require.ErrorIs(m, m.client.Close(), pipe.ErrLost)
		})
	})
}

// The more a server sends, the more pongs and receipts it is owed.
func TestAPeerIsNotChargedForTheAnswersThatItOwes(t *testing.T) {
	s := setup{conditions: pipetest.Conditions{Delay: 20 * millisecond, Rate: 500_000}, config: pipe.Config{MaxByteRate: 100}}
	play(t, s, func(m match) {
		go m.server.tick(time.Second/128, 100)
		require.NoError(m, m.server.transfer(4<<20, 4<<10))
		require.NoError(m, m.server.Err())
	})
}
