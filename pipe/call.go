package pipe

import (
	"context"
	"fmt"
	"math"

	"github.com/pkwire/pk/internal/desc"
)

// A CallDefinition is a request that gets a reply, on a connection that carries
// other pipes too. [DefineCall] makes one, and [List] puts it in a protocol.
type CallDefinition[Request, Reply any] struct {
	requests, replies    Declaration
	maxRequest, maxReply int // the bytes of a value
}

// DefineCall returns a call, which is two reliable pipes. The pipe name carries
// requests, and the pipe name+".reply" carries replies. Either side may call the
// other, unless the call is given a direction.
func DefineCall[Request, Reply any](name string, requestCode, replyCode byte) CallDefinition[Request, Reply] {
	return CallDefinition[Request, Reply]{
		requests:   Declare[callRequest[Request]](name, requestCode),
		replies:    Declare[callReply[Reply]](name+".reply", replyCode),
		maxRequest: desc.AnyLength,
		maxReply:   desc.AnyLength,
	}
}

// FromClient returns d for a call that only a client makes.
func (d CallDefinition[Request, Reply]) FromClient() CallDefinition[Request, Reply] {
	d.requests = d.requests.FromClient()
	d.replies = d.replies.FromServer()
	return d
}

// FromServer returns d for a call that only a server makes.
func (d CallDefinition[Request, Reply]) FromServer() CallDefinition[Request, Reply] {
	d.requests = d.requests.FromServer()
	d.replies = d.replies.FromClient()
	return d
}

// MaxBytes returns d for requests whose value takes at most n bytes. A longer
// request fails its own call, and its receiver does not decode it.
func (d CallDefinition[Request, Reply]) MaxBytes(n int) CallDefinition[Request, Reply] {
	d.maxRequest = min(n, desc.AnyLength)
	return d
}

// MaxReplyBytes is [CallDefinition.MaxBytes] for replies. It does not limit the text of a refusal.
func (d CallDefinition[Request, Reply]) MaxReplyBytes(n int) CallDefinition[Request, Reply] {
	d.maxReply = min(n, desc.AnyLength)
	return d
}

// Since returns d for the protocol versions from n on.
func (d CallDefinition[Request, Reply]) Since(n int) CallDefinition[Request, Reply] {
	d.requests = d.requests.Since(n)
	d.replies = d.replies.Since(n)
	return d
}

// Until returns d for the protocol versions before n.
func (d CallDefinition[Request, Reply]) Until(n int) CallDefinition[Request, Reply] {
	d.requests = d.requests.Until(n)
	d.replies = d.replies.Until(n)
	return d
}

// Declarations implements [Declarer].
func (d CallDefinition[Request, Reply]) Declarations() []Declaration {
	d.requests.entry.Call = &desc.CallPart{Twin: d.replies.entry.Code, MaxValue: d.maxRequest}
	d.replies.entry.Call = &desc.CallPart{IsReply: true, Twin: d.requests.entry.Code, MaxValue: d.maxReply}
	return []Declaration{d.requests, d.replies}
}

// Call sends a request at once, and waits for its reply. Another goroutine must be
// serving c, since [Mux.Serve] is what receives the reply. If ctx has no deadline,
// the wait ends after Config.CallTimeout.
//
// A failure leaves the connection as it was. The error is:
//
//   - a [*CallError], if the peer answered with a failure;
//   - the cause of ctx, such as [context.DeadlineExceeded];
//   - [ErrLost], if the connection ended while the call waited;
//   - [ErrTooManyCalls], [ErrCallInHandler] or an error of [Definition.Send], if
//     the request was not sent;
//   - a [*pk.Error] or [ErrTooLarge], if the reply cannot be decoded.
//
// After a timeout or ErrLost, the handler may have run.
//
// A handler that runs in Serve's goroutine holds up the reply to a call on its own
// connection. Make such a call from a new goroutine, or from an [OnSlowCall] handler.
func (d CallDefinition[Request, Reply]) Call(ctx context.Context, c *Conn, request Request) (Reply, error) {
	reply, err := d.call(ctx, c, request)
	if err != nil {
		return reply, fmt.Errorf("pipe: calling %q: %w", d.requests.entry.Name, err)
	}
	return reply, nil
}

func (d *CallDefinition[Request, Reply]) call(ctx context.Context, c *Conn, request Request) (reply Reply, err error) {
	requests, _, err := find[callRequest[Request]](c.view, d.requests.entry.Name)
	if err != nil {
		return reply, err
	}
	replies, _, err := find[callReply[Reply]](c.view, d.replies.entry.Name)
	if err != nil {
		return reply, err
	}
	if c.isHeldUp(ctx) {
		return reply, ErrCallInHandler
	}
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.config.CallTimeout)
		defer cancel()
	}

	// Serve may still be writing to received when a call gives up, so it is read only after a success.
	var received Reply
	waiting := &waitingCall{
		replyCode: replies.Code,
		keep:      func(pointer any) { received = as[callReply[Reply]](pointer).Value },
		outcome:   make(chan error, 1),
	}
	id, err := c.startCall(waiting)
	if err != nil {
		return reply, err
	}
	defer c.takeCall(id, replies.Code)

	if err := c.sendCallValue(requests, &callRequest[Request]{ID: id, Value: request}); err != nil {
		return reply, err
	}
	if err := c.awaitReply(ctx, waiting); err != nil {
		return reply, err
	}
	return received, nil
}

// A waitingCall is a call of this side that has no reply yet.
type waitingCall struct {
	replyCode byte
	keep      func(pointer any) // copies the value out of a decoded reply
	outcome   chan error        // gets one result, from the goroutine that takes the call
}

// outgoingCalls are the calls that this side has made. They are guarded by the connection's lock.
type outgoingCalls struct {
	lastID  uint32
	waiting map[uint32]*waitingCall
}

// add gives a call the next ID. IDs are not used again until they wrap around, so
// a late or repeated reply finds no call.
func (o *outgoingCalls) add(call *waitingCall) uint32 {
	if o.waiting == nil {
		o.waiting = map[uint32]*waitingCall{}
	}
	for {
		o.lastID = o.lastID%math.MaxUint32 + 1
		if o.waiting[o.lastID] == nil {
			o.waiting[o.lastID] = call
			return o.lastID
		}
	}
}

func (c *Conn) startCall(call *waitingCall) (id uint32, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return 0, c.err
	}
	if len(c.calls.waiting) >= c.config.MaxCalls {
		return 0, fmt.Errorf("%w: Config.MaxCalls allows %d", ErrTooManyCalls, c.config.MaxCalls)
	}
	return c.calls.add(call), nil
}

// takeCall removes and returns the call that waits for a reply with an ID on a pipe, or returns nil.
func (c *Conn) takeCall(id uint32, replyCode byte) *waitingCall {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls.waiting[id]
	if call == nil || call.replyCode != replyCode {
		return nil
	}
	delete(c.calls.waiting, id)
	return call
}

func (c *Conn) awaitReply(ctx context.Context, call *waitingCall) error {
	select {
	case err := <-call.outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.serviceLife.Done():
	case <-c.Done():
	}

	// The reply may have come just before the end, and Serve gets a moment to reach it.
	grace, cancel := context.WithTimeout(c.serviceLife, briefWait)
	defer cancel()
	select {
	case err := <-call.outcome:
		return err
	case <-grace.Done():
	}
	if len(call.outcome) > 0 { // A select that has two ready cases takes either.
		return <-call.outcome
	}
	return fmt.Errorf("%w: the connection ended before the reply: %w", ErrLost, c.Err())
}

// receiveReply ends the call that msg answers, if that call is still waiting.
func (c *Conn) receiveReply(msg message) {
	call := c.takeCall(msg.call.id, msg.entry.Code)
	if call == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stats.StrayReplies++
		return
	}
	if msg.call.err == nil {
		call.keep(msg.pointer)
	}
	call.outcome <- msg.call.err
}
