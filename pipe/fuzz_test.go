package pipe_test

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

// Each message of game has one encoding, so a packet that is accepted must come
// out the same when its messages are encoded again.
func FuzzPacket(f *testing.F) {
	for _, seed := range []string{"", "0107 02026869 ff", "04 02 0100 0200 0564", "03 0000803f 00000000 00000000", "04 ffffffff0f", "09"} {
		f.Add(unhex(seed))
	}
	mux := pipe.NewMux[*[]byte](game)
	reencode[Move](f, mux, "move")
	reencode[Chat](f, mux, "chat")
	reencode[pk.Vector3](f, mux, "position")
	reencode[[]uint16](f, mux, "path")
	reencode[Score](f, mux, "score")
	reencode[struct{}](f, mux, "ping")
	f.Fuzz(func(t *testing.T, packet []byte) {
		var again []byte
		if err := mux.Dispatch(&again, packet); err != nil {
			require.ErrorAs(t, err, new(*pk.Error))
			require.Empty(t, again)
		} else {
			require.Equal(t, string(packet), string(again))
		}
	})
}

func reencode[T any](f *testing.F, mux *pipe.Mux[*[]byte], name string) {
	require.NoError(f, pipe.Handle(mux, name, func(to *[]byte, v T) (err error) {
		*to, err = pipe.Append(*to, game, name, v)
		return err
	}))
}

// replay is a peer that sends fixed bytes.
type replay struct{ io.Reader }

func (replay) Write(p []byte) (int, error) { return len(p), nil }
func (replay) Close() error                { return nil }

// However a stream is cut into reads, it has the same outcome.
func FuzzStream(f *testing.F) {
	const handshake = "05 706b01 00 01  11 01 01 6e50fc3e67f1f9b3 06 706c61796572"
	for _, seed := range []string{"", handshake + "04 0107 0108", "02 0107 00 03 020161", "0107 02026869 04", "8080808004", "ffffffffff"} {
		f.Add(unhex(seed))
	}
	outcome := func(transport pipe.Transport, p *pipe.Protocol, config pipe.Config) (messages uint64, failed bool) {
		c, err := pipe.Open(background, transport, p, config)
		if err != nil {
			return 0, true
		}
		err = pipe.NewMux[int](p).Serve(background, c, 0)
		return c.Stats().Received.Messages, err != nil
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, c := range []struct {
			transport func(io.ReadWriteCloser) pipe.Transport
			protocol  *pipe.Protocol
			config    pipe.Config
		}{{pipe.Stream, thisYear, manual}, {pipe.Stream, game, unchecked}, {pipe.Unframed, game, manual}} {
			messages, failed := outcome(c.transport(replay{bytes.NewReader(stream)}), c.protocol, c.config)
			again, failedAgain := outcome(c.transport(replay{iotest.OneByteReader(bytes.NewReader(stream))}), c.protocol, c.config)
			require.Equal(t, messages, again)
			require.Equal(t, failed, failedAgain)
		}
	})
}
