package delta_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

// bitsOf packs 0s and 1s, given in the order that they are written.
func bitsOf(text string) []byte {
	text = strings.ReplaceAll(text, " ", "")
	data := make([]byte, (len(text)+7)/8)
	for i := range len(text) {
		data[i/8] |= (text[i] - '0') << (i % 8)
	}
	return data
}

func requireDelta[T any](t *testing.T, base, v T, want []byte) {
	t.Helper()
	for _, codec := range bothCodecs[T]() {
		delta, err := codec.AppendDelta([]byte{0xff}, &base, &v)
		require.NoError(t, err)
		require.Equal(t, append([]byte{0xff}, want...), delta)
		var got T
		require.NoError(t, codec.UnmarshalDelta(want, &base, &got))
		bindtest.RequireSame(t, v, got)
	}
}

type unit struct {
	ID   uint32 `pk:"key"`
	Life uint8
}

// heavy adds a last field that never changes, so that a patch beats the whole.
type heavy[T any] struct {
	V       T
	Ballast [8]byte
}

// The bits are worked out from docs/formats/deltas.md. Each patch starts with 10.
func TestGoldenDeltas(t *testing.T) {
	requireDelta(t, Tile{Light: 5}, Tile{Light: 5}, []byte{0})
	// X rises by 1: zigzag 2, so size 1 in 3 bits, then one low bit. Running flips.
	requireDelta(t, MoveChar{7, 10, 20, 3, false}, MoveChar{7, 11, 20, 3, true}, bitsOf("10 0 1 100 0 0 0 1"))
	// 7 bits have one short size and six long. -3 is zigzag 5: size 2, sent as 3.
	requireDelta(t, MoveChar{Heading: 3}, MoveChar{}, bitsOf("10 0 0 0 1 10 1 10 0"))
	// Differences wrap: 255 to 0 is 1.
	requireDelta(t, MoveChar{X: 255}, MoveChar{}, bitsOf("10 0 1 100 0 0 0 0"))
	// The whole value is shorter.
	requireDelta(t, Tile{1000, 2000, 3000, true, false}, Tile{Light: -1, CanSeePast: true}, bitsOf("11 00000"))
	// A run of 500 (501 is 256 + 245), a patch, and a run of 499 (500 is 256 + 244).
	requireDelta(t, [1000]bool{}, [1000]bool{500: true}, bitsOf("10 000000001 10101111 000000001 00101111"))

	a, b, c := unit{1, 9}, unit{2, 9}, unit{3, 9}
	// Reshaped to 2: keep 1, jump by 1, keep 1.
	requireDelta(t, []unit{a, b, c}, []unit{a, c}, bitsOf("10 1 011 010 11 010 010"))
	// Reshaped to 2: keep 0, insert 1, keep 1. The last bits open a byte after the element.
	requireDelta(t, []unit{b}, []unit{a, b}, slices.Concat(bitsOf("10 1 011 1 10 1 010"), testutil.Hex("01 00 00 00 09")))
	// In place: keep 1, then Life falls by 1.
	requireDelta(t, []unit{a, b}, []unit{a, {2, 8}}, bitsOf("10 0 010 0 1 000"))

	// Length 5: keep 0, 1 new byte, keep 4.
	requireDelta(t, "hello", "jello", slices.Concat(bitsOf("10 00101 1 1 00110"), []byte("j")))
	// Key 1 goes, the flag of key 2 flips, and one entry comes.
	requireDelta(t,
		heavy[map[uint8]bool]{V: map[uint8]bool{1: true, 2: true}}, heavy[map[uint8]bool]{V: map[uint8]bool{2: false, 3: true}},
		slices.Concat(bitsOf("10 1 1 0 1 0 0"), testutil.Hex("01 02"), bitsOf("10 1 0"), testutil.Hex("03")))
	requireDelta(t, heavy[*uint8]{}, heavy[*uint8]{V: bindtest.Ptr[uint8](7)}, append(bitsOf("10 1 0 1 0"), 7))
	requireDelta(t, heavy[Shape]{V: Circle{1}}, heavy[Shape]{V: Circle{0}}, bitsOf("10 1 1 1 000 0"))
	requireDelta(t, heavy[Shape]{}, heavy[Shape]{V: Circle{4}}, append(bitsOf("10 1 0 0"), 1, 4))
	requireDelta(t, time.Unix(1e9, 0).UTC(), time.Unix(1e9+1, 0).UTC(), bitsOf("10 1 100000 0 0"))
}

func TestRepeatedKeys(t *testing.T) {
	type World struct{ Units []*unit }
	codec := pk.MustCompile[World]()
	twice := World{[]*unit{{ID: 1}, nil, {ID: 2}, {ID: 1}}}
	for _, base := range []World{{}, twice} {
		_, err := codec.AppendDelta(nil, &base, &twice)
		bindtest.RequireError(t, err, pk.ErrRange, "World.Units[3].ID")
	}
	_, err := codec.Append(nil, &twice)
	require.NoError(t, err, "key changes nothing outside deltas")

	// A patch that raises the first key by 1.
	base := []unit{{ID: 1}, {ID: 2}}
	err = pk.MustCompile[[]unit]().UnmarshalDelta(bitsOf("10 0 1 1 10000 0 0 010"), &base, &base)
	bindtest.RequireError(t, err, pk.ErrInvalid, "[1].ID")
	require.Equal(t, []unit{{ID: 1}, {ID: 2}}, base, "an error leaves the value alone")
}

func TestBadDeltas(t *testing.T) {
	base := []MoveChar{{}, {}}
	for name, tc := range map[string]struct {
		delta []byte
		kind  error
	}{
		"empty":                   {nil, pk.ErrTruncated},
		"bytes left over":         {[]byte{0, 0}, pk.ErrInvalid},
		"bits left over":          {[]byte{2}, pk.ErrInvalid},
		"run past the end":        {bitsOf("10 0 00100"), pk.ErrInvalid},
		"run past the base":       {append(bitsOf("10 1 00100 00100"), make([]byte, 5)...), pk.ErrInvalid},
		"jump out of the base":    {bitsOf("10 1 010 1 11 1"), pk.ErrInvalid},
		"an element used twice":   {bitsOf("10 1 011 010 11 1 010"), pk.ErrInvalid},
		"count past the input":    {bitsOf("10 1" + strings.Repeat("0", 30) + "1" + strings.Repeat("0", 30)), pk.ErrTruncated},
		"a count that never ends": {append([]byte{1}, make([]byte, 10)...), pk.ErrInvalid},
	} {
		require.ErrorIs(t, pk.MustCompile[[]MoveChar]().UnmarshalDelta(tc.delta, &base, new([]MoveChar)), tc.kind, name)
	}

	pages := pk.MustCompile[[]page]()
	many := make([]page, 100)
	delta, err := pages.AppendDelta(nil, new([]page), &many)
	require.NoError(t, err)
	require.ErrorIs(t, pages.UnmarshalDelta(delta, new([]page), new([]page)), pk.ErrLimit)
	require.NoError(t, pages.UnmarshalDelta([]byte{0}, &many, &many), "what the base holds is not charged")

	loop := &chain{}
	loop.Next = loop
	_, err = pk.MustCompile[chain]().AppendDelta(nil, loop, loop)
	require.ErrorIs(t, err, pk.ErrLimit)
	require.ErrorIs(t, pk.MustCompile[chain]().UnmarshalDelta([]byte{0}, loop, new(chain)), pk.ErrLimit)
}

func TestDeltaChecksRangesAsMarshalDoes(t *testing.T) {
	codec, bad := pk.MustCompile[MoveChar](), MoveChar{Heading: 200}
	_, err := codec.AppendDelta(nil, &bad, &bad)
	bindtest.RequireError(t, err, pk.ErrRange, "MoveChar.Heading")
	requireDelta(t, bad, MoveChar{}, append(bitsOf("11 000000"), 0, 0, 0, 0, 0))
}

func TestDeltaInPlaceKeepsSkippedFields(t *testing.T) {
	type Sprite struct {
		ID      uint8  `pk:"key"`
		Texture string `pk:"-"`
		Ballast [8]byte
	}
	codec, state := pk.MustCompile[[]Sprite](), []Sprite{{ID: 1, Texture: "one"}, {ID: 2, Texture: "two"}}
	delta, err := codec.AppendDelta(nil, &state, &[]Sprite{{ID: 2}, {ID: 3}})
	require.NoError(t, err)
	require.NoError(t, codec.UnmarshalDelta(delta, &state, &state))
	require.Equal(t, []Sprite{{ID: 2, Texture: "two"}, {ID: 3}}, state)
}

type (
	body struct {
		ID       uint16        `pk:"key"`
		Position pk.Vector3    `pk:"min=-100,max=100,step=0.01,clamp"`
		Velocity pk.Vector3    `pk:"float16,omitzero"`
		Rotation pk.Quaternion `pk:"quat32"`
		Wear     shapes.Rough
	}
	world struct {
		Tick   uint32
		Bodies []body
	}
)

func (w world) next(r *rand.Rand) world {
	w = world{w.Tick + 1, slices.Clone(w.Bodies)}
	if i := r.IntN(len(w.Bodies) + 1); len(w.Bodies) < 8 {
		w.Bodies = slices.Insert(w.Bodies, i, body{ID: uint16(w.Tick)})
	} else if i < len(w.Bodies) && r.IntN(10) == 0 {
		w.Bodies = slices.Delete(w.Bodies, i, i+1)
	}
	for i := range w.Bodies {
		if b := &w.Bodies[i]; r.IntN(2) == 0 {
			b.Position.X += r.Float32()/100 - 0.005 // mostly less than a step
			b.Velocity.Y = []float32{0, 1e-9, r.Float32()}[r.IntN(3)]
			b.Rotation = pk.Quaternion{X: 0.5 + r.Float32()/500, Y: 0.5, Z: 0.5, W: 0.5 + r.Float32()/500}
			b.Wear = shapes.NewRough(uint8(r.IntN(5)))
		}
	}
	return w
}

func TestTenThousandChainedDeltas(t *testing.T) {
	codec, r := pk.MustCompile[world](), rand.New(rand.NewPCG(1, 2))
	var sent, held world
	for range 10_000 {
		next := sent.next(r)
		delta, err := codec.AppendDelta(nil, &sent, &next)
		require.NoError(t, err)
		require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
		want, _ := viaWhole(t, codec, &next)
		requireIdentical(t, reflect.ValueOf(want), reflect.ValueOf(&held))
		sent = next
	}
}

func TestEncodingADeltaDoesNotAllocate(t *testing.T) {
	codec, r := pk.MustCompile[world](), rand.New(rand.NewPCG(1, 2))
	base := world{}.next(r).next(r).next(r)
	v, buffer := base.next(r), []byte(nil)
	testutil.RequireAllocs(t, 0, func() { buffer, _ = codec.AppendDelta(buffer[:0], &base, &v) })
	require.Greater(t, len(buffer), 1)
}

func TestADeltaLeavesAHeldLockAlone(t *testing.T) {
	type room struct {
		mu    sync.Mutex
		Names []string
	}
	codec, held := pk.MustCompile[room](), new(room)
	delta, err := codec.AppendDelta(nil, held, &room{Names: []string{"Ada"}})
	require.NoError(t, err)
	var waiters sync.WaitGroup
	for range 200 { // a store to mu is a data race, or loses the waiter
		held.mu.Lock()
		waiters.Add(1)
		go func() {
			defer waiters.Done()
			held.mu.Lock()
			held.Names = nil
			held.mu.Unlock()
		}()
		require.NoError(t, codec.UnmarshalDelta(delta, held, held))
		held.mu.Unlock()
		waiters.Wait()
	}
}

func TestSkippedFieldsFareTheSameInAPatchAndAWholeValue(t *testing.T) {
	type part struct {
		N    uint16
		Note string `pk:"-"`
	}
	type state struct {
		Behind *part
		List   []part
	}
	codec, forms := pk.MustCompile[state](), map[byte]bool{}
	for _, sent := range []state{{&part{N: 1}, []part{{}}}, {&part{N: 30000}, []part{{N: 30000}, {}}}} {
		held := state{&part{Note: "a"}, []part{{Note: "b"}}}
		delta, err := codec.AppendDelta(nil, &held, &sent)
		require.NoError(t, err)
		require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
		require.Equal(t, state{&part{sent.Behind.N, "a"}, []part{{sent.List[0].N, "b"}}}, state{held.Behind, held.List[:1]})
		forms[delta[0]&3] = true
	}
	require.Len(t, forms, 2, "one is a patch, and one is whole")
}

func TestKeysInUnionCasesGuideADelta(t *testing.T) {
	type keyed struct {
		ID, X uint32 `pk:"uvarint"`
	}
	type monster struct {
		ID uint16 `pk:"key"`
		At keyed
	}
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[monster](1)))
	codec, base := pk.MustCompile[[]any](pk.WithRegistry(r)), []any{}
	for i := range 200 {
		base = append(base, monster{uint16(i), keyed{X: uint32(i * i)}})
	}
	for most, next := range map[int][]any{6: base[1:], 2000: append([]any{base[7]}, base...)} {
		delta, err := codec.AppendDelta(nil, &base, &next)
		require.NoError(t, err)
		require.LessOrEqual(t, len(delta), most)
		var got []any
		require.NoError(t, codec.UnmarshalDelta(delta, &base, &got))
		require.Equal(t, next, got)
	}
}

func TestACloneSharesNothing(t *testing.T) {
	type tree map[string][]*int
	b, n := bindtest.Of[tree](t), 5
	var clone tree
	require.NoError(t, b.Clone(&clone, &tree{"a": {&n, nil}}))
	require.Equal(t, tree{"a": {&n, nil}}, clone)
	require.NotSame(t, &n, clone["a"][0])
}
