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
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
)

func main() {
	web := flag.String("web", "127.0.0.1:8080", "the address of the page")
	tcp := flag.String("tcp", "127.0.0.1:8081", "the address for TCP and UDP")
	flag.Parse()
	if err := run(*web, *tcp); err != nil {
		log.Fatal(err)
	}
}

func run(webAddress, tcpAddress string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	g, err := newGame()
	if err != nil {
		return err
	}
	server, err := pipe.NewServer(protocol.Game, pipe.Config{MaxPacket: 4096})
	if err != nil {
		return err
	}
	defer server.Close()
	tcp, err := server.ListenTCP(tcpAddress, nil)
	if err != nil {
		return err
	}
	web, err := net.Listen("tcp", webAddress)
	if err != nil {
		return err
	}
	fmt.Printf("open http://%s\nother clients join at %s\n", web.Addr(), tcp)

	http.Handle("GET /", http.FileServer(http.Dir("web")))
	http.HandleFunc("GET /main.js", serveScript)
	http.HandleFunc("GET /play", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := wspipe.Admit(w, r, server); err == nil {
			g.play(conn)
		}
	})
	go func() { log.Fatal((&http.Server{ReadHeaderTimeout: 5 * time.Second}).Serve(web)) }()
	go func() {
		for conn, err := server.Accept(ctx); err == nil; conn, err = server.Accept(ctx) {
			go g.play(conn)
		}
	}()
	return g.run(ctx)
}

// serveScript compiles the page's TypeScript at each request, so that an edit
// needs only a reload. A real game would build it once.
func serveScript(w http.ResponseWriter, _ *http.Request) {
	built := api.Build(api.BuildOptions{EntryPoints: []string{"web/main.ts"}, Bundle: true, Format: api.FormatESModule, LogLevel: api.LogLevelError})
	if len(built.Errors) > 0 {
		http.Error(w, "the script does not compile", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = w.Write(built.OutputFiles[0].Contents) // the browser may have left
}
