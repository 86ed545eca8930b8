package entries_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/entries"
)

func TestEachFieldOfAHeaderAtItsBound(t *testing.T) {
	require.NoError(t, entries.Header{Sender: 1, Seq: 1<<24 - 1, Back: 63, Coding: 2}.Check())
	for _, header := range []entries.Header{{}, {Sender: 1, Seq: 1 << 24}, {Sender: 1, Back: 64}, {Sender: 1, Coding: 3}} {
		require.ErrorIs(t, header.Check(), pk.ErrInvalid, "%+v", header)
	}
}

func TestASenderHas255Predecessors(t *testing.T) {
	view := entries.View[struct{}]{Header: entries.Header{Sender: 1000, Seq: 1}}
	for sender, want := range map[uint32]bool{1001: false, 999: true, 745: true, 744: false} {
		require.Equal(t, want, view.IsLate(entries.Header{Sender: sender, Seq: 2}), sender)
	}
}
