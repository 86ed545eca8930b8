package pk_test

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

// Each test here is a fault that some serializer has shipped. Those that come
// down to a few bytes are in TestGoldenBytes, in package engine.

func TestEmbeddedPointerIsAllocated(t *testing.T) {
	type Base struct{ ID uint8 }
	require.Equal(t, uint8(4), bindtest.RoundTrip(t, struct{ *Base }{&Base{4}}).ID)
}

func TestPromotedMarshalerDoesNotHideFields(t *testing.T) {
	type NullTime struct {
		time.Time
		Valid bool
	}
	v := NullTime{time.Unix(9, 0).UTC(), true}
	require.Equal(t, v, bindtest.RoundTrip(t, v))
}

type (
	ping struct{ Pongs []pong }
	pong struct{ Ping *ping }
)

func TestRecursiveTypes(t *testing.T) {
	type list []list
	require.Equal(t, chainOf(3), bindtest.RoundTrip(t, chainOf(3)))
	v := ping{[]pong{{}, {&ping{[]pong{{}}}}}}
	require.Equal(t, v, bindtest.RoundTrip(t, v))
	require.Equal(t, list{nil, {nil}}, bindtest.RoundTrip(t, list{nil, {nil}}))
}

func TestPointerToZeroStaysPresent(t *testing.T) {
	v := struct {
		N *int
		B *bool
	}{new(int), new(bool)}
	require.Equal(t, v, bindtest.RoundTrip(t, v))
}

func TestDefaultOverwritesAUsedValue(t *testing.T) {
	got := Tile{9, 9, 9, true, false}
	require.NoError(t, pk.Unmarshal([]byte{0}, &got))
	require.Equal(t, Tile{Light: -1, CanSeePast: true}, got)
}

func TestSpareCapacityIsNotTrusted(t *testing.T) {
	type E struct {
		N    uint8
		Note string `pk:"-"`
	}
	values := []E{{1, "stale"}}[:0]
	require.NoError(t, pk.Unmarshal(testutil.Hex("01 05"), &values))
	require.Equal(t, []E{{N: 5}}, values)

	// Deleting by hand leaves the last pointer in the array twice.
	pointers := []*E{{N: 1}, {N: 2}}
	pointers = append(pointers[:0], pointers[1:]...)
	require.NoError(t, pk.Unmarshal(testutil.Hex("02 03 07 08"), &pointers))
	require.Equal(t, []*E{{N: 7}, {N: 8}}, pointers)
}

func TestNothingPointsIntoTheInput(t *testing.T) {
	type V struct {
		S, T string
		B    []byte
		M    map[string]string
	}
	want := V{"text", "more", []byte("bytes"), map[string]string{"key": "value"}}
	data := bindtest.Marshal(t, want)
	var got V
	require.NoError(t, pk.Unmarshal(data, &got))
	clear(data)
	require.Equal(t, want, got)
}

func TestTimesKeepTheirInstant(t *testing.T) {
	require.Equal(t, time.Time{}, bindtest.RoundTrip(t, time.Time{}))
	for _, v := range []time.Time{
		time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC),
		time.Date(1969, 1, 1, 0, 0, 0, 1, time.FixedZone("far", 14*3600)),
		time.Now(),
	} {
		got := bindtest.RoundTrip(t, v)
		require.True(t, got.Equal(v), "%v became %v", v, got)
		require.Same(t, time.UTC, got.Location())
	}
}

func TestNegativeZeroIsNotTheDefault(t *testing.T) {
	type V struct {
		F float64 `pk:"default=0"`
		G float32 `pk:"float16,default=-0"`
	}
	got := bindtest.RoundTrip(t, V{F: math.Copysign(0, -1)})
	require.True(t, math.Signbit(got.F))
	require.False(t, math.Signbit(float64(got.G)))
}

func TestMapsEncodeTheSameEveryTime(t *testing.T) {
	m := map[string]int{}
	for i := range 20 {
		m[fmt.Sprint(i)] = i
	}
	want := bindtest.Marshal(t, m)
	for range 100 {
		require.Equal(t, want, bindtest.Marshal(t, m))
	}
}

func TestHugeCountsAllocateNothing(t *testing.T) {
	claim := testutil.Hex("80 80 80 80 08 00") // 2^31
	require.ErrorIs(t, pk.Unmarshal(claim, new([]struct{})), pk.ErrType)
	for _, into := range []any{new([]bool), new([]Tile), new(string), new([]byte), new(map[int]int)} {
		require.ErrorIs(t, pk.Unmarshal(claim, into), pk.ErrTruncated)
		require.Less(t, testutil.Allocated(func() { _ = pk.Unmarshal(claim, into) }), uint64(16<<10))
	}
}

func TestIntIsCheckedOn32Bits(t *testing.T) {
	var n int
	err := pk.Unmarshal(testutil.Hex("80 80 80 80 80 40"), &n) // 2^40
	if bits.UintSize == 32 {
		require.ErrorIs(t, err, pk.ErrInvalid)
		return
	}
	require.NoError(t, err)
	require.Equal(t, int64(1)<<40, int64(n))
}

func TestGoroutinesMeetANewTypeTogether(t *testing.T) {
	r, start := pk.NewRegistry(), make(chan struct{})
	results := make([][]byte, 64)
	var wg sync.WaitGroup
	for i := range results {
		wg.Add(1)
		go func() {
			defer wg.Done()
			<-start
			if i%16 == 0 {
				r.SetLimits(pk.Limits{Depth: 10 + i})
			}
			results[i], _ = r.Marshal(ping{[]pong{{&ping{}}}})
		}()
	}
	close(start)
	wg.Wait()
	for _, got := range results {
		require.Equal(t, testutil.Hex("01 01 00"), got)
	}
}

func TestPointerShapedValues(t *testing.T) {
	type B struct{ Name **string }
	type A struct{ B *B }
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	for i := range 200 {
		v := A{&B{bindtest.Ptr(bindtest.Ptr(strings.Repeat("x", i)))}}
		require.Equal(t, bindtest.Marshal(t, &v), bindtest.Marshal(t, v))
		require.Equal(t, v, bindtest.RoundTrip(t, v))
	}
}

func TestNamedTypes(t *testing.T) {
	type Team uint8
	v := struct {
		One  Team
		Many []Team
		Foes map[Team]Team
	}{1, []Team{2, 3}, map[Team]Team{4: 5}}
	require.Equal(t, testutil.Hex("01 02 02 03 01 04 05"), bindtest.Marshal(t, v))
	require.Equal(t, v, bindtest.RoundTrip(t, v))
}

func TestLengthAtTheEdgeOfItsPrefix(t *testing.T) {
	type V struct {
		S string `pk:"len=uint8"`
	}
	for _, n := range []int{127, 128, 254, 255} {
		v := V{strings.Repeat("x", n)}
		require.Equal(t, byte(n), bindtest.Marshal(t, v)[0])
		require.Equal(t, v, bindtest.RoundTrip(t, v))
	}
	_, err := pk.Marshal(V{strings.Repeat("x", 256)})
	bindtest.RequireError(t, err, pk.ErrRange, "V.S")
}

func TestWideHeader(t *testing.T) {
	var fields []reflect.StructField
	for i := range 35 {
		fields = append(fields,
			reflect.StructField{Name: fmt.Sprint("B", i), Type: reflect.TypeFor[bool]()},
			reflect.StructField{Name: fmt.Sprint("N", i), Type: reflect.TypeFor[uint8](), Tag: `pk:"default=0"`})
	}
	v := reflect.New(reflect.StructOf(fields)).Elem()
	v.Field(0).SetBool(true)
	v.Field(64).SetBool(true)
	v.Field(69).SetUint(7)
	data := bindtest.Marshal(t, v.Interface())
	require.Equal(t, testutil.Hex("01 00 00 00 00 00 00 00 21 07"), data)
	got := bindtest.Fresh(v.Interface())
	require.NoError(t, pk.Unmarshal(data, got))
	require.Equal(t, v.Interface(), bindtest.Deref(got))
}

func TestARotationAndItsNegationAreTheSame(t *testing.T) {
	q := pk.Quaternion{X: 0.1, Y: -0.7, Z: 0.3, W: 0.64}
	require.Equal(t, bindtest.Marshal(t, bindtest.Tagged("quat32", q)), bindtest.Marshal(t, bindtest.Tagged("quat32", pk.Quaternion{X: -q.X, Y: -q.Y, Z: -q.Z, W: -q.W})))
}
