package pipe_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

func TestBadProtocols(t *testing.T) {
	type misspelt struct {
		V uint8 `pk:"defualt=0"`
	}
	move := pipe.Declare[Move]("move", 1)
	for want, pipes := range map[string][]pipe.Declaration{
		`the name "move" is declared twice`:  {move, pipe.Declare[Chat]("move", 2)},
		`"move" and "chat" both have code 1`: {move, pipe.Declare[Chat]("chat", 1)},
		`"bad": pk: misspelt.V`:              {pipe.Declare[misspelt]("bad", 0)},
		"since must be less than until":      {move.Since(2).Until(2)},
		"must have 1 to 255 bytes":           {{}},
		"declares no pipe":                   nil,
	} {
		_, err := pipe.NewProtocol(pipes)
		require.ErrorIs(t, err, pk.ErrType)
		require.ErrorContains(t, err, want)
	}
	require.Panics(t, func() { pipe.MustProtocol(nil) })
}

func TestBadHandlers(t *testing.T) {
	mux, handler := gameMux(t), func(chan any, Move) error { return nil }
	require.ErrorContains(t, pipe.Handle(mux, "move", handler), `"move" has a handler already`)
	require.ErrorContains(t, pipe.Handle(mux, "score", handler), `"score" carries pipe_test.Score, not pipe_test.Move`)
	require.ErrorContains(t, pipe.Handle(mux, "jump", handler), `no pipe "jump"`)
	require.ErrorContains(t, pipe.Handle[Score](mux, "score", nil), "is nil")
}

func TestAppend(t *testing.T) {
	packet, err := pipe.Append(nil, game, "move", Move{7})
	require.NoError(t, err)
	packet, err = pipe.Append(packet, game, "score", Score{101})
	require.ErrorIs(t, err, pk.ErrRange)
	require.Equal(t, unhex("01 07"), packet)
}

func TestHandlersMayKeepWhatTheyAreGiven(t *testing.T) {
	got, packet := make(chan any, 9), unhex("04 01 0100  02 02 6869  05 09  ff  04 01 0200")
	require.NoError(t, gameMux(t).Dispatch(got, packet))
	clear(packet)
	require.NoError(t, gameMux(t).Dispatch(got, unhex("04 01 0300")))
	requireMessages(t, got, []uint16{1}, Chat{"hi"}, struct{}{}, []uint16{2}, []uint16{3})
}

func TestNothingOfABadPacketIsHandled(t *testing.T) {
	got := make(chan any, 9)
	err := gameMux(t).Dispatch(got, unhex("01 07 09"))
	require.ErrorIs(t, err, pk.ErrInvalid)
	require.EqualError(t, err, "pk: at byte 2: invalid input: no pipe has code 9 in version 1")

	err = gameMux(t).Dispatch(got, unhex("01 07 02 05 68"))
	require.ErrorIs(t, err, pk.ErrTruncated)
	require.ErrorContains(t, err, `"chat", from byte 2 of the packet: pk: Chat.Text`)
	require.Empty(t, got)
}

func TestHandlerErrorStopsThePacket(t *testing.T) {
	mux, calls, cheat := pipe.NewMux[int](game), 0, errors.New("cheat")
	require.NoError(t, pipe.Handle(mux, "move", func(int, Move) error {
		calls++
		return cheat
	}))
	require.ErrorIs(t, mux.Dispatch(0, unhex("01 07 01 07")), cheat)
	require.Equal(t, 1, calls)
}

func TestOnePacketHasOneTightMemoryLimit(t *testing.T) {
	type page struct {
		Cells [100 << 10]byte `pk:"omitzero"`
	}
	pipes := []pipe.Declaration{pipe.Declare[[]page]("pages", 0), pipe.Declare[page]("page", 1)}
	mux := pipe.NewMux[int](pipe.MustProtocol(pipes))
	for _, c := range []struct{ fits, passes []byte }{
		{unhex("00 02 00"), unhex("00 03 00")},
		{bytes.Repeat(unhex("00 01 00"), 2), bytes.Repeat(unhex("00 01 00"), 3)},
		{bytes.Repeat(unhex("01 00"), 3), bytes.Repeat(unhex("01 00"), 4)},
	} {
		require.NoError(t, mux.Dispatch(0, c.fits))
		require.ErrorIs(t, mux.Dispatch(0, c.passes), pk.ErrLimit)
		generous := pipe.MustProtocol(pipes, pk.WithLimits(pk.Limits{Memory: 1 << 20}))
		require.NoError(t, pipe.NewMux[int](generous).Dispatch(0, c.passes))
	}
}

type secret struct{ n uint8 }

// secretTranslator counts what it writes.
type secretTranslator struct{ writes *int }

func (s secretTranslator) ToBytes(w *pk.Writer, v secret) error {
	*s.writes++
	w.WriteUint8(v.n)
	return nil
}

func (secretTranslator) FromBytes(r *pk.Reader) (secret, error) { return secret{r.ReadUint8()}, nil }

func TestTranslatorRegisteredAfterTheProtocol(t *testing.T) {
	r := pk.NewRegistry()
	p := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[secret]("secret", 7)}, pk.WithRegistry(r))
	_, err := pipe.Append(nil, p, "secret", secret{3})
	require.ErrorIs(t, err, pk.ErrType)

	require.NoError(t, pk.RegisterIn[secret](r, secretTranslator{new(int)}))
	packet, err := pipe.Append(nil, p, "secret", secret{3})
	require.NoError(t, err)
	require.Equal(t, unhex("07 03"), packet)
}
