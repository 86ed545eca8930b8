package pipe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/internal/protocol"
)

// OnCall makes handler answer a call. Like the handler of a pipe, it runs in the
// goroutine of [Mux.Serve], in the order of the peer's messages, and holds up the
// later messages until it returns. A handler that waits belongs in [OnSlowCall].
//
// An error or a panic fails only that call. The caller gets the text of [Refuse],
// and no other text; the rest goes to [Mux.OnCallError]. ctx has the values of
// Serve's context, and ends when the connection does.
//
// OnCall panics if the call is not in the protocol of m, or has a handler already.
func OnCall[Request, Reply, P any](m *Mux[P], call CallDefinition[Request, Reply], handler func(ctx context.Context, from P, request Request) (Reply, error)) {
	if err := addCallHandler(m, call, handler, false); err != nil {
		panic(err)
	}
}

// OnSlowCall is [OnCall] for a handler that waits, as for a database, for the game's
// next tick, or for a call back to the peer. Each request gets a goroutine of its
// own, so the handler runs beside the connection's other handlers.
//
// A connection runs Config.MaxCalls slow handlers at most, and answers further
// requests for them with [CallBusy]. [Mux.Serve] waits for them before it returns,
// so a handler must return once ctx has ended.
func OnSlowCall[Request, Reply, P any](m *Mux[P], call CallDefinition[Request, Reply], handler func(ctx context.Context, from P, request Request) (Reply, error)) {
	if err := addCallHandler(m, call, handler, true); err != nil {
		panic(err)
	}
}

// OnCallError makes report receive each failure that m answers a call with, except
// for refusals. err matches the [*CallError] that the caller got, and the cause
// that the caller did not get. For a panic, its text has the stack.
//
// report may run in several goroutines at once. Without it, panics go to
// [slog.Default], and the other failures show only in [Stats].
func (m *Mux[P]) OnCallError(report func(from P, call string, err error)) {
	m.reportCallError.Store(&report)
}

// A callHandler is a user's handler, without its types.
type callHandler[P any] struct {
	isSlow bool

	// prepare copies the request out of a decoded message, which is about to be reused.
	prepare func(pointer any) callWork[P]
}

// A callWork runs a handler on one request, and returns a *callReply.
type callWork[P any] func(ctx context.Context, from P) (reply any, err error)

func addCallHandler[Request, Reply, P any](m *Mux[P], call CallDefinition[Request, Reply], handler func(context.Context, P, Request) (Reply, error), isSlow bool) error {
	entry, err := findEntry[callRequest[Request]](m.protocol.table(), call.requests.entry.Name)
	if err != nil {
		return err
	}
	if _, err := findEntry[callReply[Reply]](m.protocol.table(), call.replies.entry.Name); err != nil {
		return err
	}
	if handler == nil {
		return misuse(fmt.Errorf("the handler of %q is nil", entry.Name))
	}
	prepare := func(pointer any) callWork[P] {
		request := *as[callRequest[Request]](pointer)
		return func(ctx context.Context, from P) (any, error) {
			value, err := handler(ctx, from, request.Value)
			return &callReply[Reply]{ID: request.ID, Value: value}, err
		}
	}
	isFirst := m.callHandlers[entry.Index].CompareAndSwap(nil, &callHandler[P]{isSlow, prepare})
	if !isFirst {
		return misuse(fmt.Errorf("%q has a handler already", entry.Name))
	}
	return nil
}

// A holdsUpKey is in the context of a handler that holds up the messages of conn. Its
// value is a channel that is closed once the handler has returned.
type holdsUpKey struct{ conn *Conn }

// isHeldUp reports whether ctx belongs to a handler which does not let go of c. A call
// cannot tell the handler's own goroutine from one that the handler has just started, so
// the handler gets a moment to return.
func (c *Conn) isHeldUp(ctx context.Context) bool {
	returned, isHandlers := ctx.Value(holdsUpKey{c}).(chan struct{})
	if !isHandlers {
		return false
	}
	select {
	case <-returned:
		return false
	case <-time.After(briefWait):
		return true
	}
}

// incomingCalls is what one call of Serve keeps for the peer's calls.
type incomingCalls struct {
	serveContext   context.Context
	handlerContext context.Context // made at the first request

	slowHandlers atomic.Int64   // that are running
	goroutines   sync.WaitGroup // of slow handlers, which go on to send their replies
}

// contextFor returns the context of handlers, which ends with c.
func (in *incomingCalls) contextFor(c *Conn) context.Context {
	if in.handlerContext == nil {
		// Serve ends both of these lives before it returns, so nothing is left to release.
		ctx, cancel := context.WithCancel(in.serveContext)
		context.AfterFunc(c.serviceLife, cancel)
		context.AfterFunc(c.life, cancel)
		in.handlerContext = ctx
	}
	return in.handlerContext
}

// receiveCall handles a request or a reply. Nothing that it does ends the connection.
func (s *serving[P]) receiveCall(msg message) {
	c := s.conn
	if msg.entry.Call.IsReply {
		c.receiveReply(msg)
		return
	}
	a := answer[P]{mux: s.mux, conn: c, from: s.from, requests: msg.entry, id: msg.call.id}
	handler := s.mux.callHandlers[msg.entry.Index].Load()
	switch {
	case handler == nil:
		a.fail(CallUnhandled, errors.New("the Mux has no handler"))
	case msg.call.err != nil:
		a.fail(CallBadRequest, msg.call.err)
	case !handler.isSlow:
		returned := make(chan struct{})
		defer close(returned)
		ctx := context.WithValue(s.calls.contextFor(c), holdsUpKey{c}, returned)
		a.run(ctx, handler.prepare(msg.pointer))
	case s.calls.slowHandlers.Load() >= int64(c.config.MaxCalls):
		a.fail(CallBusy, fmt.Errorf("Config.MaxCalls allows %d slow handlers", c.config.MaxCalls))
	default:
		s.startSlow(a, handler.prepare(msg.pointer))
	}
}

func (s *serving[P]) startSlow(a answer[P], work callWork[P]) {
	calls := s.calls
	ctx := calls.contextFor(s.conn)
	calls.slowHandlers.Add(1)
	calls.goroutines.Add(1)
	go func() {
		defer calls.goroutines.Done()
		a.run(ctx, func(ctx context.Context, from P) (any, error) {
			// The place is free before the reply leaves, since the caller may use it again at once.
			defer calls.slowHandlers.Add(-1)
			return work(ctx, from)
		})
	}()
}

// An answer is the one reply that a request is owed.
type answer[P any] struct {
	mux      *Mux[P]
	conn     *Conn
	from     P
	requests *protocol.Entry
	id       uint32
}

func (a answer[P]) replies() *protocol.Entry {
	return a.conn.view.Table.WithCode(a.requests.Call.Twin)
}

// run does the work, and sends the reply however the work ends.
func (a answer[P]) run(ctx context.Context, work callWork[P]) {
	// Unlike the result of recover, this also shows that runtime.Goexit was called.
	hasReturned := false
	defer func() {
		if !hasReturned {
			a.fail(CallPanicked, fmt.Errorf("panic: %v\n%s", recover(), debug.Stack()))
		}
	}()
	reply, err := work(ctx, a.from)
	var sendErr error
	if err == nil {
		sendErr = a.conn.sendCallValue(a.replies(), reply) // A translator or a migration may panic too.
	}
	hasReturned = true

	var refused *refusal
	switch {
	case errors.As(err, &refused):
		a.refuse(refused.text)
	case err != nil:
		a.fail(CallFailed, err)
	case sendErr != nil && a.conn.Err() == nil:
		a.fail(CallBadReply, sendErr)
	}
}

func (a answer[P]) refuse(text string) {
	if len(text) > maxCallText {
		a.fail(CallRefused, fmt.Errorf("%w: the text takes %d bytes, and %d are allowed", ErrTooLarge, len(text), maxCallText))
		return
	}
	err := a.conn.sendCallFailure(a.replies(), a.id, CallError{Code: CallRefused, Text: text})
	if errors.Is(err, ErrTooLarge) {
		a.fail(CallRefused, err)
	}
}

// fail tells the operator the cause, and tells the caller only the code.
func (a answer[P]) fail(code CallCode, cause error) {
	c := a.conn
	name := a.requests.Name
	err := fmt.Errorf("pipe: handling %q: %w: %w", name, &CallError{Code: code}, cause)

	c.mu.Lock()
	c.stats.FailedCalls++
	c.stats.LastCallError = err
	c.mu.Unlock()

	if report := a.mux.reportCallError.Load(); report != nil && *report != nil {
		(*report)(a.from, name, err)
	} else if code == CallPanicked {
		slog.Error("pipe: the handler of a call panicked", "error", err)
	}
	_ = c.sendCallFailure(a.replies(), a.id, CallError{Code: code}) // An error stays in c.err.
}
