package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

var (
	echoCall  = pipe.DefineCall[string, string]("echo", 9, 10)
	scoreCall = pipe.DefineCall[Score, Score]("score", 11, 12)
	shortCall = pipe.DefineCall[string, string]("short", 13, 14).MaxBytes(9).MaxReplyBytes(5)
	calling   = pipe.MustProtocol(pipe.List(Chats, Buy, echoCall, scoreCall, shortCall), pk.Strict())
)

type callMux = pipe.Mux[*pipe.Conn]

func echo[T any](_ context.Context, _ *pipe.Conn, v T) (T, error) { return v, nil }

// newCallMux returns a Mux, and the failures that it reports.
func newCallMux(p *pipe.Protocol) (*callMux, chan error) {
	mux := pipe.NewMux[*pipe.Conn](p)
	reports := make(chan error, 100)
	mux.OnCallError(func(_ *pipe.Conn, _ string, err error) { reports <- err })
	return mux, reports
}

// serveCalls serves c until the test ends.
func serveCalls(t *testing.T, mux *callMux, c *pipe.Conn) (ended <-chan error) {
	ctx, cancel := context.WithCancel(background)
	t.Cleanup(cancel)
	return async(func() error { return mux.Serve(ctx, c, c) })
}

// callPair returns two served connections with a session. mux serves the callee.
func callPair(t *testing.T, p *pipe.Protocol, mux *callMux, callerConfig, calleeConfig pipe.Config) (caller, callee *pipe.Conn) {
	t.Helper()
	for _, config := range []*pipe.Config{&callerConfig, &calleeConfig} {
		config.IdleTimeout = patience
		config.MaxDelay = -1 // Calls must not need a flush.
	}
	calleeConfig.AsServer = true
	a, b := testutil.TCPPair(t)
	x, y := openBoth(t, a, b, p, p, callerConfig, calleeConfig)
	require.NoError(t, x.err)
	require.NoError(t, y.err)
	serveCalls(t, pipe.NewMux[*pipe.Conn](p), x.conn)
	serveCalls(t, mux, y.conn)
	return x.conn, y.conn
}

// scripted returns a served connection with no handshake, and its peer's socket.
func scripted(t *testing.T, mux *callMux, transport func(net.Conn) pipe.Transport) (c *pipe.Conn, peer net.Conn, ended <-chan error) {
	a, peer := testutil.TCPPair(t)
	c = open(t, transport(a), calling, unchecked)
	t.Cleanup(func() { _ = peer.Close() })
	return c, peer, serveCalls(t, mux, c)
}

func framed(socket net.Conn) pipe.Transport   { return pipe.Stream(socket) }
func unframed(socket net.Conn) pipe.Transport { return pipe.Unframed(socket) }

func errorOf[T any](_ T, err error) error { return err }

func requireFailure(t *testing.T, err error, code pipe.CallCode, text string) {
	t.Helper()
	var failure *pipe.CallError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, pipe.CallError{Code: code, Text: text}, *failure)
}

func requireEcho(t *testing.T, c *pipe.Conn) {
	t.Helper()
	reply, err := echoCall.Call(background, c, "still here")
	require.NoError(t, err)
	require.Equal(t, "still here", reply)
}

func TestAHandlersFailureFailsOnlyItsCall(t *testing.T) {
	secret := errors.New("secret")
	longest := strings.Repeat("x", 1024)
	for name, c := range map[string]struct {
		handle func() (Score, error)
		code   pipe.CallCode
		text   string
		report string // what the operator is told, if anything
	}{
		"refusal":          {func() (Score, error) { return Score{}, pipe.Refuse("no") }, pipe.CallRefused, "no", ""},
		"wrapped refusal":  {func() (Score, error) { return Score{}, fmt.Errorf("secret: %w", pipe.Refuse("no")) }, pipe.CallRefused, "no", ""},
		"longest refusal":  {func() (Score, error) { return Score{}, pipe.Refuse(longest) }, pipe.CallRefused, longest, ""},
		"too long refusal": {func() (Score, error) { return Score{}, pipe.Refuse(longest + "x") }, pipe.CallRefused, "", "1025 bytes"},
		"error":            {func() (Score, error) { return Score{}, secret }, pipe.CallFailed, "", "secret"},
		"another's refusal": {func() (Score, error) {
			return Score{}, &pipe.CallError{Code: pipe.CallRefused, Text: "secret"}
		}, pipe.CallFailed, "", "secret"},
		"another's close": {func() (Score, error) { return Score{}, &pipe.CloseError{Reason: "secret"} }, pipe.CallFailed, "", "secret"},
		"panic":           {func() (Score, error) { panic(secret) }, pipe.CallPanicked, "", "panic: secret\ngoroutine"},
		"bad reply":       {func() (Score, error) { return Score{101}, nil }, pipe.CallBadReply, "", ".Value.Points"},
	} {
		for kind, on := range map[string]func(*callMux, pipe.CallDefinition[Score, Score], func(context.Context, *pipe.Conn, Score) (Score, error)){
			"OnCall": pipe.OnCall[Score, Score, *pipe.Conn], "OnSlowCall": pipe.OnSlowCall[Score, Score, *pipe.Conn],
		} {
			t.Run(name+" in "+kind, func(t *testing.T) {
				mux, reports := newCallMux(calling)
				pipe.OnCall(mux, echoCall, echo)
				on(mux, scoreCall, func(context.Context, *pipe.Conn, Score) (Score, error) { return c.handle() })
				caller, callee := callPair(t, calling, mux, manual, manual)

				requireFailure(t, errorOf(scoreCall.Call(background, caller, Score{})), c.code, c.text)
				requireEcho(t, caller)
				if c.report == "" {
					require.Empty(t, reports)
					require.Zero(t, callee.Stats().FailedCalls)
					return
				}
				report := receive(t, reports)
				require.ErrorContains(t, report, c.report)
				requireFailure(t, report, c.code, "")
				require.Equal(t, report, callee.Stats().LastCallError)
				require.EqualValues(t, 1, callee.Stats().FailedCalls)
			})
		}
	}
}

func TestCallsThatNoHandlerFinishes(t *testing.T) {
	mux, _ := newCallMux(calling)
	pipe.OnCall(mux, echoCall, echo)
	pipe.OnSlowCall(mux, shortCall, func(context.Context, *pipe.Conn, string) (string, error) {
		runtime.Goexit()
		return "", nil
	})
	caller, _ := callPair(t, calling, mux, pipe.Config{MaxCalls: 1}, pipe.Config{MaxCalls: 1})

	// Each comes twice, so a failure must give its place back.
	for range 2 {
		requireFailure(t, errorOf(scoreCall.Call(background, caller, Score{})), pipe.CallUnhandled, "")
		requireFailure(t, errorOf(shortCall.Call(background, caller, "")), pipe.CallPanicked, "")
		require.ErrorIs(t, errorOf(scoreCall.Call(background, caller, Score{101})), pk.ErrRange)
	}
	requireEcho(t, caller)
}

func TestAPanicIsLoggedIfNothingElseReportsIt(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged) // where the default handler of slog writes

	mux := pipe.NewMux[*pipe.Conn](calling)
	pipe.OnCall(mux, echoCall, func(_ context.Context, _ *pipe.Conn, text string) (string, error) { panic(text) })
	caller, callee := callPair(t, calling, mux, manual, manual)
	requireFailure(t, errorOf(scoreCall.Call(background, caller, Score{})), pipe.CallUnhandled, "")
	requireFailure(t, errorOf(echoCall.Call(background, caller, "boom")), pipe.CallPanicked, "")
	require.EqualValues(t, 2, callee.Stats().FailedCalls)
	require.Contains(t, logged.String(), "panic: boom")
	require.NotContains(t, logged.String(), "unhandled")
}

func TestTheSizeLimitsOfACall(t *testing.T) {
	mux, _ := newCallMux(calling)
	pipe.OnCall(mux, shortCall, echo)
	pipe.OnCall(mux, echoCall, func(_ context.Context, _ *pipe.Conn, text string) (string, error) {
		if strings.HasPrefix(text, "!") {
			return "", pipe.Refuse(text)
		}
		return text, nil
	})
	caller, _ := callPair(t, calling, mux, pipe.Config{MaxPacket: 100}, pipe.Config{MaxPacket: 100})
	call := func(d pipe.CallDefinition[string, string], size int) error {
		return errorOf(d.Call(background, caller, strings.Repeat("x", size-1))) // A string's length takes a byte.
	}

	require.NoError(t, call(shortCall, 5))
	requireFailure(t, call(shortCall, 6), pipe.CallBadReply, "")
	requireFailure(t, call(shortCall, 9), pipe.CallBadReply, "")
	require.ErrorIs(t, call(shortCall, 10), pipe.ErrTooLarge)

	// A request has 3 bytes beside its value here, and a reply has 4.
	require.NoError(t, call(echoCall, 96))
	requireFailure(t, call(echoCall, 97), pipe.CallBadReply, "")
	require.ErrorIs(t, call(echoCall, 98), pipe.ErrTooLarge)
	requireFailure(t, errorOf(echoCall.Call(background, caller, strings.Repeat("!", 95))), pipe.CallRefused, strings.Repeat("!", 95))
	requireFailure(t, errorOf(echoCall.Call(background, caller, strings.Repeat("!", 96))), pipe.CallRefused, "")
	requireEcho(t, caller)
}

// holdCalls makes a slow handler of scoreCall, which tells of its start and then waits for release.
func holdCalls(mux *callMux) (started, release chan struct{}) {
	started = make(chan struct{}, 100)
	release = make(chan struct{})
	pipe.OnSlowCall(mux, scoreCall, func(ctx context.Context, _ *pipe.Conn, score Score) (Score, error) {
		started <- struct{}{}
		select {
		case <-release:
			return score, nil
		case <-ctx.Done():
			return score, ctx.Err()
		}
	})
	return started, release
}

func startScoreCall(ctx context.Context, c *pipe.Conn) <-chan error {
	return async(func() error { return errorOf(scoreCall.Call(ctx, c, Score{})) })
}

func TestCallsInFlightAreBounded(t *testing.T) {
	for name, c := range map[string]struct{ caller, callee, allowed int }{
		"by the caller": {2, 3, 2}, "by the callee": {3, 2, 2}, "by the caller's default": {0, 65, 64}, "by the callee's default": {65, 0, 64},
	} {
		t.Run(name, func(t *testing.T) {
			mux, _ := newCallMux(calling)
			pipe.OnCall(mux, echoCall, echo)
			started, release := holdCalls(mux)
			caller, _ := callPair(t, calling, mux, pipe.Config{MaxCalls: c.caller}, pipe.Config{MaxCalls: c.callee})

			for range 2 {
				var calls []<-chan error
				for range c.allowed {
					calls = append(calls, startScoreCall(background, caller))
					receive(t, started)
				}
				err := receive(t, startScoreCall(background, caller))
				if c.caller > c.allowed {
					requireFailure(t, err, pipe.CallBusy, "")
					requireEcho(t, caller) // Slow handlers hold up nothing else.
				} else {
					require.ErrorIs(t, err, pipe.ErrTooManyCalls)
				}
				for range calls {
					release <- struct{}{}
				}
				for _, call := range calls {
					require.NoError(t, receive(t, call))
				}
			}
		})
	}
}

func TestACallThatGivesUpIgnoresItsReply(t *testing.T) {
	mux, _ := newCallMux(calling)
	started, release := holdCalls(mux)
	caller, _ := callPair(t, calling, mux, pipe.Config{MaxCalls: 1, CallTimeout: time.Millisecond}, manual)

	require.ErrorIs(t, receive(t, startScoreCall(background, caller)), context.DeadlineExceeded)
	receive(t, started)

	// A deadline replaces CallTimeout.
	ctx, cancel := context.WithTimeout(background, patience)
	defer cancel()
	call := startScoreCall(ctx, caller)
	receive(t, started)
	time.Sleep(10 * time.Millisecond)
	cancel()
	require.ErrorIs(t, receive(t, call), context.Canceled)

	require.ErrorIs(t, receive(t, startScoreCall(ctx, caller)), context.Canceled)
	require.EqualValues(t, 2, caller.Stats().Sent.Messages, "a call whose context has ended is not sent")

	close(release)
	eventually(t, func() bool { return caller.Stats().StrayReplies == 2 })
	require.NoError(t, caller.Err())
}

func TestTheEndOfAConnectionEndsItsCalls(t *testing.T) {
	for name, end := range map[string]func(caller, callee *pipe.Conn, socket net.Conn) error{
		"the caller closes": func(caller, _ *pipe.Conn, _ net.Conn) error { return caller.Close() },
		"the callee closes": func(_, callee *pipe.Conn, _ net.Conn) error { return callee.CloseWithReason("bye") },
		"the stream is cut": func(_, _ *pipe.Conn, socket net.Conn) error { return socket.Close() },
	} {
		for _, isServed := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", served: ", isServed), func(t *testing.T) {
				mux, reports := newCallMux(calling)
				started, _ := holdCalls(mux)
				a, b := testutil.TCPPair(t)
				config := pipe.Config{IdleTimeout: patience}
				caller, callee := openBoth(t, a, b, calling, calling, config, config)
				if isServed {
					serveCalls(t, pipe.NewMux[*pipe.Conn](calling), caller.conn)
				}
				served := serveCalls(t, mux, callee.conn)

				call := startScoreCall(background, caller.conn)
				receive(t, started)
				require.NoError(t, end(caller.conn, callee.conn, b))
				err := receive(t, call)
				require.ErrorIs(t, err, pipe.ErrLost)
				require.ErrorIs(t, err, caller.conn.Err())
				require.ErrorIs(t, receive(t, startScoreCall(background, caller.conn)), caller.conn.Err())

				_ = receive(t, served)
				require.Len(t, reports, 1, "Serve waits for its slow handlers")
				require.ErrorIs(t, <-reports, context.Canceled)
			})
		}
	}
}

func TestAReplyJustBeforeTheEndIsKept(t *testing.T) {
	for range 20 {
		c, peer, _ := scripted(t, pipe.NewMux[*pipe.Conn](calling), framed)
		call := startScoreCall(background, c)
		requireBytes(t, peer, "04 0b 02 01 00")
		write(t, peer, "05 0c 03 01 00 00")
		require.NoError(t, peer.Close())
		require.NoError(t, receive(t, call))
	}
}

func TestACallFromInsideAHandler(t *testing.T) {
	echoMux, _ := newCallMux(calling)
	pipe.OnCall(echoMux, echoCall, echo)
	backend, _ := callPair(t, calling, echoMux, manual, manual)

	mux, reports := newCallMux(calling)
	pipe.OnCall(mux, echoCall, func(ctx context.Context, from *pipe.Conn, text string) (string, error) {
		if text == "backend" {
			return echoCall.Call(ctx, backend, text)
		}
		return echoCall.Call(ctx, from, text)
	})
	pipe.OnSlowCall(mux, shortCall, echoCall.Call)
	pipe.On(mux, Chats, func(from *pipe.Conn, text string) error {
		ctx, cancel := context.WithTimeout(background, 10*time.Millisecond)
		defer cancel()
		reports <- errorOf(echoCall.Call(ctx, from, text))
		return nil
	})
	caller, callee := connect(t, calling, calling, manual)
	serveCalls(t, echoMux, caller)
	serveCalls(t, mux, callee)

	requireFailure(t, errorOf(echoCall.Call(background, caller, "back")), pipe.CallFailed, "")
	require.ErrorIs(t, receive(t, reports), pipe.ErrCallInHandler)

	require.NoError(t, Chats.SendNow(caller, "back"))
	require.ErrorIs(t, receive(t, reports), context.DeadlineExceeded)

	require.NoError(t, errorOf(echoCall.Call(background, caller, "backend")))
	require.NoError(t, errorOf(shortCall.Call(background, caller, "back")))
}

func TestAHandlersContextMayOutliveTheHandler(t *testing.T) {
	mux, reports := newCallMux(calling)
	pipe.OnCall(mux, shortCall, func(ctx context.Context, from *pipe.Conn, text string) (string, error) {
		go func() { reports <- errorOf(echoCall.Call(ctx, from, text)) }()
		return text, nil
	})
	echoMux, _ := newCallMux(calling)
	pipe.OnCall(echoMux, echoCall, echo)
	caller, callee := connect(t, calling, calling, manual)
	serveCalls(t, echoMux, caller)
	serveCalls(t, mux, callee)

	require.NoError(t, errorOf(shortCall.Call(background, caller, "back")))
	require.NoError(t, receive(t, reports))
}

func TestEachCallGetsItsOwnReply(t *testing.T) {
	mux, _ := newCallMux(calling)
	pipe.OnSlowCall(mux, echoCall, echo)
	caller, _ := callPair(t, calling, mux, pipe.Config{MaxCalls: 8}, pipe.Config{MaxCalls: 8})
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Add(1)
		go func() {
			defer callers.Done()
			for size := 110; size < 140; size++ { // Both the sizes and the IDs pass 127.
				request := strings.Repeat(fmt.Sprint(i), size)
				reply, err := echoCall.Call(background, caller, request)
				assert.NoError(t, err)
				assert.Equal(t, request, reply)
			}
		}()
	}
	callers.Wait()
}

func TestStrayAndBadReplies(t *testing.T) {
	c, peer, _ := scripted(t, pipe.NewMux[*pipe.Conn](calling), unframed)
	call := func(id int, replies string) (string, error) {
		var reply string
		done := async(func() (err error) {
			reply, err = shortCall.Call(background, c, "")
			return err
		})
		requireBytes(t, peer, fmt.Sprintf("0d 02 %02x 00", id))
		write(t, peer, replies)
		err := receive(t, done)
		return reply, err
	}

	// Another ID, another call's pipe, the reply, and the reply again.
	reply, err := call(1, "0e 04 02 00 01 61  0a 04 01 00 01 62  0e 04 01 00 01 63  0e 04 01 00 01 64")
	require.NoError(t, err)
	require.Equal(t, "c", reply)
	eventually(t, func() bool { return c.Stats().StrayReplies == 3 })

	require.ErrorIs(t, errorOf(call(2, "0e 04 02 00 02 61")), pk.ErrTruncated)
	require.ErrorIs(t, errorOf(call(3, "0e 04 03 00 00 61")), pk.ErrInvalid)
	require.NoError(t, errorOf(call(4, "0e 07 04 00 04 61 61 61 61")))
	require.ErrorIs(t, errorOf(call(5, "0e 08 05 00 05 61 61 61 61 61")), pipe.ErrTooLarge)
	require.ErrorIs(t, errorOf(call(6, "0e 04 06 01 02 61")), pk.ErrInvalid)
	require.ErrorIs(t, errorOf(call(7, "0e 85 08 07 01 81 08"+strings.Repeat(" 61", 1025))), pk.ErrInvalid)
	_, err = call(8, "0e 03 08 c8 00")
	requireFailure(t, err, 200, "")
	require.EqualError(t, err, `pipe: calling "short": the call was answered with "code_200"`)
	require.NoError(t, c.Err())
}

func TestABadRequestSparesItsNeighbours(t *testing.T) {
	mux, reports := newCallMux(calling)
	pipe.OnCall(mux, scoreCall, echo)
	pipe.OnCall(mux, shortCall, func(context.Context, *pipe.Conn, string) (string, error) { return "", nil })
	exchanges := []struct {
		request, reply string
		report         error
	}{
		{"0b 02 01 65", "0c 03 01 06 00", pk.ErrInvalid},
		{"0b 01 02", "0c 03 02 06 00", pk.ErrTruncated},
		{"0b 03 03 01 00", "0c 03 03 06 00", pk.ErrInvalid},
		{"0d 0b 04 09" + strings.Repeat(" 61", 9), "0e 03 04 06 00", pipe.ErrTooLarge},
		{"0d 0a 05 08" + strings.Repeat(" 61", 8), "0e 03 05 00 00", nil},
		{"0b 06 ff ff ff ff 0f 64", "0c 07 ff ff ff ff 0f 00 64", nil},
	}
	_, inPackets, _ := scripted(t, mux, framed)
	_, inPieces, _ := scripted(t, mux, unframed)

	var packet string
	for _, e := range exchanges {
		packet += " " + e.request
		for _, piece := range strings.Fields(e.request) {
			write(t, inPieces, piece)
		}
		requireBytes(t, inPieces, e.reply)
		if e.report != nil {
			require.ErrorIs(t, receive(t, reports), e.report)
		}
	}
	write(t, inPackets, fmt.Sprintf("%02x%s", len(unhex(packet)), packet))
	for _, e := range exchanges {
		requireBytes(t, inPackets, fmt.Sprintf("%02x %s", len(unhex(e.reply)), e.reply))
	}
}

func TestAMalformedHeaderEndsTheConnection(t *testing.T) {
	for packet, want := range map[string]error{
		"0b":                      pk.ErrTruncated,
		"0b 03 01 00":             pk.ErrTruncated,
		"0b 00":                   pk.ErrInvalid,
		"0b 02 00 00":             pk.ErrInvalid,
		"0b 82 00 01 00":          pk.ErrInvalid,
		"0b 06 80 80 80 80 10 00": pk.ErrInvalid,
		"0c 01 01":                pk.ErrInvalid,
		"0b fc ff 3f":             pk.ErrTruncated, // The message would be 1 MiB.
		"0b fd ff 3f":             pipe.ErrTooLarge,
		"0b ff ff ff ff 0f":       pipe.ErrTooLarge,
	} {
		_, peer, ended := scripted(t, pipe.NewMux[*pipe.Conn](calling), framed)
		write(t, peer, fmt.Sprintf("%02x %s", len(unhex(packet)), packet))
		require.NoError(t, peer.Close())
		require.ErrorIs(t, receive(t, ended), want, packet)
	}
}

func TestTheMemoryLimitIsForEachCallAlone(t *testing.T) {
	// An element takes one bit on the wire, and 8 KiB in memory.
	type sparse struct {
		Numbers [1024]uint64 `pk:"omitzero"`
	}
	count := pipe.DefineCall[[]sparse, uint8]("count", 1, 2)
	p := pipe.MustProtocol(pipe.List(count))
	mux, reports := newCallMux(p)
	pipe.OnCall(mux, count, func(_ context.Context, _ *pipe.Conn, all []sparse) (uint8, error) { return uint8(len(all)), nil })
	a, peer := testutil.TCPPair(t)
	serveCalls(t, mux, open(t, pipe.Stream(a), p, unchecked))
	defer peer.Close()

	// 24 elements fit 256 KiB, and 48 do not, either in two messages or in one.
	write(t, peer, "18  01 05 01 18 00 00 00  01 08 02 30 00 00 00 00 00 00  01 05 03 18 00 00 00")
	requireBytes(t, peer, "05 02 03 01 00 18  05 02 03 02 06 00  05 02 03 03 00 18")
	require.ErrorIs(t, receive(t, reports), pk.ErrLimit)
}

func TestCallsHaveDirectionsAndVersions(t *testing.T) {
	up := pipe.DefineCall[bool, *bool]("up", 1, 2).FromClient()
	down := pipe.DefineCall[bool, bool]("down", 3, 4).FromServer()
	newer := pipe.DefineCall[bool, bool]("newer", 5, 6).Since(2)
	older := pipe.DefineCall[bool, bool]("older", 7, 8).Until(2)
	p := pipe.MustProtocol(pipe.List(up, down, newer, older))
	mux, _ := newCallMux(p)
	pipe.OnCall(mux, up, func(_ context.Context, _ *pipe.Conn, v bool) (*bool, error) { return &v, nil })
	pipe.OnCall(mux, older, echo)
	client, server := callPair(t, p, mux, pipe.Config{MaxVersion: 1}, manual)

	reply, err := up.Call(background, client, true)
	require.NoError(t, err)
	require.True(t, *reply)
	requireFailure(t, errorOf(down.Call(background, server, true)), pipe.CallUnhandled, "")
	require.ErrorIs(t, errorOf(up.Call(background, server, true)), pipe.ErrDirection)
	require.ErrorIs(t, errorOf(down.Call(background, client, true)), pipe.ErrDirection)
	require.NoError(t, errorOf(older.Call(background, client, true)))
	require.ErrorContains(t, errorOf(newer.Call(background, client, true)), `"newer" does not exist in version 1`)
}

func TestMigrationsApplyToCalls(t *testing.T) {
	type purse struct {
		Small uint8  `pk:"until=2"`
		Gold  uint32 `pk:"since=2"`
	}
	errEmpty := errors.New("the purse is empty")
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterMigrationIn(registry, 2, pk.Migration[purse]{
		Up: func(p *purse) error {
			if p.Small == 0 {
				return errEmpty
			}
			p.Gold = uint32(p.Small)
			return nil
		},
		Down: func(p purse) (purse, error) {
			if p.Gold == 0 {
				return p, errEmpty
			}
			return purse{Small: uint8(p.Gold % 256)}, nil
		},
	}))
	double := pipe.DefineCall[purse, purse]("double", 1, 2)
	p := pipe.MustProtocol(pipe.List(double), pk.WithRegistry(registry))
	mux, reports := newCallMux(p)
	pipe.OnCall(mux, double, func(_ context.Context, _ *pipe.Conn, v purse) (purse, error) {
		if v.Gold == 13 {
			return purse{}, pipe.Refuse("unlucky")
		}
		return purse{Gold: 2 * v.Gold}, nil
	})
	caller, _ := callPair(t, p, mux, pipe.Config{MaxVersion: 1}, manual)

	requireFailure(t, errorOf(double.Call(background, caller, purse{Gold: 256})), pipe.CallBadRequest, "")
	require.ErrorIs(t, receive(t, reports), errEmpty)
	require.ErrorIs(t, errorOf(double.Call(background, caller, purse{Gold: 128})), errEmpty)
	// A failure has no value, so no migration sees an empty purse.
	requireFailure(t, errorOf(double.Call(background, caller, purse{Gold: 13})), pipe.CallRefused, "unlucky")
	reply, err := double.Call(background, caller, purse{Gold: 21})
	require.NoError(t, err)
	require.EqualValues(t, 42, reply.Gold)
}

func TestMistakesInDeclaringACall(t *testing.T) {
	both := echoCall.Declarations()
	for name, pipes := range map[string][]pipe.Declaration{
		"one code":            pipe.List(pipe.DefineCall[bool, bool]("a", 1, 1)),
		"negative size":       pipe.List(echoCall.MaxBytes(-1)),
		"negative reply size": pipe.List(echoCall.MaxReplyBytes(-1)),
		"no replies":          both[:1],
		"unreliable":          {both[0].Unreliable(), both[1]},
		"two spans":           {both[0], both[1].Since(2)},
	} {
		require.ErrorIs(t, errorOf(pipe.NewProtocol(pipes)), pk.ErrType, name)
	}

	mux, _ := newCallMux(calling)
	require.Panics(t, func() { pipe.OnCall(mux, echoCall, nil) })
	require.Panics(t, func() { pipe.OnCall(mux, pipe.DefineCall[bool, bool]("echo", 9, 10), echo) })
	pipe.OnCall(mux, echoCall, echo)
	require.Panics(t, func() { pipe.OnSlowCall(mux, echoCall, echo) })

	a, b := testutil.TCPPair(t)
	other := pipe.MustProtocol(pipe.List(pipe.DefineCall[string, bool]("echo", 9, 10)))
	x, _ := openBoth(t, a, b, pipe.MustProtocol(both), other, manual, manual)
	require.ErrorIs(t, x.err, pipe.ErrMismatch)
	require.ErrorContains(t, x.err, "echo.reply")
}
