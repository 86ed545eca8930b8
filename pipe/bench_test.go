package pipe_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

var (
	positions = pipe.Define[pk.Vector3]("position", 1)
	poses     = pipe.Define[pk.Vector3]("pose", 2).Unreliable()
	measured  = pipe.MustProtocol(pipe.List(positions, poses))
)

// BenchmarkSend sends on a real connection, whose peer handles it all meanwhile.
func BenchmarkSend(b *testing.B) {
	for name, definition := range map[string]pipe.Definition[pk.Vector3]{"reliable": positions, "unreliable": poses} {
		b.Run(name, func(b *testing.B) {
			server, address := startServerOf(b, measured, pipe.Config{})
			client, err := pipe.DialTCP(background, address, nil, measured, pipe.Config{})
			require.NoError(b, err)
			defer client.Close()
			conn, err := server.Accept(background)
			require.NoError(b, err)
			go func() { _ = pipe.NewMux[int](measured).Serve(background, conn, 0) }()
			eventually(b, func() bool { return client.Stats().Datagrams })

			b.ReportAllocs()
			b.ResetTimer()
			for i := 0; i < b.N && err == nil; i++ {
				err = definition.Send(client, pk.Vector3{X: 1})
				if err == nil && i%4096 == 0 {
					err = client.Drain(background)
				}
			}
			b.StopTimer()
			require.NoError(b, err)
		})
	}
}

// messagesPerPacket fill a packet of the default size.
const messagesPerPacket = 40

func positionMux(handled *int) *pipe.Mux[int] {
	mux := pipe.NewMux[int](measured)
	pipe.On(mux, positions, func(int, pk.Vector3) error {
		*handled++
		return nil
	})
	return mux
}

func BenchmarkDispatch(b *testing.B) {
	packet := bytes.Repeat(unhex("01 0000803f 00000000 00000000"), messagesPerPacket)
	handled := 0
	mux := positionMux(&handled)
	b.ReportAllocs()
	for handled < b.N {
		if err := mux.Dispatch(0, packet); err != nil {
			b.Fatal(err)
		}
	}
}

// An endless stream repeats one frame.
type endless struct {
	frame []byte
	at    int
}

func (e *endless) Read(b []byte) (int, error) {
	n := copy(b, e.frame[e.at:])
	e.at = (e.at + n) % len(e.frame)
	return n, nil
}

func BenchmarkServe(b *testing.B) {
	frame := append(unhex("8804"), bytes.Repeat(unhex("01 0000803f 00000000 00000000"), messagesPerPacket)...)
	packets := b.N/messagesPerPacket + 1
	stream := replay{io.LimitReader(&endless{frame: frame}, int64(packets)*int64(len(frame)))}
	handled := 0
	b.ReportAllocs()
	require.NoError(b, positionMux(&handled).Serve(background, open(b, pipe.Stream(stream), measured, unchecked), 0))
	require.Equal(b, packets*messagesPerPacket, handled)
}
