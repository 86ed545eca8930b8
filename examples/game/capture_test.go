//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
)

// This test runs the two commands as the README gives them.
func TestACaptureShowsWhichFieldsTookTheBytes(t *testing.T) {
	folder := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", folder, ".", "./traffic").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	path := filepath.Join(folder, "game.pkcap")
	server := exec.Command(filepath.Join(folder, "game"), "-web", "127.0.0.1:0", "-tcp", "127.0.0.1:0", "-capture", path)
	lines := bufio.NewScanner(must(server.StdoutPipe()))
	check(server.Start())
	defer func() { _ = server.Process.Kill() }() // It has ended already, unless the test fails.
	var address string
	for isFound := false; !isFound && lines.Scan(); {
		address, isFound = strings.CutPrefix(lines.Text(), "other clients join at ")
	}

	ctx := context.Background()
	conn := must(pipe.DialTCP(ctx, address, nil, protocol.Game, pipe.Config{}))
	packets := 0
	must(protocol.Players.Receive(conn, 1000, nil)).OnApplied(func(uint32) error {
		packets++
		if packets == 20 {
			return conn.Close()
		}
		return nil
	})
	check(protocol.Joins.SendNow(conn, protocol.Join{Name: "Ada"}))
	check(pipe.NewMux[int](protocol.Game).Serve(ctx, conn, 0))
	check(server.Process.Signal(os.Interrupt))
	check(server.Wait())

	traffic := filepath.Join(folder, "traffic")
	profile := string(must(exec.Command(traffic, path).Output()))
	if !regexp.MustCompile(`\nplayers\[\]\.At\.X +[1-9]`).MatchString(profile) || strings.Contains(profile, "Note:") {
		t.Fatalf("the profile is:\n%s", profile)
	}
	listing := string(must(exec.Command(traffic, "-list", path).Output()))
	if !regexp.MustCompile(`#1 received join \d+B Name="Ada"`).MatchString(listing) {
		t.Fatalf("the listing is:\n%s", listing)
	}
}
