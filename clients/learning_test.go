package clients_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
)

// This file tests the clients of worlds that learn, rest, and have riding acknowledgements.

// A Skater is an entity in which all follows from its zone and its age.
type Skater struct {
	ID   uint8 `pk:"key"`
	Zone uint8
	Age  uint16
	X    uint16 // Age × (ID + Zone)
	Lap  uint8  `pk:"since=3"` // Age / 8
}

var (
	orders  = pipe.Define[string]("order", 1).FromClient()
	tallies = pipe.Define[uint8]("tally", 2).Riding().FromClient()
	nods    = pipe.Define[uint8]("nod", 3).Unreliable().FromClient()
	skaters = replica.Define[uint8, Skater]("skaters", 4, 5).FromServer().WithModels(6, 7).ModelsSince(2).Quiet().RidingAcks()
	rink    = pipe.MustProtocol(pipe.List(orders, tallies, nods, skaters))
	rinkAPI = pkgen.API{Protocol: rink, OldestVersion: 1}
)

// skate gives one client two zones, and does as it orders.
func skate(ctx context.Context, conn *pipe.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ordered := make(chan string, 8)
	mux := pipe.NewMux[int](rink)
	pipe.On(mux, orders, func(_ int, order string) error {
		ordered <- order
		return nil
	})
	zones := []*replica.World[uint8, Skater]{must(replica.NewWorld[uint8, Skater]()), must(replica.NewWorld[uint8, Skater]())}
	sender := must(skaters.Sender(conn, zones[0]))
	go func() { _ = mux.Serve(ctx, conn, 0) }() // the client reports what went wrong

	zone, age, isStarted, isResting := uint8(0), uint16(0), false, false
	for ; conn.Err() == nil; time.Sleep(5 * time.Millisecond) {
		select {
		case order := <-ordered:
			isStarted, isResting = true, order == "rest"
			if order == "travel" {
				zone = 1
				check(sender.SetWorld(zones[zone]))
			}
			if world := zones[zone]; order == "learn" {
				go func() { _, _ = world.Learn(ctx, 40) }() // it fails only if the client has left
			}
		default:
		}
		if !isStarted {
			continue
		}
		if !isResting {
			age++
		}
		var all []Skater
		var visible []replica.Interest[uint8]
		for id := range uint8(12) {
			all = append(all, Skater{ID: id, Zone: zone, Age: age, X: age * uint16(id+zone), Lap: uint8(age / 8)})
			if (uint16(id)+age/30)%4 > 0 {
				visible = append(visible, replica.Interest[uint8]{Key: id, Priority: 1})
			}
		}
		check(zones[zone].Commit(all))
		_ = errors.Join(sender.Send(visible, 500), conn.Flush()) // the loop ends with the connection
	}
}

// startRinks returns the ports of a server of each version, behind a link that loses datagrams.
func startRinks(t *testing.T) (ports []string) {
	link := pipetest.NewLink(1, pipetest.Conditions{Delay: 5 * time.Millisecond, Loss: 0.1})
	t.Cleanup(link.Close)
	for version := 1; version <= 3; version++ {
		server := must(pipe.NewServer(rink, pipe.Config{MaxVersion: version}))
		t.Cleanup(func() { _ = server.Close() })
		address := must(link.Relay(anyPort, must(server.ListenTCP(anyPort, nil)).String())).String()
		ports = append(ports, address[strings.LastIndexByte(address, ':')+1:])
		go func() {
			for conn, err := server.Accept(t.Context()); err == nil; conn, err = server.Accept(t.Context()) {
				go skate(t.Context(), conn)
			}
		}()
	}
	return ports
}

const rinkOutcomes = "version 1 used 0 models\nversion 2 used 2 models\nversion 3 used 2 models\n"

func TestTypeScriptLearning(t *testing.T) {
	w := newWorkshop(t, "ts/learning.ts", "ts/compare.ts")
	require.NoError(t, pkgen.Write(rinkAPI, pkgen.TypeScript(w.path("rink.pk.ts"))))
	require.Equal(t, rinkOutcomes, w.run("node", append([]string{w.bundle("learning")}, startRinks(t)...)...))
	w.checkTypeScript()
}

func TestCSharpLearning(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Tokens.cs", "cs/Learning.cs")
	// The world's file shares the runtime of a file that has no code for learning.
	require.NoError(t, pkgen.Write(pkgen.API{Types: []any{Order{}}}, pkgen.CSharp(w.path("Shared.pk.cs"), "Corpus")))
	require.NoError(t, pkgen.Write(rinkAPI, pkgen.CSharp(w.path("Rink.pk.cs"), "Rink").WithRuntimeOf("Corpus")))
	program, ports := w.compile(), startRinks(t)
	for _, runtime := range runtimes {
		require.Equal(t, rinkOutcomes, w.run(runtime, append([]string{program}, ports...)...))
	}
}

type (
	// A Runner is an entity of a made-up shooter.
	Runner struct {
		ID       uint16        `pk:"key"`
		At       pk.Vector3    `pk:"min=0,max=1024,step=0.03125"`
		Velocity pk.Vector2    `pk:"min=-8,max=8,step=0.125"`
		Facing   pk.Quaternion `pk:"quat32"`
		Health   uint8
		Crouches bool
		Name     string `pk:"maxlen=20"`
	}

	// A Jogger is a Runner in a world that does not learn.
	Jogger Runner
)

var raceAPI = pkgen.API{Protocol: pipe.MustProtocol(pipe.List(
	replica.Define[uint16, Runner]("runners", 1, 2).WithModels(3, 4), replica.Define[uint16, Jogger]("joggers", 5, 6),
))}

// writeRace writes a model, and the same ticks as ordinary and as learned packets. Each line is a message.
func (w workshop) writeRace() {
	r, runners := rand.New(rand.NewPCG(1, 0)), make([]Runner, 40)
	var visible []replica.Interest[uint16]
	for i := range runners {
		runners[i] = Runner{ID: uint16(i), At: pk.Vector3{X: 512, Y: 512}, Health: 100, Name: fmt.Sprint("runner ", i)}
		visible = append(visible, replica.Interest[uint16]{Key: uint16(i), Priority: 1})
	}
	step := func() []Runner {
		for i := range runners {
			p := &runners[i]
			if r.IntN(20) == 0 {
				p.Velocity, p.Crouches, p.Health = pk.Vector2{X: 4*r.Float32() - 2, Y: 4*r.Float32() - 2}, r.IntN(2) == 0, p.Health-uint8(r.IntN(3))
			}
			p.At.X, p.At.Y = p.At.X+p.Velocity.X/4, p.At.Y+p.Velocity.Y/4
			p.Facing = pk.Quaternion{Z: p.Facing.Z + (r.Float32()-0.5)/50, W: 1}
		}
		return runners
	}
	learner := must(replica.NewLearner[uint16, Runner]())
	for range 100 {
		check(learner.Observe(step()))
	}
	model := must(learner.Model())
	w.write("model.txt", fmt.Sprintf("%x\n", must(pk.Marshal(&model))))

	world := must(replica.NewWorld[uint16, Runner]())
	senders := []*replica.Sender[uint16, Runner]{must(world.NewSender()), must(world.NewSender())}
	check(senders[1].Use(model))
	var lines [2]strings.Builder
	for range 400 {
		check(world.Commit(step()))
		for i, sender := range senders {
			p := must(sender.Next(visible, 1400))
			fmt.Fprintf(&lines[i], "%x\n", must(pk.Marshal(&p)))
			const late = 3
			if p.Seq > late {
				sender.Ack(replica.Ack{Sender: p.Sender, Seq: p.Seq - late})
			}
		}
	}
	require.Less(w, lines[1].Len(), lines[0].Len()*3/4, "the patches are learned")
	w.write("ordinary.txt", lines[0].String())
	w.write("learned.txt", lines[1].String())
}

// race runs each client on both kinds of packet by turns, and returns its best time for learned
// packets over its best time for ordinary packets.
func race(tb testing.TB, rounds int) (ratios map[string]float64) {
	w := newWorkshop(tb, "ts/race.ts", "ts/compare.ts", "cs/Check.cs", "cs/Tokens.cs", "cs/Race.cs")
	require.NoError(tb, pkgen.Write(raceAPI, pkgen.TypeScript(w.path("race.pk.ts")), pkgen.CSharp(w.path("Race.pk.cs"), "Corpus")))
	w.writeRace()
	program := w.compile()
	ratios = map[string]float64{}
	for runtime, file := range map[string]string{"node": w.bundle("race"), "dotnet": program, "mono": program} {
		ratios[runtime] = must(strconv.ParseFloat(strings.TrimSpace(w.run(runtime, file, strconv.Itoa(rounds))), 64))
	}
	return ratios
}

// The programs check that both kinds of packet give the same entities, and that C# makes no garbage.
func TestLearnedPacketsGiveTheSameWorld(t *testing.T) { race(t, 1) }

func BenchmarkLearnedPackets(b *testing.B) {
	for b.Loop() {
		for runtime, ratio := range race(b, 20) {
			b.ReportMetric(ratio, runtime+"-learned/ordinary")
		}
	}
}
