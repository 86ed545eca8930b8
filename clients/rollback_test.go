package clients_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/clients/rpg"
	"github.com/pkwire/pk/clients/rpg/release1"
	"github.com/pkwire/pk/clients/rpg/release2"
	"github.com/pkwire/pk/clients/rpg/release3"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/savefile"
)

// This file takes a game through two upgrades and two rollbacks. At each stage, four builds of
// the client play together in each of three languages. Every client joins with a hero, has
// it echoed by a message and by a call, and waits to see all heroes move. It then prints a line:
//
//	ID version V echo HERO mirror HERO founder HERO world HERO…
//	ID REASON CLIENT-OLDEST CLIENT-NEWEST SERVER-OLDEST SERVER-NEWEST
//
// An ID is the language's number of tens, plus the build. The founder comes from a save of version 1.

// The versions that each build of the client speaks. The last build was made with no thought of a rollback.
var builds = map[int]struct{ oldest, newest int }{1: {1, 1}, 2: {1, 2}, 3: {1, 3}, 4: {3, 3}}

const inGo, inTypeScript, inCSharp = 10, 20, 30

// An rpgServer is one stage's server.
type rpgServer struct {
	address  string
	refusals chan error
}

func TestClientsPlayThroughUpgradesAndRollbacks(t *testing.T) {
	w := newWorkshop(t, "ts/rollback/rollback.ts", "ts/rollback/translators.ts", "cs/Rollback.cs")
	for build, api := range map[int]pkgen.API{
		1: {Protocol: release1.Game.Protocol, OldestVersion: 1},
		2: {Protocol: release2.Game.Protocol, OldestVersion: 1},
		3: {Protocol: release3.Game.Protocol, OldestVersion: 1},
		4: {Protocol: release3.Game.Protocol},
	} {
		name := fmt.Sprint("Build", build)
		cSharp := pkgen.CSharp(w.path(name+".pk.cs"), "Rpg."+name)
		if build > 1 {
			cSharp = cSharp.WithRuntimeOf("Rpg.Build1")
		}
		require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path(name+".pk.ts")), cSharp))
		player := strings.ReplaceAll(string(must(os.ReadFile("cs/RollbackPlayer.cs"))), "Rpg.BuildN", "Rpg."+name)
		w.write(name+".cs", fmt.Sprintf("#define BUILD%d\n%s", build, player))
	}
	script, program := w.bundle("rollback"), w.compile()

	var save bytes.Buffer
	founder := release1.Game.NewHero(0, 1)
	require.NoError(t, savefile.Write(&save, &founder, release1.Game.Options...))

	for _, stage := range []struct {
		name           string
		oldest, newest int
	}{{"launch", 0, 1}, {"upgrade", 0, 2}, {"second upgrade", 0, 3}, {"rollback", 0, 2}, {"second rollback", 0, 1}, {"retirement", 2, 3}} {
		t.Run(stage.name, func(t *testing.T) {
			start := map[int]func(*testing.T, []byte, int) rpgServer{1: serverOf(release1.Game), 2: serverOf(release2.Game), 3: serverOf(release3.Game)}
			server := start[stage.newest](t, save.Bytes(), stage.oldest)
			want, wantRefusals, heroes := expectedAt(stage.oldest, stage.newest)

			reports := make(chan string)
			inProcess := func(play func(context.Context, string, int, int) string, build int) {
				reports <- play(t.Context(), server.address, build, heroes)
			}
			inProgram := func(runtime, path string) {
				output, err := workshop{t, w.dir}.command(runtime, path, server.address, fmt.Sprint(heroes)).CombinedOutput()
				assert.NoError(t, err, "%s", output)
				reports <- string(output)
			}
			go inProcess(playerOf(release1.Game), 1)
			go inProcess(playerOf(release2.Game), 2)
			go inProcess(playerOf(release3.Game), 3)
			go inProcess(playerOf(release3.Game), 4)
			go inProgram("node", script)
			go inProgram("dotnet", program)
			var got []string
			for range len(builds) + 2 {
				got = append(got, strings.Split(strings.TrimSpace(<-reports), "\n")...)
			}
			slices.Sort(got)
			require.Equal(t, want, got)

			var refusals []string
			for range wantRefusals {
				refusals = append(refusals, describeMismatch(<-server.refusals))
			}
			require.ElementsMatch(t, wantRefusals, refusals)
		})
	}

	w.checkTypeScript()
}

// expectedAt returns the line of each client of a server, what the server makes of those that
// it refuses, and how many heroes its world comes to have.
func expectedAt(oldest, newest int) (lines, refusals []string, heroes int) {
	// A hero has what its player's version can send, and shows what the viewer's version can hold.
	summary := func(id, sent, seen int) string {
		gold, item, speed := 500, "Sword", 5
		if sent >= 2 {
			gold = 65535
		}
		if sent >= 2 && seen >= 2 {
			gold, speed = 100_000, 7
		}
		if sent == 3 {
			item = "Junk"
		}
		if sent == 3 && seen == 3 {
			item = "Elixir"
		}
		return fmt.Sprintf("%d:%d:%s:%d:200", id, gold, item, speed)
	}

	agreed := map[int]int{}
	for _, language := range []int{inGo, inTypeScript, inCSharp} {
		for build, speaks := range builds {
			if speaks.newest >= oldest && speaks.oldest <= newest {
				agreed[language+build] = min(speaks.newest, newest)
				continue
			}
			reason := "new"
			if speaks.newest < oldest {
				reason = "old"
			}
			refusal := fmt.Sprint(reason, " ", speaks.oldest, speaks.newest, oldest, newest)
			refusals = append(refusals, refusal)
			lines = append(lines, fmt.Sprint(language+build, " ", refusal))
		}
	}
	for id, version := range agreed {
		line := fmt.Sprintf("%d version %d echo %s mirror %[3]s founder 0:500:Sword:5:200 world", id, version, summary(id, version, version))
		for _, other := range slices.Sorted(maps.Keys(agreed)) {
			line += " " + summary(other, agreed[other], version)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines, refusals, len(agreed)
}

func describeMismatch(err error) string {
	var m *pipe.MismatchError
	if !errors.As(err, &m) {
		return err.Error()
	}
	reasons := map[pipe.MismatchReason]string{pipe.ClientTooOld: "old", pipe.ClientTooNew: "new"}
	return fmt.Sprint(reasons[m.Reason], " ", m.ClientOldest, m.ClientNewest, m.ServerOldest, m.ServerNewest)
}

// serverOf returns what starts a release's server, which lasts until the test ends.
func serverOf[H rpg.Hero[H]](game *rpg.Release[H]) func(t *testing.T, save []byte, minVersion int) rpgServer {
	return func(t *testing.T, save []byte, minVersion int) rpgServer {
		var founder H
		require.Equal(t, 1, must(savefile.Read(bytes.NewReader(save), &founder, game.Options...)))

		var mu sync.Mutex
		var heroes []H
		var senders []func(visible []replica.Interest[uint8])
		world := must(replica.NewWorld[uint8, H](game.Options...))
		tick := func() {
			mu.Lock()
			defer mu.Unlock()
			founder = founder.Stepped()
			var visible []replica.Interest[uint8]
			for i, hero := range heroes {
				heroes[i] = hero.Stepped()
				visible = append(visible, replica.Interest[uint8]{Key: hero.Key(), Priority: 1})
			}
			check(world.Commit(heroes))
			for _, send := range senders {
				send(visible)
			}
		}

		mux := pipe.NewMux[*pipe.Conn](game.Protocol)
		pipe.OnCall(mux, game.Mirror, func(_ context.Context, _ *pipe.Conn, hero H) (H, error) { return hero, nil })
		pipe.On(mux, game.Join, func(conn *pipe.Conn, hero H) error {
			mu.Lock()
			defer mu.Unlock()
			toFounder, toHeroes := must(game.Founder.Sender(conn)), must(game.Heroes.Sender(conn, world))
			heroes = append(heroes, hero)
			senders = append(senders, func(visible []replica.Interest[uint8]) {
				// A send fails once the client has left. Any other failure shows in the client's line.
				_ = errors.Join(toFounder.Send(&founder), toHeroes.Send(visible, 1000), conn.Flush())
			})
			return game.Join.Send(conn, hero)
		})

		server := must(pipe.NewServer(game.Protocol, pipe.Config{MinVersion: minVersion, Timeout: time.Minute}))
		listener := must(net.Listen("tcp", anyPort))
		t.Cleanup(func() { _ = errors.Join(listener.Close(), server.Close()) })
		refusals := make(chan error, 3*len(builds))
		serve := func(socket net.Conn) {
			conn, err := server.Admit(t.Context(), pipe.Link{Stream: pipe.Stream(socket)})
			if err != nil {
				refusals <- err
				return
			}
			_ = mux.Serve(t.Context(), conn, conn)
		}
		go func() {
			for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
				go serve(socket)
			}
		}()
		go func() {
			for t.Context().Err() == nil {
				tick()
				time.Sleep(20 * time.Millisecond)
			}
		}()
		return rpgServer{listener.Addr().String(), refusals}
	}
}

// playerOf returns a release's client in Go, which returns its line.
func playerOf[H rpg.Hero[H]](game *rpg.Release[H]) func(ctx context.Context, address string, build, heroes int) string {
	return func(ctx context.Context, address string, build, heroes int) string {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		id := inGo + build
		conn, err := pipe.DialTCP(ctx, address, nil, game.Protocol, pipe.Config{MinVersion: builds[build].oldest, Timeout: time.Minute})
		if err != nil {
			return fmt.Sprint(id, " ", describeMismatch(err))
		}
		defer conn.Close()

		var echo, founder string
		moved := map[uint8]string{}
		seen := make(chan string, 1)
		mux := pipe.NewMux[int](game.Protocol)
		pipe.On(mux, game.Join, func(_ int, hero H) error {
			echo = "echo " + hero.Summary()
			return nil
		})
		check(game.Founder.Receive(conn, func(hero *H) error {
			founder = "founder " + (*hero).Summary()
			return nil
		}))
		must(game.Heroes.Receive(conn, heroes, func(event replica.Event[uint8, H]) error {
			if event.Change == replica.Changed {
				moved[event.Key] = (*event.Entity).Summary()
			}
			if len(moved) == heroes && echo != "" && founder != "" && len(seen) == 0 {
				line := echo + " mirror %s " + founder + " world"
				for _, key := range slices.Sorted(maps.Keys(moved)) {
					line += " " + moved[key]
				}
				seen <- line
			}
			return nil
		}))
		go func() { _ = mux.Serve(ctx, conn, 0) }()

		hero := game.NewHero(uint8(id), conn.Version())
		mirrored := must(game.Mirror.Call(ctx, conn, hero))
		check(game.Join.SendNow(conn, hero))
		select {
		case line := <-seen:
			return fmt.Sprintf("%d version %d "+line, id, conn.Version(), mirrored.Summary())
		case <-ctx.Done():
			return fmt.Sprint(id, " did not see every hero move: ", conn.Err())
		}
	}
}
