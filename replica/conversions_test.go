package replica_test

import (
	"math/big"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/replica"
)

type (
	// A guest is converted, and so are the key and the level of its stand-in.
	guest       struct{ record guestRecord }
	guestRecord struct {
		Addr  netip.Addr             `pk:"key"`
		Level shapes.Optional[int16] `pk:"bits=12"`
	}
	plainGuest struct {
		Addr  string `pk:"key"`
		Level *int16 `pk:"bits=12"`
	}
)

// playLearning returns the packets of a world of one entity, which uses a model for its second half.
func playLearning[K comparable, T any](t *testing.T, key K, at func(tick int) T, opts ...pk.Option) (packets [][]byte) {
	game := func(tick int) []T { return []T{at(tick)} }
	model := train[K](t, 100, game, opts...)
	world, err := replica.NewWorld[K, T](opts...)
	require.NoError(t, err)
	sender, err := world.NewSender()
	require.NoError(t, err)
	receiver, err := replica.NewReceiver[K, T](1, opts...)
	require.NoError(t, err)
	for tick := range 40 {
		if tick == 20 {
			require.NoError(t, receiver.Use(model))
			require.NoError(t, sender.Use(model))
		}
		require.NoError(t, world.Commit(game(tick)))
		packet, err := sender.Next([]replica.Interest[K]{{Key: key}}, 500)
		require.NoError(t, err)
		_, err = receiver.Receive(packet)
		require.NoError(t, err)
		sender.Ack(receiver.Ack())
		require.Equal(t, at(tick), *receiver.Get(key))
		packets = append(packets, append([]byte(nil), packet.Data...))
	}
	return packets
}

func TestAWorldOfConvertedEntitiesSendsWhatItsStandInsWould(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, shapes.Register(r))
	require.NoError(t, pk.RegisterConversionIn(r, netip.Addr.String, netip.ParseAddr))
	require.NoError(t, pk.RegisterConversionIn(r,
		func(g guest) guestRecord { return g.record },
		func(record guestRecord) (guest, error) { return guest{record}, nil }))

	levelAt := func(tick int) shapes.Optional[int16] {
		if tick%15 == 0 {
			return shapes.Optional[int16]{}
		}
		return shapes.Some(int16(9 * tick))
	}
	addr := netip.IPv6Loopback()
	want := playLearning(t, "::1", func(tick int) plainGuest { return plainGuest{"::1", levelAt(tick).StandIn()} })
	got := playLearning(t, addr, func(tick int) guest { return guest{guestRecord{addr, levelAt(tick)}} }, pk.WithRegistry(r))
	require.Equal(t, want, got)
}

// An entity that is nothing but codes takes a path of its own, unless it holds an array.
func TestAWorldSendsStandInsThatAreAllCodes(t *testing.T) {
	type (
		spot      struct{ x, y int16 }
		plainSpot struct{ X, Y int16 }
		pawn      struct {
			ID uint8 `pk:"key"`
			At spot
			_  [16]byte `pk:"pad"`
		}
	)
	asStruct, asArray := pk.NewRegistry(), pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(asStruct,
		func(s spot) plainSpot { return plainSpot{s.x, s.y} },
		func(s plainSpot) (spot, error) { return spot{s.X, s.Y}, nil }))
	require.NoError(t, pk.RegisterConversionIn(asArray,
		func(s spot) [2]int16 { return [2]int16{s.x, s.y} },
		func(s [2]int16) (spot, error) { return spot{s[0], s[1]}, nil }))
	for _, r := range []*pk.Registry{asStruct, asArray} {
		playLearning(t, uint8(1), func(tick int) pawn { return pawn{ID: 1, At: spot{int16(tick), int16(tick / 3)}} }, pk.WithRegistry(r))
	}
}

func TestAWorldRefusesAKeyThatDecodesToANewPointerEachTime(t *testing.T) {
	type lot struct {
		Price *big.Int `pk:"key"`
	}
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r, (*big.Int).Int64, func(n int64) (*big.Int, error) { return big.NewInt(n), nil }))
	world := must(replica.NewWorld[*big.Int, lot](pk.WithRegistry(r)))
	err := world.Commit([]lot{{big.NewInt(1)}})
	require.ErrorIs(t, err, pk.ErrRange)
	require.ErrorContains(t, err, "would not find the same key")
}
