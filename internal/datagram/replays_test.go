package datagram

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReplaysAgainstASet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var replays Replays
	seen := map[int]bool{0: true}
	newest := 0
	for range 20_000 {
		number := max(0, newest+random.IntN(75)-70)
		if random.IntN(200) == 0 {
			number = newest + 60 + random.IntN(10)
		}
		want := !seen[number] && number > newest-64
		require.Equal(t, want, replays.Admit(uint32(number)), "%d after %d", number, newest)
		seen[number] = true
		newest = max(newest, number)
	}
}
