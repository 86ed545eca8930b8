package released_test

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

// This file is the format of calls, which the third release adds. Its bytes and its
// structs are those of docs/formats/calls.md, and are never edited.

type (
	Order   struct{ Count uint8 }
	Receipt struct{ Gold uint32 }
)

type request struct {
	Size  uint32 `pk:"uvarint"`
	ID    uint32 `pk:"uvarint"`
	Value Order  `pk:"if=ID"`
}

type reply struct {
	Size  uint32 `pk:"uvarint"`
	ID    uint32 `pk:"uvarint"`
	Code  uint8
	Value Receipt `pk:"if=!Code"`
	Text  string  `pk:"if=Code,maxlen=1024"`
}

var (
	buy  = pipe.DefineCall[Order, Receipt]("buy", 7, 8)
	shop = pipe.MustProtocol(pipe.List(buy))
)

var exchanges = []struct {
	order          Order
	request, reply string
	receipt        Receipt
	failure        *pipe.CallError
}{
	{Order{3}, "07 02 01 03", "08 06 01 00 1e 00 00 00", Receipt{30}, nil},
	{Order{0}, "07 02 02 00", "08 05 02 01 02 6e 6f", Receipt{}, &pipe.CallError{Code: pipe.CallRefused, Text: "no"}},
	{Order{101}, "07 02 03 65", "08 03 03 02 00", Receipt{}, &pipe.CallError{Code: pipe.CallFailed}},
}

// openShop returns a served connection that sends bare messages, and its peer's socket.
func openShop(t *testing.T) (*pipe.Conn, net.Conn) {
	mux := pipe.NewMux[int](shop)
	pipe.OnCall(mux, buy, func(_ context.Context, _ int, order Order) (Receipt, error) {
		switch order.Count {
		case 0:
			return Receipt{}, pipe.Refuse("no")
		case 101:
			return Receipt{}, errors.New("secret")
		}
		return Receipt{Gold: 10 * uint32(order.Count)}, nil
	})
	own, peer := testutil.TCPPair(t)
	conn := must(pipe.Open(context.Background(), pipe.Unframed(own), shop, pipe.Config{}))
	go func() { _ = mux.Serve(context.Background(), conn, 0) }() // It ends when the sockets do.
	return conn, peer
}

func requireSent(t *testing.T, peer net.Conn, hex string) {
	t.Helper()
	want := testutil.Hex(hex)
	got := make([]byte, len(want))
	must(io.ReadFull(peer, got))
	require.Equal(t, want, got)
}

func TestCallsAreAnsweredAsDocumented(t *testing.T) {
	_, peer := openShop(t)
	for _, e := range exchanges {
		must(peer.Write(testutil.Hex(e.request)))
		requireSent(t, peer, e.reply)
	}
}

func TestCallsAreMadeAsDocumented(t *testing.T) {
	conn, peer := openShop(t)
	for _, e := range exchanges {
		var receipt Receipt
		done := make(chan error, 1)
		go func() {
			var err error
			receipt, err = buy.Call(context.Background(), conn, e.order)
			done <- err
		}()
		requireSent(t, peer, e.request)
		must(peer.Write(testutil.Hex(e.reply)))

		err := <-done
		if e.failure == nil {
			require.NoError(t, err)
		} else {
			var failure *pipe.CallError
			require.ErrorAs(t, err, &failure)
			require.Equal(t, e.failure, failure)
		}
		require.Equal(t, e.receipt, receipt)
	}
}

func TestCallsAreTheDocumentedStructs(t *testing.T) {
	require.Equal(t, testutil.Hex(exchanges[0].request)[1:], must(pk.Marshal(request{Size: 2, ID: 1, Value: Order{3}})))
	require.Equal(t, testutil.Hex(exchanges[1].reply)[1:], must(pk.Marshal(reply{Size: 5, ID: 2, Code: 1, Text: "no"})))

	// The handshake compares the fingerprints.
	plain := pipe.MustProtocol(pipe.List(pipe.Define[request]("buy", 7), pipe.Define[reply]("buy.reply", 8)))
	a, b := testutil.TCPPair(t)
	opened := make(chan error, 2)
	for socket, protocol := range map[net.Conn]*pipe.Protocol{a: shop, b: plain} {
		go func() {
			_, err := pipe.Open(context.Background(), pipe.Stream(socket), protocol, pipe.Config{})
			opened <- err
		}()
	}
	require.NoError(t, errors.Join(<-opened, <-opened))
}

func TestTheCodesOfFailedCalls(t *testing.T) {
	codes := []pipe.CallCode{pipe.CallRefused, pipe.CallFailed, pipe.CallPanicked, pipe.CallUnhandled, pipe.CallBusy, pipe.CallBadRequest, pipe.CallBadReply}
	for i, name := range []string{"refused", "failed", "panicked", "unhandled", "busy", "bad_request", "bad_reply"} {
		require.EqualValues(t, i+1, codes[i])
		require.Equal(t, name, codes[i].String())
	}
}
