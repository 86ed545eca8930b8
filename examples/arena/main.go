// Arena runs a server and eight bots on loopback. The bots move and chat for
// two seconds, and verify all that they are told. One match gathers each tick's
// messages into packets, and another, beside it, sends each message alone.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/pkwire/pk/pipe"
)

const (
	bots       = 8
	tcpHeaders = 40 // IPv4 and TCP, without options
)

type match struct {
	name   string
	config pipe.Config
	ticks  int
	tick   time.Duration

	packets, bytes atomic.Int64
}

func main() {
	if err := run(os.Stdout, 40, 50*time.Millisecond); err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, ticks int, tick time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	matches := []*match{
		{name: "buffered", config: pipe.Config{MaxDelay: -1}, ticks: ticks, tick: tick},
		{name: "unbuffered", config: pipe.Config{PacketSize: 1}, ticks: ticks, tick: tick}, // every message passes that size
	}
	results := make(chan error, len(matches)*(1+bots))
	for _, m := range matches {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		go func() { results <- errors.Join(m.serve(ctx, listener), listener.Close()) }()
		for range bots {
			go func() { results <- m.play(ctx, listener.Addr().String()) }()
		}
	}
	for range cap(results) {
		if err := <-results; err != nil {
			return err
		}
	}

	fmt.Fprintf(out, "%d bots verified every message of %d ticks\n", bots, ticks)
	for _, m := range matches {
		fmt.Fprintf(out, "%-10s %5d packets %7d bytes, with %d of headers a packet\n", m.name, m.packets.Load(), m.bytes.Load(), tcpHeaders)
	}
	return nil
}

func (m *match) open(ctx context.Context, socket net.Conn) (*pipe.Conn, error) {
	return pipe.Open(ctx, pipe.Stream(meter{socket, m}), protocol, m.config)
}

// A meter counts what reaches the socket, handshake and frame lengths included.
type meter struct {
	net.Conn
	match *match
}

func (m meter) Write(packet []byte) (int, error) {
	m.match.packets.Add(1)
	m.match.bytes.Add(int64(tcpHeaders + len(packet)))
	return m.Conn.Write(packet)
}
