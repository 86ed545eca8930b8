package pkrpc_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pkrpc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var unhex = testutil.Hex

type (
	OldPlayer struct{ Level uint8 }
	Player    struct {
		Level uint8
		Speed uint8 `pk:"since=2,default=5"`
	}
)

// Version 1, and the start of what sha256sum makes of "struct{uint8}".
const checked = "01 b3f9f167 "

func TestBodyBytes(t *testing.T) {
	var codec pkrpc.Codec
	body, err := codec.MarshalAppend(unhex("ee"), &OldPlayer{7})
	require.NoError(t, err)
	require.Equal(t, unhex("ee"+checked+"07"), body)

	bare := pkrpc.NewCodec(pkrpc.NoCheck())
	body, err = bare.MarshalStable(OldPlayer{7})
	require.NoError(t, err)
	require.Equal(t, unhex("07"), body)
	var got OldPlayer
	require.NoError(t, bare.Unmarshal(body, &got))
	require.Equal(t, OldPlayer{7}, got)
}

func TestName(t *testing.T) {
	require.Equal(t, "pk", pkrpc.Codec{}.Name())
	require.True(t, pkrpc.Codec{}.IsBinary())
}

func TestNoBodyIsEmptyOrShared(t *testing.T) {
	first, err := pkrpc.Codec{}.Marshal(struct{}{})
	require.NoError(t, err)
	require.Len(t, first, 5)
	second, err := pkrpc.Codec{}.Marshal(struct{}{})
	require.NoError(t, err)
	require.NotSame(t, &first[0], &second[0])
}

func TestVersionsAndMismatches(t *testing.T) {
	var codec pkrpc.Codec
	var player Player
	require.NoError(t, codec.Unmarshal(unhex(checked+"07"), &player))
	require.Equal(t, Player{7, 5}, player)

	newer, err := codec.Marshal(player)
	require.NoError(t, err)
	err = codec.Unmarshal(newer, new(OldPlayer))
	require.ErrorIs(t, err, pkrpc.ErrMismatch)
	require.ErrorContains(t, err, "the body is of version 2, and this side knows up to 1")

	// During an upgrade, a side that still writes version 1 meets one that writes 2.
	held := pkrpc.NewCodec(pkrpc.With(pk.Version(1)))
	body, err := held.Marshal(Player{7, 9})
	require.NoError(t, err)
	require.Equal(t, unhex(checked+"07"), body)
	player = Player{}
	require.NoError(t, held.Unmarshal(newer, &player))
	require.Equal(t, Player{7, 5}, player)

	// A type that has not changed is read whatever version its sender has reached.
	same, err := pkrpc.NewCodec(pkrpc.With(pk.Version(9))).Marshal(OldPlayer{3})
	require.NoError(t, err)
	require.NoError(t, pkrpc.NewCodec(pkrpc.With(pk.Version(1))).Unmarshal(same, new(OldPlayer)))

	require.ErrorIs(t, codec.Unmarshal(unhex(checked+"07"), new(struct{ Level int8 })), pkrpc.ErrMismatch)
	require.ErrorIs(t, codec.Unmarshal(unhex("ffffffffffffffffff01 00000000 07"), &player), pkrpc.ErrMismatch)
	for size := range 6 {
		require.ErrorIs(t, codec.Unmarshal(unhex(checked + "07")[:size], &player), pk.ErrTruncated)
	}
}

func TestBadArguments(t *testing.T) {
	var codec pkrpc.Codec
	for _, v := range []any{nil, (*Player)(nil), make(chan int)} {
		body, err := codec.MarshalAppend(unhex("ee"), v)
		require.ErrorIs(t, err, pk.ErrType)
		require.Equal(t, unhex("ee"), body)
		require.ErrorIs(t, codec.Unmarshal(unhex(checked+"07"), v), pk.ErrType)
	}
}

func TestLimits(t *testing.T) {
	body, err := pkrpc.Codec{}.Marshal([][]int{{1}})
	require.NoError(t, err)
	require.ErrorIs(t, pkrpc.NewCodec(pkrpc.With(pk.WithLimits(pk.Limits{Depth: 1}))).Unmarshal(body, new([][]int)), pk.ErrLimit)
}

func ExampleCodec() {
	var codec pkrpc.Codec
	body, _ := codec.Marshal(struct{ Level uint8 }{7})
	var other struct{ Level int8 }
	fmt.Println(len(body), errors.Is(codec.Unmarshal(body, &other), pkrpc.ErrMismatch))
	// Output: 6 true
}
