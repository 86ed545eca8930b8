package clients_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

// This file is the calls on a client's connection. Each client prints how its calls
// end, first with a real server, and then with a script of the bytes in docs/formats/calls.md.

type Bid struct {
	Level uint8 `pk:"min=0,max=100"`
}

var (
	buyCall    = pipe.DefineCall[Order, Receipt]("buy", 7, 8)
	echoCall   = pipe.DefineCall[string, string]("echo", 9, 10).FromClient().MaxBytes(9).MaxReplyBytes(5)
	flipCall   = pipe.DefineCall[bool, *Bid]("flip", 11, 12).FromClient()
	absentCall = pipe.DefineCall[struct{}, struct{}]("absent", 13, 14).FromClient()
	waitCall   = pipe.DefineCall[bool, bool]("wait", 15, 16).FromClient()
	quizCall   = pipe.DefineCall[bool, string]("quiz", 17, 18).FromClient()
	askCall    = pipe.DefineCall[string, Bid]("ask", 19, 20).FromServer()
	calling    = pipe.MustProtocol(pipe.List(buyCall, echoCall, flipCall, absentCall, waitCall, quizCall, askCall))
)

func callingMux() *pipe.Mux[*pipe.Conn] {
	mux := pipe.NewMux[*pipe.Conn](calling)
	mux.OnCallError(func(*pipe.Conn, string, error) {})
	pipe.OnCall(mux, buyCall, func(_ context.Context, conn *pipe.Conn, order Order) (Receipt, error) {
		switch order.Count {
		case 0:
			return Receipt{}, pipe.Refuse("buy something ✓")
		case 101:
			return Receipt{}, errors.New("secret")
		case 102:
			panic("secret")
		case 103:
			return Receipt{}, conn.Close()
		}
		return Receipt{Gold: 10 * uint32(order.Count)}, nil
	})
	pipe.OnCall(mux, echoCall, func(_ context.Context, _ *pipe.Conn, text string) (string, error) { return text, nil })
	pipe.OnCall(mux, flipCall, func(_ context.Context, _ *pipe.Conn, hasBid bool) (bid *Bid, err error) {
		if hasBid {
			bid = &Bid{Level: 100}
		}
		return bid, nil
	})
	pipe.OnSlowCall(mux, waitCall, func(ctx context.Context, _ *pipe.Conn, _ bool) (bool, error) {
		<-ctx.Done()
		return false, ctx.Err()
	})
	pipe.OnSlowCall(mux, quizCall, func(ctx context.Context, conn *pipe.Conn, _ bool) (string, error) { return quiz(ctx, conn), nil })
	return mux
}

// quiz calls a client that runs two handlers at most, and returns how each call ends.
func quiz(ctx context.Context, conn *pipe.Conn) string {
	var outcomes []string
	note := func(value any, err error) {
		var failure *pipe.CallError
		switch {
		case errors.As(err, &failure):
			outcomes = append(outcomes, fmt.Sprint(failure.Code, "/", len(failure.Text)))
		case err != nil:
			outcomes = append(outcomes, err.Error())
		default:
			outcomes = append(outcomes, fmt.Sprint(value))
		}
	}
	note(buyCall.Call(ctx, conn, Order{}))
	for _, question := range []string{"now", "later", "throw", "range", strings.Repeat("x", 1024), strings.Repeat("x", 1025)} {
		note(askCall.Call(ctx, conn, question))
	}
	// The first of these to end is the third to arrive.
	ended := make(chan error, 3)
	for range 3 {
		go func() {
			_, err := askCall.Call(ctx, conn, "never")
			ended <- err
		}()
	}
	note(nil, <-ended)
	return strings.Join(outcomes, " ")
}

// callScript is a server's side of a conversation. A line that starts with ">" is
// what the client must send. The first three calls are the worked example.
const callScript = `
	> 07 02 01 03
	< 08 06 01 00 1e 00 00 00
	> 07 02 02 00
	< 08 05 02 01 02 6e 6f
	> 07 02 03 65
	< 08 03 03 02 00
	> 07 02 04 04
	< 08 06 01 00 01 00 00 00  08 06 63 00 02 00 00 00  0a 03 04 00 00  08 06 04 00 28 00 00 00  08 06 04 00 03 00 00 00
	> 07 02 05 05
	< 08 04 05 00 01 00
	> 07 02 06 06
	< 08 07 06 00 01 00 00 00 00
	> 07 02 07 07
	< 08 03 07 c8 00
	> 09 02 08 00
	< 0a 08 08 00 05 61 61 61 61 61
	> 07 02 09 09
	< 13 03 01 05 61  13 05 02 03 6e 6f 77
	> 14 03 01 06 00
	> 14 03 02 00 03
	< 08 01 09
`

const callOutcomes = `30
remote refused buy something ✓
remote failed failed
remote panicked panicked
remote unhandled unhandled
abcd
remote bad_reply bad_reply
remote bad_reply bad_reply
limit
100
nil
unhandled/0 {3} {5} failed/0 bad_reply/0 refused/1024 refused/0 busy/0
reported 5
timeout
cancelled
cancelled
remote busy busy
limit too_many_calls
closed
closed
closed
script
30
remote refused no
remote failed failed
40
truncated
invalid
remote code_200 code_200
limit
closed
`

func playCallScript(t *testing.T, socket net.Conn) {
	defer socket.Close()
	stream := pipe.Stream(socket)
	read := func() []byte {
		frame, err := stream.ReadPacket(1 << 16)
		assert.NoError(t, err)
		return slices.Clone(frame)
	}
	// The client's hello without its offer, and the client's roster, make a server that has no session.
	assert.NoError(t, stream.WritePacket(read()[:5]))
	assert.NoError(t, stream.WritePacket(read()))

	var sent []byte // The client may gather two messages in one packet.
	for line := range strings.Lines(strings.TrimSpace(callScript)) {
		direction, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		message := testutil.Hex(text)
		if direction == "<" {
			assert.NoError(t, stream.WritePacket(message))
			continue
		}
		if len(sent) == 0 {
			sent = read()
		}
		size := min(len(sent), len(message))
		if !assert.Equal(t, message, sent[:size]) {
			return
		}
		sent = sent[size:]
	}
	// The last line is a malformed header, so the client must be the one that leaves.
	_, err := stream.ReadPacket(1 << 16)
	assert.Error(t, err)
}

// startCalling returns the addresses of the real server and of the script.
func startCalling(t *testing.T) (server, script string) {
	calls := must(pipe.NewServer(calling, pipe.Config{MaxCalls: 3}))
	t.Cleanup(func() { _ = calls.Close() })
	mux := callingMux()
	go func() {
		for {
			conn, err := calls.Accept(t.Context())
			if err != nil {
				return
			}
			go func() { _ = mux.Serve(t.Context(), conn, conn) }()
		}
	}()

	listener := must(net.Listen("tcp", anyPort))
	done := make(chan struct{})
	t.Cleanup(func() {
		_ = listener.Close()
		<-done
	})
	go func() {
		defer close(done)
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			playCallScript(t, socket)
		}
	}()
	return must(calls.ListenTCP(anyPort, nil)).String(), listener.Addr().String()
}

func TestPipeCallsInTypeScript(t *testing.T) {
	w := newWorkshop(t, "ts/pipecalls.ts")
	require.NoError(t, pkgen.Write(pkgen.API{Protocol: calling}, pkgen.TypeScript(w.path("calling.pk.ts"))))
	server, script := startCalling(t)
	require.Equal(t, callOutcomes, w.run("node", w.bundle("pipecalls"), server, script))
	w.checkTypeScript()
}

// The client shares the runtime of a file that has no call.
func TestPipeCallsInCSharp(t *testing.T) {
	w := newWorkshop(t, "cs/PipeCalls.cs")
	require.NoError(t, pkgen.Write(pkgen.API{Types: []any{Tree{}}}, pkgen.CSharp(w.path("Shared.pk.cs"), "Common")))
	require.NoError(t, pkgen.Write(pkgen.API{Protocol: calling}, pkgen.CSharp(w.path("Calling.pk.cs"), "Corpus").WithRuntimeOf("Common")))
	server, script := startCalling(t)
	program := w.compile()
	for _, runtime := range runtimes {
		require.Equal(t, callOutcomes, w.run(runtime, program, server, script), runtime)
	}
	t.Run("analyzers", func(t *testing.T) { workshop{t, w.dir}.analyze() })
}

func TestAClientWithNoPipeCallHasNoCodeForThem(t *testing.T) {
	w := newWorkshop(t)
	require.NoError(t, pkgen.Write(liveAPI, pkgen.TypeScript(w.path("live.pk.ts")), pkgen.CSharp(w.path("Live.pk.cs"), "Corpus")))
	for _, name := range []string{"live.pk.ts", "Live.pk.cs"} {
		require.NotRegexp(t, `(?i)PipeCall|PkRefusal|MaxCalls`, string(must(os.ReadFile(w.path(name)))), name)
	}
}
