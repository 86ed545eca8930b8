package main

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/pkwire/pk/pipe/pipetest"
)

// links has the choices of the flag -link. Delays are for each direction.
var links = map[string]pipetest.Conditions{
	"mobile": mobile,
	"narrow": {Delay: 100 * time.Millisecond, Rate: 4000, Buffer: 8000},
	"tunnel": mobile, // with outages
}

var mobile = pipetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}

// A front stands between the server's sockets and its clients. With no link, clients reach the sockets directly.
type front struct{ link *pipetest.Link }

// newFront returns the front that has a name in links, or the direct front for "".
func newFront(ctx context.Context, name string) (front, error) {
	if name == "" {
		return front{}, nil
	}
	conditions, ok := links[name]
	if !ok {
		return front{}, fmt.Errorf("-link is mobile, narrow or tunnel, and not %q", name)
	}
	link := pipetest.NewLink(1, conditions)
	if name == "tunnel" {
		go passThroughTunnels(ctx, link, conditions)
	}
	return front{link}, nil
}

// listen makes a socket that clients reach at address, and returns the address in full.
func (f front) listen(address string, open func(address string) (net.Addr, error)) (net.Addr, error) {
	if f.link == nil {
		return open(address)
	}
	hidden, err := open("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return f.link.Relay(address, hidden.String())
}

// passThroughTunnels interrupts a link again and again. A connection survives
// the short outage, and the long outage makes clients rejoin.
func passThroughTunnels(ctx context.Context, link *pipetest.Link, outside pipetest.Conditions) {
	for ctx.Err() == nil {
		for _, outage := range []time.Duration{idleTimeout / 2, idleTimeout * 3 / 2} {
			time.Sleep(15 * time.Second)
			link.Set(pipetest.Conditions{Outage: true})
			time.Sleep(outage)
			link.Set(outside)
		}
	}
}
