package integration_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
)

// buildPeer builds testdata/peer inside the source of a release.
func buildPeer(t *testing.T, commit string) (program string, hasSessions bool) {
	dir := t.TempDir()
	run := func(stdin []byte, in string, args ...string) []byte {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Stdin, cmd.Stderr = in, bytes.NewReader(stdin), &stderr
		output, err := cmd.Output()
		require.NoError(t, err, "%v: %s", args, &stderr)
		return output
	}
	run(run(nil, "..", "git", "archive", commit), dir, "tar", "x")
	check(os.CopyFS(filepath.Join(dir, "peer"), os.DirFS("testdata/peer")))
	_, err := os.Stat(filepath.Join(dir, "pipe", "server.go"))
	hasSessions = err == nil
	if !hasSessions {
		check(os.Remove(filepath.Join(dir, "peer", "with_sessions.go")))
	}
	program = filepath.Join(dir, "peer.exe")
	run(nil, dir, "go", "build", "-o", program, "./peer")
	return program, hasSessions
}

func TestAPeerOfEachReleaseStillConnects(t *testing.T) {
	for _, commit := range strings.Fields(string(must(os.ReadFile("../.ci/releases")))) {
		program, hasSessions := buildPeer(t, commit)
		for _, role := range []string{"client", "server"} {
			for _, closer := range []string{"the release", "today's code"} {
				t.Run(fmt.Sprintf("%s as %s, closed by %s", commit, role, closer), func(t *testing.T) {
					config := pipe.Config{PingInterval: 20 * time.Millisecond, Timeout: patience}
					peer := exec.CommandContext(t.Context(), program)
					peer.Stderr = t.Output()
					var conn *pipe.Conn
					if role == "client" {
						server := must(pipe.NewServer(protocol, config))
						defer server.Close()
						peer.Args = append(peer.Args, must(server.ListenTCP(anyPort, nil)).String())
						check(peer.Start())
						conn = must(server.Accept(t.Context()))
					} else {
						output := bufio.NewReader(must(peer.StdoutPipe()))
						check(peer.Start())
						conn = must(pipe.DialTCP(t.Context(), strings.TrimSpace(must(output.ReadString('\n'))), nil, protocol, config))
					}
					today := serveSide(t.Context(), conn)
					requireEchoes(t, today, hasSessions)

					if closer == "the release" {
						check(notes.SendNow(conn, Note{N: -1}))
					} else {
						require.NoError(t, conn.Close())
					}
					require.NoError(t, errors.Join(receive(t, today.ended), conn.Close(), peer.Wait()))
				})
			}
		}
	}
}

func requireEchoes(t *testing.T, today *side, hasDatagrams bool) {
	eventually := func(condition func() bool) { require.Eventually(t, condition, patience, time.Millisecond) }
	eventually(func() bool { return today.Stats().Datagrams == hasDatagrams })
	var want []int
	for n := range 100 {
		want = append(want, n)
		require.NoError(t, errors.Join(notes.Send(today.Conn, Note{n, make([]byte, 5000)}), today.Drain(t.Context())))
	}
	eventually(func() bool { got, _ := today.got(); return slices.Equal(got, want) })
	for n, size := range []int{10, 3000} { // by datagram if there are any, and by the stream
		check(states.SendNow(today.Conn, Note{n, make([]byte, size)}))
		eventually(func() bool { _, got := today.got(); return slices.Contains(got, n) })
	}
}
