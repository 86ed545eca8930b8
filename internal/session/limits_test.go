package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachClassHasExactlyItsAllowance(t *testing.T) {
	l := NewLimits(4, 100, 2*time.Second)
	later := epoch.Add(time.Second / 4)
	for class := range classes {
		for n := 1; n <= 9; n++ {
			require.Equal(t, n <= 8, l.AllowMessage(epoch, class))
		}
		require.True(t, l.AllowMessage(later, class))
		require.False(t, l.AllowMessage(later, class))

		require.False(t, l.AllowBytes(epoch, class, 201))
		require.True(t, l.AllowBytes(epoch, class, 200))
		require.False(t, l.AllowBytes(epoch, class, 0))
		require.False(t, l.AllowBytes(later, class, 26))
		require.True(t, l.AllowBytes(later, class, 25))
	}
}

func TestTimeThatGoesBackGrantsNothing(t *testing.T) {
	l := NewLimits(1, 0, 2*time.Second)
	later := epoch.Add(time.Hour)
	require.True(t, l.AllowMessage(later, UnreliableClass))
	require.True(t, l.AllowMessage(epoch, UnreliableClass))
	require.False(t, l.AllowMessage(later, UnreliableClass))
	require.True(t, l.AllowBytes(later, UnreliableClass, 1<<30))
}
