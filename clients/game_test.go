package clients_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// start runs a program until the test ends, and returns its lines.
func start(t *testing.T, cmd *exec.Cmd) *bufio.Scanner {
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	cmd.Stderr = os.Stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return lines
}

func lastWord(t *testing.T, lines *bufio.Scanner) string {
	require.True(t, lines.Scan())
	return lines.Text()[strings.LastIndexByte(lines.Text(), ' ')+1:]
}

// playInGo joins the game, and says so once it has seen the other two move.
func playInGo(ctx context.Context, address string) {
	conn, mux := must(pipe.DialTCP(ctx, address, nil, protocol.Game, pipe.Config{})), pipe.NewMux[int](protocol.Game)
	first, moved := map[string]pk.Vector2{}, map[string]bool{}
	must(protocol.Players.Receive(conn, 1000, func(e replica.Event[uint16, protocol.Player]) error {
		if e.Change == replica.Added {
			first[e.Entity.Name] = e.Entity.At
		} else {
			moved[e.Entity.Name] = moved[e.Entity.Name] || e.Entity.At.X > first[e.Entity.Name].X+20 || e.Entity.At.Y > first[e.Entity.Name].Y+20
		}
		if moved["Ada"] && moved["Sharp"] && !moved["Gopher"] {
			moved["Gopher"] = true
			return protocol.Chats.Send(conn, protocol.Chat{Text: "I saw Ada and Sharp move."})
		}
		return nil
	}))
	pipe.On(mux, protocol.Welcomes, func(int, protocol.Welcome) error { return nil })
	pipe.On(mux, protocol.Chats, func(int, protocol.Chat) error { return nil })
	check(protocol.Joins.Send(conn, protocol.Join{Name: "Gopher"}))
	_ = mux.Serve(ctx, conn, 0) // until the server is stopped
}

func TestGameWithThreeKindsOfClient(t *testing.T) {
	w := newWorkshop(t, "ts/game.ts", "ts/browser.ts", "cs/nuget.config")
	game, bot := must(filepath.Abs("../examples/game")), must(filepath.Abs("../examples/bot"))
	w.run("go", "build", "-C", game, "-o", w.path("game"))
	w.run("dotnet", "build", bot, "--configfile", "nuget.config", "--disable-build-servers", "-clp:ErrorsOnly", "-o", "bot")
	w.run("dotnet", "format", bot, "--no-restore", "--verify-no-changes")
	var server *exec.Cmd
	serve := func(web, tcp string) (url, address string) {
		server = w.command(w.path("game"), "-web", web, "-tcp", tcp)
		server.Dir = game
		lines := start(t, server)
		return lastWord(t, lines), lastWord(t, lines)
	}
	url, address := serve(anyPort, anyPort)

	browser := w.command("node", w.bundle("game"), url, "game.png")
	for steps := start(t, browser); steps.Scan(); {
		switch steps.Text() {
		case "start the others":
			start(t, w.command("dotnet", "bot/Bot.dll", address))
			go playInGo(t.Context(), address)
		case "stop the server":
			require.NoError(t, server.Process.Kill())
		case "start the server":
			serve(strings.TrimPrefix(url, "http://"), anyPort)
		}
	}
	require.NoError(t, browser.Wait())
	w.checkTypeScript()
}
