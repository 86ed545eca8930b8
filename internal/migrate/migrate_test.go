package migrate_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/savefile"
)

type purse struct {
	Small uint8  `pk:"until=2"`
	Gold  uint32 `pk:"since=2"`
}

var widening = pk.Migration[purse]{
	Up:   func(p *purse) error { p.Gold = uint32(p.Small); return nil },
	Down: func(p purse) (purse, error) { p.Small = uint8(min(p.Gold, 255)); return p, nil },
}

func registryWith[T any](t *testing.T, version int, m pk.Migration[T]) *pk.Registry {
	t.Helper()
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterMigrationIn(registry, version, m))
	return registry
}

func codecAt[T any](registry *pk.Registry, version int) *pk.Codec[T] {
	return pk.MustCompile[T](pk.WithRegistry(registry), pk.Version(version))
}

// requireBothWays checks that sent is written as message in version 1 and is not changed by
// that, and that message is read as received.
func requireBothWays[T any](t *testing.T, registry *pk.Registry, sent func() T, message []byte, received T) {
	t.Helper()
	codec, v := codecAt[T](registry, 1), sent()
	written, err := codec.Append(nil, &v)
	require.NoError(t, err)
	require.Equal(t, message, written)
	require.Equal(t, sent(), v, "encoding changed the game's value")
	var got T
	for range 2 { // into a fresh value, and then into a used one
		require.NoError(t, codec.Unmarshal(message, &got))
		require.Equal(t, received, got)
	}
}

type walletTranslator struct{}

type wallet struct{ inside purse }

func (walletTranslator) ToBytes(w *pk.Writer, v wallet) error { pk.Write(w, v.inside); return nil }

func (walletTranslator) FromBytes(r *pk.Reader) (wallet, error) {
	return wallet{pk.Read[purse](r)}, nil
}

func TestAMigrationAppliesAtAnyDepth(t *testing.T) {
	type folded struct{ Inner purse }
	type everywhere struct {
		folded
		Pointer  *purse
		Array    [1]purse
		Slice    []purse
		Map      map[uint8]purse
		Value    any
		Indirect any
		Wallet   wallet
		Off      uint8
		NotSent  purse `pk:"if=Off"`
	}
	build := func(of func(uint8) purse) everywhere {
		pointer, indirect := of(2), of(7)
		return everywhere{folded{of(1)}, &pointer, [1]purse{of(3)}, []purse{of(4)}, map[uint8]purse{9: of(5)}, of(6), &indirect, wallet{of(8)}, 0, purse{}}
	}
	registry := registryWith(t, 2, widening)
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[purse](1), pk.Case[*purse](2)))
	require.NoError(t, pk.RegisterIn[wallet](registry, walletTranslator{}))
	requireBothWays(t, registry,
		func() everywhere { return build(func(n uint8) purse { return purse{Gold: uint32(n)} }) },
		[]byte{1, 1, 2, 3, 1, 4, 1, 9, 5, 1, 6, 2, 7, 8, 0},
		build(func(n uint8) purse { return purse{n, uint32(n)} }))
}

type level uint8

var doubling = pk.Migration[level]{
	Up:   func(l *level) error { *l *= 2; return nil },
	Down: func(l level) (level, error) { return l / 2, nil },
}

func TestAMigrationAppliesToAnyType(t *testing.T) {
	type levels struct {
		One   level
		Bytes []level
		Keys  map[level]uint8
		Pair  [2]level `pk:"default=0|1"` // each element is wrapped in a struct of its own
		Extra uint8    `pk:"if=One==1"`
	}
	v := func() levels { return levels{2, []level{4}, map[level]uint8{6: 6}, [2]level{8, 10}, 7} }
	requireBothWays(t, registryWith(t, 2, doubling), v, []byte{1, 1, 2, 1, 3, 6, 0b11, 4, 5, 7}, v())

	_, err := codecAt[levels](registryWith(t, 2, doubling), 1).Append(nil, &levels{Keys: map[level]uint8{2: 0, 3: 0}})
	require.ErrorIs(t, err, pk.ErrRange, "two keys become one")

	registry := registryWith(t, 2, pk.Migration[*level]{Down: func(l *level) (*level, error) { *l++; return l, nil }})
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[*level](1)))
	one := level(1)
	requireBothWays(t, registry, func() any { return new(level) }, []byte{1, 1}, any(&one))
}

func TestMigrationsRunInTheOrderOfTheirVersions(t *testing.T) {
	type outer struct{ Inner level }
	var calls []string
	registry := pk.NewRegistry()
	for _, version := range []int{4, 2, 3} {
		note := func(what string) { calls = append(calls, fmt.Sprint(what, version)) }
		require.NoError(t, errors.Join(
			pk.RegisterMigrationIn(registry, version, pk.Migration[outer]{
				Up:   func(*outer) error { note("outer up "); return nil },
				Down: func(v outer) (outer, error) { note("outer down "); return v, nil },
			}),
			pk.RegisterMigrationIn(registry, version, pk.Migration[level]{
				Up:   func(*level) error { note("inner up "); return nil },
				Down: func(v level) (level, error) { note("inner down "); return v, nil },
			})))
	}
	for version, want := range map[int][]string{
		2: {"outer down 4", "inner down 4", "outer down 3", "inner down 3", "inner up 3", "outer up 3", "inner up 4", "outer up 4"},
		3: {"outer down 4", "inner down 4", "inner up 4", "outer up 4"},
		4: nil,
	} {
		calls = nil
		message, err := codecAt[outer](registry, version).Append(nil, new(outer))
		require.NoError(t, err)
		require.NoError(t, codecAt[outer](registry, version).Unmarshal(message, new(outer)))
		require.Equal(t, want, calls, version)
	}
}

func TestDownMayChangeWhatItIsGiven(t *testing.T) {
	type bag struct {
		Items   []uint8
		Retired *[]uint8 `pk:"until=2"`
		Counts  map[uint8][]uint8
		Best    any
		Wealth  *big.Int `pk:"text"`
		owner   string
	}
	registry := registryWith(t, 2, pk.Migration[bag]{Down: func(b bag) (bag, error) {
		b.Items = slices.DeleteFunc(b.Items, func(item uint8) bool { return item > 5 })
		(*b.Retired)[0] = uint8(len(b.owner))
		b.Counts[1][0]++
		delete(b.Counts, 2)
		*b.Best.(*level) = 3
		b.Wealth.Rsh(b.Wealth, 1)
		return b, nil
	}})
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[*level](1)))
	three := level(3)
	requireBothWays(t, registry,
		func() bag {
			return bag{[]uint8{9, 1}, &[]uint8{0}, map[uint8][]uint8{1: {1}, 2: nil}, new(level), big.NewInt(8), "bo"}
		},
		[]byte{0b11, 1, 1, 1, 2, 1, 1, 1, 2, 1, 3, 1, '4'},
		bag{[]uint8{1}, &[]uint8{2}, map[uint8][]uint8{1: {2}}, &three, big.NewInt(4), ""})
}

func TestDownLeavesTheLockOfAHolderAlone(t *testing.T) {
	type room struct {
		mu    sync.Mutex
		Purse purse
	}
	codec, held := codecAt[room](registryWith(t, 2, widening), 1), new(room)
	var waiter sync.WaitGroup
	for range 100 { // to load mu is a data race
		held.mu.Lock()
		waiter.Add(1)
		go func() {
			defer waiter.Done()
			held.mu.Lock()
			held.Purse.Gold++
			held.mu.Unlock()
		}()
		message, err := codec.Append(nil, held)
		require.NoError(t, err)
		require.Equal(t, []byte{uint8(held.Purse.Gold)}, message)
		held.mu.Unlock()
		waiter.Wait()
	}
}

func TestEveryEntryPointMigrates(t *testing.T) {
	registry := registryWith(t, 2, widening)
	old := []pk.Option{pk.WithRegistry(registry), pk.Version(1)}
	sent, want := purse{Gold: 1000}, purse{255, 255}

	var stream bytes.Buffer
	var got purse
	require.NoError(t, pk.NewEncoder(&stream, old...).Encode(sent))
	require.NoError(t, pk.NewDecoder(iotest.OneByteReader(&stream), old...).Decode(&got))
	require.Equal(t, want, got)

	got = purse{}
	rest, err := pk.MustCompile[purse](old...).Consume([]byte{255, 1}, &got)
	require.NoError(t, err)
	require.Equal(t, []any{want, []byte{1}}, []any{got, rest})

	word := pk.MustCompileWord[purse, uint32](old...)
	packed, err := word.Pack(sent)
	require.NoError(t, err)
	got, err = word.Unpack(packed)
	require.NoError(t, err)
	require.Equal(t, want, got)

	w := pk.NewWriter(nil, old...)
	pk.Write(w, sent)
	require.Equal(t, want, pk.Read[purse](pk.NewReader(w.Bytes(), old...)))

	got = purse{}
	oldPeer, newPeer := pkrpc.NewCodec(pkrpc.With(old...)), pkrpc.NewCodec(pkrpc.With(pk.WithRegistry(registry)))
	body, err := oldPeer.Marshal(&sent)
	require.NoError(t, err)
	require.NoError(t, newPeer.Unmarshal(body, &got))
	require.Equal(t, want, got)
}

func TestASaveRecordsAMigrationThatHasNoTag(t *testing.T) {
	before, after := pk.WithRegistry(pk.NewRegistry()), pk.WithRegistry(registryWith(t, 2, pk.Migration[level]{Up: doubling.Up}))
	for want, writer := range map[level]pk.Option{20: before, 10: after} {
		var file bytes.Buffer
		saved := level(10)
		require.NoError(t, savefile.Write(&file, &saved, writer))
		var got level
		_, err := savefile.Read(&file, &got, after)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestAMigrationCostsTheNewestVersionNothing(t *testing.T) {
	registry := registryWith(t, 2, widening)
	for version := 1; version <= 2; version++ {
		require.Equal(t, codecAt[[]purse](pk.NewRegistry(), version).Fingerprint(), codecAt[[]purse](registry, version).Fingerprint())
	}
	codec, v, buffer := codecAt[purse](registry, 2), &purse{Gold: 7}, make([]byte, 0, 64)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		message, _ := codec.Append(buffer, v)
		_ = codec.Unmarshal(message, v)
	}))
	require.Equal(t, purse{Gold: 7}, *v)
}

func TestAFailureHasItsPath(t *testing.T) {
	type team struct{ Members map[string][]level }
	errSeven := errors.New("seven")
	refuse := func(l level) error {
		if l == 8 {
			panic("eight")
		}
		if l == 7 {
			return errSeven
		}
		return nil
	}
	codec := codecAt[team](registryWith(t, 2, pk.Migration[level]{
		Up:   func(l *level) error { return refuse(*l) },
		Down: func(l level) (level, error) { return l, refuse(l) },
	}), 1)
	for bad, causes := range map[level][2]error{7: {errSeven, errSeven}, 8: {pk.ErrRange, pk.ErrInvalid}} {
		out, downErr := codec.Append([]byte{1}, &team{map[string][]level{"a": {1, bad}}})
		require.Equal(t, []byte{1}, out)
		upErr := codec.Unmarshal([]byte{1, 1, 'a', 2, 1, byte(bad)}, new(team))
		for i, err := range []error{downErr, upErr} {
			var failure *pk.Error
			require.ErrorAs(t, err, &failure)
			require.ErrorIs(t, err, causes[i])
			require.Equal(t, `team.Members["a"][1]`, failure.Path)
		}
	}
}

func TestMigratingKeepsToTheDepthLimit(t *testing.T) {
	type link struct {
		Next  *link
		Level level
	}
	for name, registry := range map[string]*pk.Registry{
		"of a part":    registryWith(t, 2, doubling),
		"of the whole": registryWith(t, 2, pk.Migration[link]{Down: func(l link) (link, error) { return l, nil }}),
	} {
		registry.SetLimits(pk.Limits{Depth: 2})
		codec := codecAt[link](registry, 1)
		_, err := codec.Append(nil, &link{Next: &link{Next: new(link)}})
		require.NoError(t, err, name)
		cycle := new(link)
		cycle.Next = cycle
		_, err = codec.Append(nil, cycle)
		require.ErrorIs(t, err, pk.ErrLimit, name)
	}
}

func TestRegisteringRefusesMistakes(t *testing.T) {
	registry := registryWith(t, 1, widening)
	for _, version := range []int{0, 1, 1<<31 - 1} {
		require.ErrorIs(t, pk.RegisterMigrationIn(registry, version, widening), pk.ErrType)
	}
}

func TestAnotherTypesMigrationChangesNothing(t *testing.T) {
	type unrelated struct {
		Level uint8
		Trial fmt.Stringer `pk:"since=2,until=3"` // version 2 has no encoding
	}
	registry := registryWith(t, 3, widening)
	requireBothWays(t, registry, func() unrelated { return unrelated{Level: 7} }, []byte{7}, unrelated{Level: 7})
}

type blob []byte

func (b blob) MarshalBinary() ([]byte, error) { return b, nil }

func (b *blob) UnmarshalBinary(data []byte) error {
	*b = data
	return nil
}

func TestDownGetsACopyOfAnEmbeddedMarshaler(t *testing.T) {
	type note struct {
		blob `pk:"binary"`
	}
	registry := registryWith(t, 2, pk.Migration[note]{Down: func(n note) (note, error) {
		n.blob[0]++
		return n, nil
	}})
	requireBothWays(t, registry, func() note { return note{blob{1}} }, []byte{1, 2}, note{blob{2}})
}
