package main

import (
	"fmt"
	"time"

	"github.com/pkwire/pk/pipe"
)

func init() {
	config := pipe.Config{PingInterval: 20 * time.Millisecond}
	state = state.Unreliable()
	listen = func(p *pipe.Protocol) (*pipe.Conn, error) {
		server := must(pipe.NewServer(p, config))
		fmt.Println(must(server.ListenTCP("127.0.0.1:0", nil)))
		return server.Accept(ctx)
	}
	dial = func(address string, p *pipe.Protocol) (*pipe.Conn, error) {
		return pipe.DialTCP(ctx, address, nil, p, config)
	}
}
