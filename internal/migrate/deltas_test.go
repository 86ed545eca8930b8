package migrate_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

type hero struct {
	Name   string
	Purse  purse
	Facing pk.Quaternion `pk:"quat32"`
}

type firstPurse struct{ Small uint8 }

type firstHero struct {
	Name   string
	Purse  firstPurse
	Facing pk.Quaternion `pk:"quat32"`
}

const longName = "a name that makes a whole value longer than any patch"

// These differ in what Up leaves of the old field, and in whether Down can bring it back.
var migrations = map[string]struct {
	pk.Migration[purse]
	recoverable bool // the old field can be told from what Up has made
}{
	"Up leaves the old field": {widening, true},
	"no Down":                 {pk.Migration[purse]{Up: widening.Up}, true},
	"no Up":                   {pk.Migration[purse]{Down: widening.Down}, true},
	"Down does not undo Up": {pk.Migration[purse]{
		Up:   func(p *purse) error { p.Gold = 100 * uint32(p.Small); return nil },
		Down: widening.Down,
	}, true},
	"Up clears the old field": {pk.Migration[purse]{
		Up:   func(p *purse) error { *p = purse{Gold: uint32(p.Small)}; return nil },
		Down: widening.Down,
	}, true},
	"Up loses the old field": {pk.Migration[purse]{
		Up:   func(p *purse) error { *p = purse{Gold: uint32(p.Small) / 10}; return nil },
		Down: widening.Down,
	}, false},
	"Up changes the old field in place": {pk.Migration[purse]{Up: func(p *purse) error { p.Small = min(p.Small, 100); return nil }}, false},
}

func randomHero(r *rand.Rand) hero {
	return hero{longName, purse{uint8(r.IntN(256)), r.Uint32N(300)}, pk.Quaternion{X: r.Float32(), Y: r.Float32(), Z: 0.5, W: 0.5}}
}

func TestNoMigrationPutsADeltaOutOfStep(t *testing.T) {
	for name, m := range migrations {
		t.Run(name, func(t *testing.T) {
			codec, oldCodec := codecAt[hero](registryWith(t, 2, m.Migration), 1), pk.MustCompile[firstHero]()
			r := rand.New(rand.NewPCG(1, 2))
			base := randomHero(r)
			var held, want hero
			var oldHeld, oldWant firstHero
			first, err := codec.Append(nil, &base)
			require.NoError(t, errors.Join(err, codec.Unmarshal(first, &held), oldCodec.Unmarshal(first, &oldHeld)))
			for i := range 200 {
				next := base
				if i%5 > 0 {
					next = randomHero(r)
				}
				whole, err := codec.Append(nil, &next)
				require.NoError(t, errors.Join(err, codec.Unmarshal(whole, &want), oldCodec.Unmarshal(whole, &oldWant)))
				delta, err := codec.AppendDelta(nil, &base, &next)
				require.NoError(t, errors.Join(err, codec.UnmarshalDelta(delta, &held, &held), oldCodec.UnmarshalDelta(delta, &oldHeld, &oldHeld)))
				require.Equal(t, want, held)
				require.Equal(t, oldWant, oldHeld)
				if m.recoverable {
					require.Less(t, len(delta), len(longName), "it is a patch")
				}
				base = next
			}
		})
	}
}

func TestAPatchFromAnOldProgram(t *testing.T) {
	oldCodec, upright := pk.MustCompile[firstHero](), pk.Quaternion{W: 1}
	base, next := firstHero{longName, firstPurse{55}, upright}, firstHero{longName, firstPurse{61}, upright}
	first, firstErr := oldCodec.Append(nil, &base)
	whole, wholeErr := oldCodec.Append(nil, &next)
	delta, err := oldCodec.AppendDelta(nil, &base, &next)
	require.NoError(t, errors.Join(firstErr, wholeErr, err))
	for name, m := range migrations {
		codec := codecAt[hero](registryWith(t, 2, m.Migration), 1)
		var held, want, got hero
		require.NoError(t, errors.Join(codec.Unmarshal(first, &held), codec.Unmarshal(whole, &want)))
		err := codec.UnmarshalDelta(delta, &held, &got)
		if name == "Up loses the old field" {
			require.ErrorContains(t, err, "have Up leave the old fields alone")
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestAFailedUpLeavesTheTargetOfADelta(t *testing.T) {
	type party struct {
		Leader *struct {
			Level level
			note  string
		}
	}
	errTooHigh := errors.New("too high")
	codec := codecAt[party](registryWith(t, 2, pk.Migration[level]{Up: func(l *level) error {
		if *l > 9 {
			return errTooHigh
		}
		return nil
	}}), 1)
	var held party
	require.NoError(t, codec.Unmarshal([]byte{1, 5}, &held))
	held.Leader.note = "kept"
	const whole = 0b111 // the two bits of a whole value, and the pointer's
	require.ErrorIs(t, codec.UnmarshalDelta([]byte{whole, 10}, &held, &held), errTooHigh)
	require.Equal(t, level(5), held.Leader.Level)
	require.NoError(t, codec.UnmarshalDelta([]byte{whole, 9}, &held, &held))
	require.Equal(t, []any{level(9), "kept"}, []any{held.Leader.Level, held.Leader.note})
}

func TestADeltaInPlaceCarriesSkippedFieldsWhateverUpDoes(t *testing.T) {
	type member struct {
		Purse  purse
		Sprite int `pk:"-"`
	}
	type party struct {
		Name    string
		Members []member
	}
	for name, m := range migrations {
		t.Run(name, func(t *testing.T) {
			codec := codecAt[party](registryWith(t, 2, m.Migration), 1)
			before := party{longName, []member{{Purse: purse{5, 5}}}}
			after := party{longName, []member{{Purse: purse{6, 6}}}}
			message, err := codec.Append(nil, &before)
			require.NoError(t, err)
			var held party
			require.NoError(t, codec.Unmarshal(message, &held))
			held.Members[0].Sprite = 7
			delta, err := codec.AppendDelta(nil, &before, &after)
			require.NoError(t, err)
			require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
			require.Equal(t, 7, held.Members[0].Sprite)
		})
	}
}
