package delta_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func TestAnUnchangedOmitzeroStructStaysAsItWasDecoded(t *testing.T) {
	type inner struct {
		Magic uint8 `pk:"const=7"`
		On    bool
		Speed uint8   `pk:"if=On,default=5"`
		Drift float32 `pk:"float16"`
		Items []uint8
	}
	type outer struct {
		Tick uint8
		One  inner    `pk:"omitzero"`
		Pair [2]inner `pk:"omitzero"`
	}
	roundsToZero, wasSent := inner{Drift: 1e-9}, inner{Magic: 7, Speed: 5}
	for name, c := range map[string]struct{ sent, want outer }{
		"sent":     {outer{One: roundsToZero, Pair: [2]inner{1: roundsToZero}}, outer{One: wasSent, Pair: [2]inner{wasSent, wasSent}}},
		"left out": {},
	} {
		t.Run(name, func(t *testing.T) {
			codec := pk.MustCompile[outer]()
			next, held := c.sent, c.want
			next.Tick = 1
			delta, err := codec.AppendDelta(nil, &c.sent, &next)
			require.NoError(t, err)
			require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
			c.want.Tick = 1
			require.Equal(t, c.want, held)
		})
	}
}
