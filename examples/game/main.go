// Game serves a small multiplayer game: a page for browsers, which join by
// WebSocket, and TCP with UDP for other clients.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
)

// idleTimeout is how long a silent client keeps its place. The page waits as long for a silent server.
const idleTimeout = 10 * time.Second

// config bounds what a stranger may send. An honest client sends a move in each
// of its frames, and an acknowledgement in each tick.
var config = pipe.Config{
	IdleTimeout:    idleTimeout,
	MaxPacket:      4096,
	MaxMessageRate: 300,
	MaxByteRate:    8000,
	RateBurst:      idleTimeout, // What was sent during an outage arrives all at once.
}

func main() {
	webAddress := flag.String("web", "127.0.0.1:8080", "the address of the page")
	tcpAddress := flag.String("tcp", "127.0.0.1:8081", "the address for TCP and UDP")
	link := flag.String("link", "", "a bad link to put in front of both addresses: mobile, narrow or tunnel")
	capturePath := flag.String("capture", "", "a file to record all traffic in, with players' tokens and chat")
	flag.Parse()
	if err := run(*webAddress, *tcpAddress, *link, *capturePath); err != nil {
		log.Fatal(err)
	}
}

func run(webAddress, tcpAddress, link, capturePath string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	front, err := newFront(ctx, link)
	if err != nil {
		return err
	}
	g, err := newGame()
	if err != nil {
		return err
	}
	finishCapture, err := record(&config, capturePath)
	if err != nil {
		return err
	}
	defer finishCapture()
	server, err := pipe.NewServer(protocol.Game, config)
	if err != nil {
		return err
	}
	defer server.Close()

	tcpAddr, err := front.listen(tcpAddress, func(address string) (net.Addr, error) { return listenTCP(ctx, address, server, g) })
	if err != nil {
		return err
	}
	webAddr, err := front.listen(webAddress, func(address string) (net.Addr, error) { return listenWeb(address, server, g) })
	if err != nil {
		return err
	}
	fmt.Printf("open http://%s\nother clients join at %s\n", webAddr, tcpAddr)

	err = g.run(ctx)
	g.dismissAll("the server is shutting down")
	return err
}

// listenTCP serves the clients that join by TCP and UDP, until ctx ends.
func listenTCP(ctx context.Context, address string, server *pipe.Server, g *game) (net.Addr, error) {
	addr, err := server.ListenTCP(address, nil)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := server.Accept(ctx)
			if err != nil {
				return // The game is shutting down.
			}
			go g.play(conn)
		}
	}()
	return addr, nil
}

// listenWeb serves the page and its WebSocket, until the program ends.
func listenWeb(address string, server *pipe.Server, g *game) (net.Addr, error) {
	mux := http.NewServeMux()
	if err := servePage(mux); err != nil {
		return nil, err
	}
	mux.HandleFunc("GET /play", func(w http.ResponseWriter, r *http.Request) {
		conn, err := wspipe.Admit(w, r, server)
		if err != nil {
			log.Printf("a client was refused: %q", err)
			return
		}
		g.play(conn)
	})
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	httpServer := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go func() { log.Fatal(httpServer.Serve(listener)) }()
	return listener.Addr(), nil
}
