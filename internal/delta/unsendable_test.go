package delta_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
)

// A brittle value has marshal methods that fail on request.
type brittle struct{ text []byte }

func (b brittle) MarshalBinary() ([]byte, error) {
	if string(b.text) == "unsendable" {
		return nil, errors.New("it cannot be sent")
	}
	return b.text, nil
}

func (b *brittle) UnmarshalBinary(data []byte) error {
	if string(data) == "unreadable" {
		return errors.New("it cannot be read")
	}
	b.text = data
	return nil
}

type (
	// A shortKey is sorted by its encoding, and a level by its value.
	shortKey struct {
		S string `pk:"maxlen=1"`
	}
	level uint8

	named struct {
		Name string `pk:"key,maxlen=1"`
		Life uint8
	}
)

// requireUnsendable checks a pair of values, of which the second cannot be
// encoded. Any delta to it is refused, and any delta from it is the whole value.
func requireUnsendable[T any](t *testing.T, good, bad T, path string, opts ...pk.Option) {
	t.Helper()
	type ballasted struct {
		V       T
		Ballast [200]byte
	}
	for _, codec := range bothCodecs[ballasted](opts...) {
		_, want := codec.Append(nil, &ballasted{V: bad})
		require.ErrorContains(t, want, ".V"+path+" at byte")
		for _, base := range []T{good, bad} {
			delta, err := codec.AppendDelta([]byte{7}, &ballasted{V: base}, &ballasted{V: bad})
			require.ErrorContains(t, err, ".V"+path+" at byte")
			require.Equal(t, []byte{7}, delta)
		}

		delta, err := codec.AppendDelta(nil, &ballasted{V: bad}, &ballasted{V: good})
		require.NoError(t, err)
		require.Equal(t, byte(0b11), delta[0]&0b11, "the delta is the whole value")
		var got ballasted
		require.NoError(t, codec.UnmarshalDelta(delta, new(ballasted), &got))
		bindtest.RequireSame(t, good, got.V)
	}
}

func TestValuesThatCannotBeSent(t *testing.T) {
	requireUnsendable(t, MoveChar{}, MoveChar{Heading: 128}, ".Heading")
	requireUnsendable(t, []MoveChar{{}}, []MoveChar{{Heading: 128}}, "[0].Heading")
	requireUnsendable(t, brittle{}, brittle{[]byte("unsendable")}, "")
	requireUnsendable[Shape](t, Circle{}, square{}, "")
	requireUnsendable[Shape](t, nil, square{}, "")
	requireUnsendable(t, []named{{"a", 1}}, []named{{"ab", 1}}, "[0].Name")
	requireUnsendable(t, []*named{{"a", 1}}, []*named{{"a", 1}, {"ab", 1}}, "[1].Name")
	requireUnsendable(t, map[shortKey]bool{{"a"}: true}, map[shortKey]bool{{"ab"}: true}, "[key].S")
	requireUnsendable(t, map[shortKey]bool{}, map[shortKey]bool{{"a"}: true, {"ab"}: true}, "[key].S")
	requireUnsendable(t, map[uint8]MoveChar{1: {}, 2: {}}, map[uint8]MoveChar{1: {Heading: 128}, 2: {}}, "[1].Heading")

	type plain struct {
		_    struct{} `pk:"layout=le"`
		Next *uint8
	}
	requireUnsendable(t, plain{Next: new(uint8)}, plain{}, ".Next")

	levels := bindtest.RegistryWith[level](t, bindtest.Funcs[level]{
		To:   func(w *pk.Writer, v level) { w.WriteBits(uint64(v), 3) },
		From: func(r *pk.Reader) level { return level(r.ReadBits(3)) },
	})
	requireUnsendable(t, map[level]bool{7: true}, map[level]bool{8: true}, "[key]", pk.WithRegistry(levels))
}

func TestNewPartsThatCannotBeSent(t *testing.T) {
	requireRefused := func(base, v any, path string) {
		t.Helper()
		_, err := bindtest.For(t, base).AppendDelta(nil, bindtest.Copy(base), bindtest.Copy(v))
		requireRefusal(t, err, pk.ErrRange, path, "128 is not within")
	}
	type (
		list   = heavy[[]MoveChar]
		table  = heavy[map[uint8]MoveChar]
		target = heavy[*MoveChar]
	)
	bad, many := MoveChar{Heading: 128}, make([]MoveChar, 20)
	requireRefused(list{V: many}, list{V: append(many, bad)}, "[20].Heading")
	requireRefused(table{V: map[uint8]MoveChar{0: {}}}, table{V: map[uint8]MoveChar{0: {}, 1: bad, 2: {}}}, "[1].Heading")
	requireRefused(target{}, target{V: &bad}, ".Heading")
}

func TestAValueThatCannotBeCopiedIsSentAgain(t *testing.T) {
	// The receiver copies an unchanged value by encoding and decoding it.
	codec := pk.MustCompile[heavy[brittle]]()
	for text, isSame := range map[string]bool{"readable": true, "unreadable": false} {
		v := heavy[brittle]{V: brittle{[]byte(text)}}
		delta, err := codec.AppendDelta(nil, &v, &v)
		require.NoError(t, err)
		require.Equal(t, isSame, len(delta) == 1, text)
	}
	for text, says := range map[string]string{"unsendable": "it cannot be sent", "unreadable": "it cannot be read"} {
		err := codec.UnmarshalDelta([]byte{0}, &heavy[brittle]{V: brittle{[]byte(text)}}, new(heavy[brittle]))
		require.ErrorContains(t, err, "].V at byte")
		require.ErrorContains(t, err, says)
	}
}

func TestAWholeValueInADeltaRepeatsNoKey(t *testing.T) {
	type squad struct {
		Size  uint8
		Units []unit
	}
	// The message is of a type with the same bytes, after the two bits that start a whole value.
	type marked struct {
		Differs, Whole bool
		Squad          squad
	}
	message := bindtest.Marshal(t, marked{true, true, squad{2, []unit{{ID: 1}, {ID: 1}}}})
	for _, codec := range bothCodecs[squad]() {
		bindtest.RequireError(t, codec.UnmarshalDelta(message, new(squad), new(squad)), pk.ErrInvalid, "squad.Units[1].ID")
	}
}

func TestACloneLeavesOutAFieldWhoseConditionFails(t *testing.T) {
	type gated struct {
		On    bool
		Shape Shape `pk:"if=On"`
		Speed uint8 `pk:"if=On,default=3"`
	}
	var clone gated
	require.NoError(t, bindtest.Of[gated](t).Clone(&clone, &gated{Shape: square{}, Speed: 9}))
	require.Equal(t, gated{Speed: 3}, clone)
}

func TestTheStartOfAnElementWithAnEndIsChecked(t *testing.T) {
	// The receiver has to encode the start of each element, and finds there what its base holds.
	type row struct {
		Cells []int8 `pk:"maxlen=2"`
	}
	type rows struct {
		Rows []row `pk:"end=255"`
	}
	base, next := rows{[]row{{[]int8{1, 2}}, {[]int8{1}}}}, rows{[]row{{[]int8{1, 2}}, {[]int8{2}}}}
	tooLong := rows{[]row{{[]int8{1, 2, 3}}, {[]int8{1}}}}
	requireRefusal(t, wrongBase(t, base, next, tooLong), pk.ErrInvalid, ".Rows[0].Cells", "a length of 3")
}
