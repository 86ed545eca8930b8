package plan_test

import (
	"encoding/binary"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/testutil"
)

// onBothPaths runs check on the general path and on the usual one, which both ask a plan.
func onBothPaths(t *testing.T, like any, check func(b *bind.Binding)) {
	t.Helper()
	check(bindtest.For(t, like, conformance.General()))
	check(bindtest.For(t, like))
}

func TestTheLimitsOfACount(t *testing.T) {
	type signed struct {
		W, H  int8
		Cells []bool `pk:"count=W*H"`
	}
	onBothPaths(t, signed{}, func(b *bind.Binding) {
		require.NoError(t, b.Unmarshal([]byte{0, 127}, new(signed)))
		for _, negative := range [][]byte{{0xff, 0}, {0, 0xff}, {0xff, 0xff, 0}} {
			require.ErrorIs(t, b.Unmarshal(negative, new(signed)), pk.ErrInvalid, negative)
		}
	})

	type wide struct {
		W, H, D uint64
		Cells   []bool `pk:"count=W*H*D"`
	}
	onBothPaths(t, wide{}, func(b *bind.Binding) {
		for factors, want := range map[[3]uint64]error{
			{1 << 32, 1<<32 - 1, 1}: pk.ErrTruncated,
			{1 << 32, 1 << 32, 1}:   pk.ErrInvalid, // the product must not wrap to zero
			{1 << 32, 1 << 32, 0}:   nil,
		} {
			require.ErrorIs(t, b.Unmarshal(bindtest.Marshal(t, factors), new(wide)), want, factors)
		}
	})
}

func TestTheLastNanosecond(t *testing.T) {
	onBothPaths(t, time.Time{}, func(b *bind.Binding) {
		for _, seconds := range []int64{0, 1 << 60} {
			message := func(nanos uint32) []byte {
				return binary.LittleEndian.AppendUint32(binary.AppendVarint([]byte{1}, seconds), nanos)
			}
			var got time.Time
			require.NoError(t, b.Unmarshal(message(999_999_999), &got))
			require.Equal(t, time.Unix(seconds, 999_999_999).UTC(), got)
			require.ErrorIs(t, b.Unmarshal(message(1_000_000_000), &got), pk.ErrInvalid)
		}
	})
}

func TestAMapIsChargedWhatItAllocates(t *testing.T) {
	testutil.SkipIfInstrumented(t)
	for _, like := range []any{map[uint16]bool{}, map[uint16][128]byte{}, map[uint16][160]byte{}} {
		for _, count := range []int{1, 8, 9, 57, 449, 897} { // one more than each size of table holds
			typ := reflect.TypeOf(like)
			m := reflect.MakeMap(typ)
			for key := range count {
				m.SetMapIndex(reflect.ValueOf(uint16(key)), reflect.Zero(typ.Elem()))
			}
			message := bindtest.Marshal(t, m.Interface())
			require.NoError(t, pk.Unmarshal(message, bindtest.Fresh(like))) // which fills the pools
			allocated := uint64(math.MaxUint64)
			for range 3 { // a collection may empty the pools once
				target := bindtest.Fresh(like)
				allocated = min(allocated, testutil.Allocated(func() { _ = pk.Unmarshal(message, target) }))
			}
			// The allocator rounds sizes up, by as much as a quarter.
			limited := bindtest.For(t, like, pk.WithLimits(pk.Limits{Memory: int(allocated * 3 / 4), MemoryPerByte: -1}))
			require.ErrorIs(t, limited.Unmarshal(message, bindtest.Fresh(like)), pk.ErrLimit, "%d entries of %T", count, like)
		}
	}
}

func TestKeysSortOnBothSidesOfEachShortcut(t *testing.T) {
	// Up to 24 keys are sorted in one way, and more in another. A key's first 8 bytes
	// are loaded in three ways, by its length.
	var keys []string
	for length := range 11 {
		for _, last := range []string{"\x00", "a", "\xff"} {
			keys = append(keys, strings.Repeat("a", length)+last)
		}
	}
	for _, count := range []int{2, 24, 25, len(keys)} {
		m, want := map[string]uint8{}, []byte{byte(count)}
		for _, key := range slices.Sorted(slices.Values(keys[:count])) {
			m[key] = 7
			want = append(append(append(want, byte(len(key))), key...), 7)
		}
		require.Equal(t, want, bindtest.Marshal(t, m))
	}
}

func TestEachKindIsZeroOnlyIfAllOfItIs(t *testing.T) {
	type inner struct {
		N       uint8
		Skipped uint8 `pk:"-"`
	}
	negativeZero := float32(math.Copysign(0, -1))
	for _, pair := range [][2]any{
		{uint64(0), uint64(1) << 63},
		{float32(0), negativeZero},
		{"", "\x00"},
		{[]uint8{}, []uint8{0}},
		{map[uint8]uint8{}, map[uint8]uint8{0: 0}},
		{[3]uint8{}, [3]uint8{2: 1}},
		{inner{Skipped: 1}, inner{N: 1}},
		{time.Time{}, time.Time{}.Add(1)},
		{netip.Addr{}, netip.IPv4Unspecified()},
	} {
		for wantBit, v := range pair {
			field := reflect.StructField{Name: "V", Type: reflect.TypeOf(v), Tag: `pk:"omitzero"`}
			holder := reflect.New(reflect.StructOf([]reflect.StructField{field}))
			holder.Elem().Field(0).Set(reflect.ValueOf(v))
			onBothPaths(t, holder.Elem().Interface(), func(b *bind.Binding) {
				message, err := b.Append(nil, holder.Interface())
				require.NoError(t, err)
				require.EqualValues(t, wantBit, message[0]&1, "%#v", v)
			})
		}
	}
}
