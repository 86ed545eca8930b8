package engine_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
)

func TestMessagesShareAnAccount(t *testing.T) {
	b, account := bindtest.Of[[]uint64](t), engine.Account{Left: 20}
	message := append([]byte{2}, make([]byte, 16)...)
	length, err := b.Consume(append(message, 9), new([]uint64), &account)
	require.NoError(t, err)
	require.Equal(t, []any{17, uint64(4)}, []any{length, account.Left})
	_, err = b.Consume(message, new([]uint64), &account)
	require.ErrorIs(t, err, fault.ErrLimit)
}

func TestATraceNamesEveryPart(t *testing.T) {
	var parts []string
	_, err := bindtest.Of[[]*int8](t).Trace([]byte{2, 1, 0xff}, "list", func(p engine.Part) { parts = append(parts, p.Path+" "+p.Text) })
	require.NoError(t, err)
	require.Equal(t, []string{"list 2", "list[0] follows", "list[0] -1", "list[1] nil", "list "}, parts)
}

func TestABudgetCannotOverflow(t *testing.T) {
	require.EqualValues(t, math.MaxInt, (&engine.Limits{Memory: math.MaxInt, MemoryPerByte: math.MaxInt}).Budget(math.MaxInt))
}

func TestACopyIsAppendedAtAnyOffset(t *testing.T) {
	type whole struct{ A, B uint32 }
	type padded struct {
		A uint32
		B uint8
	}
	for offset := range 8 {
		out, err := bind.AppendCopy(bindtest.Of[whole](t), make([]byte, offset, 64), &whole{1, 2}, new(whole))
		require.NoError(t, err)
		require.Equal(t, []byte{1, 0, 0, 0, 2, 0, 0, 0}, out[offset:])
		out, err = bind.AppendCopy(bindtest.Of[padded](t), make([]byte, offset, 64), &padded{1, 2}, new(padded))
		require.NoError(t, err)
		require.Equal(t, []byte{1, 0, 0, 0, 2}, out[offset:])
	}
}
