package pipe

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPathCutsPacketsToNoLessThan256Bytes(t *testing.T) {
	for known, want := range map[int32]int{0: 500, 255: 500, 256: 256, 501: 500} {
		var d datagramDriver
		d.pathSize.Store(known)
		require.Equal(t, want, d.cutToPath(500), known)
	}
}

func TestNoDatagramNumberIsUsedTwice(t *testing.T) {
	d := datagramDriver{session: &sessionDriver{number: math.MaxUint32 - 1}, hasRoute: true}
	require.True(t, d.canSend())
	d.session.number++
	require.False(t, d.canSend())
	require.False(t, d.isOpen())
}

func TestADatagramWithNoWholeHeaderIsMalformed(t *testing.T) {
	d := datagramDriver{session: &sessionDriver{conn: new(Conn)}}
	_, ok := d.receive([]byte{1, 0, 0, 0})
	require.False(t, ok)
	require.ErrorIs(t, d.session.conn.stats.LastDrop, errBadDatagram)
}
