package wspipe_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/wspipe"
)

func Example() {
	ctx := context.Background()
	news := pipe.Define[string]("news", 1).FromServer()
	game := pipe.MustProtocol(pipe.List(news))

	server, err := pipe.NewServer(game, pipe.Config{})
	if err != nil {
		panic(err)
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := wspipe.Admit(w, r, server)
		if err != nil {
			return // Admit has answered the request.
		}
		defer conn.Close()
		if err := news.Send(conn, "welcome"); err != nil {
			log.Print(err)
		}
	}))
	defer web.Close()

	mux := pipe.NewMux[string](game)
	pipe.On(mux, news, func(from string, text string) error {
		fmt.Println(from, "says", text)
		return nil
	})
	conn, err := wspipe.Dial(ctx, strings.Replace(web.URL, "http", "ws", 1), nil, game, pipe.Config{})
	if err == nil {
		err = mux.Serve(ctx, conn, "the server")
	}
	fmt.Println(err)
	// Output:
	// the server says welcome
	// <nil>
}
