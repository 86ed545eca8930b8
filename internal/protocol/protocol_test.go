package protocol_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

func TestTheVersionsThatStrangersNameCostLittle(t *testing.T) {
	var pipes []pipe.Declaration
	for code := range 100 {
		pipes = append(pipes, pipe.Declare[string](fmt.Sprint(code), byte(code)).Since(code%2*5))
	}
	newest, err := protocol.TableOf(pipe.MustProtocol(pipes, pk.Version(100_000))).Newest()
	require.NoError(t, err)
	old, err := newest.At(4)
	require.NoError(t, err)
	require.Len(t, old.Describe().Pipes, 50)

	hash := newest.Stamp[len(newest.Stamp)-3:]
	require.Less(t, testutil.Allocated(func() {
		for version := 5; version < 2005; version++ {
			named, err := newest.Stamped(append(binary.AppendUvarint(nil, uint64(version)), hash...), 0)
			if _, refusal := newest.Stamped(append(binary.AppendUvarint(nil, uint64(version)), 1, 2, 3), 0); err != nil || refusal == nil || named.Version != version {
				t.Fatal(version, err, refusal)
			}
		}
	}), uint64(2000*1000))
}
