//go:build go1.25

package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

func connectInMemory(ctx context.Context, server *pipe.Server, link *pipetest.Link) (client, accepted *pipe.Conn, err error) {
	clientEnd, serverEnd := link.Pair()
	admitted := make(chan error)
	go func() {
		var err error
		accepted, err = server.Admit(ctx, serverEnd)
		admitted <- err
	}()
	client, err = pipe.Connect(ctx, clientEnd, protocol, pipe.Config{})
	err = errors.Join(err, <-admitted)
	return client, accepted, err
}

func TestAllStagesInSimulatedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out, 3, connectInMemory, stages))
		t.Log(out.String())
		require.Regexp(t, `3 bots verified [1-9]`, out.String())
		require.Regexp(t, `\noutage .* [23]\d{3} ms +no bot`, out.String())
		require.Regexp(t, `after the outage .* 3 of 3, within`, out.String())
		require.Regexp(t, `half the room +\S+ +\d+ ms +\d{3} ms`, out.String())
		require.Regexp(t, `wide again .* 3 of 3, within`, out.String())
		require.Regexp(t, `before the world learns, and \d+ after: 0\.[4-6]\d of them`, out.String())
		time.Sleep(time.Minute) // for the connections to finish closing
	})
}
