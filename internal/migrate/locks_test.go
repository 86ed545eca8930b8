package migrate_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// A tally guards its state with a lock of its own. Its methods fail where others would wait.
type tally struct {
	mu     sync.Mutex
	counts []byte
	reads  int
}

var errHeld = errors.New("the lock is held")

func (c *tally) MarshalBinary() ([]byte, error) {
	if !c.mu.TryLock() {
		return nil, errHeld
	}
	defer c.mu.Unlock()
	c.reads++
	return c.counts, nil
}

func (c *tally) UnmarshalBinary(data []byte) error {
	c.counts = data
	return nil
}

func TestAMarshaledValueIsReadUnderItsOwnLock(t *testing.T) {
	type inner struct {
		Direct  tally
		Pointer *tally
		List    []tally
	}
	type room struct {
		Beside tally
		Inner  *inner
	}
	registry := registryWith(t, 2, pk.Migration[*inner]{Down: func(v *inner) (*inner, error) {
		v.Direct.counts[0]++
		v.Pointer.counts[0]++
		v.List[0].counts[0]++
		return v, nil
	}})
	game := &room{tally{counts: []byte{1}}, &inner{tally{counts: []byte{1}}, &tally{counts: []byte{1}}, []tally{{counts: []byte{1}}}}}
	message, err := codecAt[room](registry, 1).Append(nil, game)
	require.NoError(t, err)
	require.Equal(t, []byte{0b11, 1, 1, 1, 2, 1, 2, 1, 1, 2}, message)
	for _, own := range []*tally{&game.Beside, &game.Inner.Direct, game.Inner.Pointer, &game.Inner.List[0]} {
		require.Equal(t, 1, own.reads, "the state was copied without its lock")
		require.Equal(t, []byte{1}, own.counts)
	}
}

func TestALockStartsAnewInTheCopy(t *testing.T) {
	type seat struct {
		mu    sync.RWMutex
		bonus uint8
		Score uint8
	}
	registry := registryWith(t, 2, pk.Migration[*seat]{Down: func(s *seat) (*seat, error) {
		if !s.mu.TryLock() {
			return nil, errHeld
		}
		defer s.mu.Unlock()
		s.Score += s.bonus
		return s, nil
	}})
	held := &seat{bonus: 2, Score: 3}
	held.mu.RLock()
	defer held.mu.RUnlock()
	message, err := codecAt[*seat](registry, 1).Append(nil, &held)
	require.NoError(t, err)
	require.Equal(t, []byte{0b1, 5}, message)
}
