package delta

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/wire"
)

func TestAQueueWritesWhatSingleBitsWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var q bitQueue
	for range 500 {
		var got, want wire.Writer
		q.reset()
		for range r.IntN(100) {
			n, before := r.UintN(65), q.width
			v := r.Uint64() & wire.Mask(n)
			if q.put(v, n); r.IntN(4) == 0 {
				q.truncate(before)
				continue
			}
			for i := range n {
				want.Bits(v>>i&1, 1)
			}
			// A byte between two flushes leaves the open flag byte behind.
			if r.IntN(10) == 0 {
				q.flushTo(&got)
				got.Fixed(0xab, 1)
				want.Fixed(0xab, 1)
			}
		}
		q.flushTo(&got)
		require.Equal(t, want.Buf, got.Buf)
		require.Equal(t, want.Free, got.Free)
	}
}
