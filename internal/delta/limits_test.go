package delta_test

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/wire"
)

// deltaOf returns what turns base into v, and checks that it is a patch.
func deltaOf[T any](t *testing.T, base, v T, opts ...pk.Option) []byte {
	t.Helper()
	delta, err := pk.MustCompile[heavy[T]](opts...).AppendDelta(nil, &heavy[T]{V: base}, &heavy[T]{V: v})
	require.NoError(t, err)
	require.NotEqual(t, byte(0b11), delta[0]&0b11, "the delta is the whole value")
	return delta
}

// apply applies a delta from deltaOf with and without the shortcuts, which must agree.
func apply[T any](t *testing.T, delta []byte, base T, opts ...pk.Option) (T, error) {
	t.Helper()
	var results [2]heavy[T]
	var errs [2]error
	for i, codec := range bothCodecs[heavy[T]](opts...) {
		errs[i] = codec.UnmarshalDelta(delta, &heavy[T]{V: base}, &results[i])
	}
	require.Equal(t, errs[0], errs[1])
	require.Equal(t, results[0], results[1])
	return results[0].V, errs[0]
}

// requireRefusal checks an error from a codec of heavy. The path starts below its field V.
func requireRefusal(t *testing.T, err, kind error, path, says string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	require.ErrorContains(t, err, "].V"+path+" at byte")
	require.ErrorContains(t, err, says)
}

// requireCharge checks that the patch from base to v needs just so many bytes of memory.
func requireCharge[T any](t *testing.T, base, v T, memory int, path string) {
	t.Helper()
	delta := deltaOf(t, base, v)
	got, err := apply(t, delta, base, withMemory(memory))
	require.NoError(t, err)
	require.Equal(t, v, got)
	if memory > 0 {
		_, err = apply(t, delta, base, withMemory(memory-1))
		requireRefusal(t, err, pk.ErrLimit, path, "raise Limits.Memory")
	}
}

func withMemory(bytes int) pk.Option {
	return pk.WithLimits(pk.Limits{Memory: cmp.Or(bytes, -1), MemoryPerByte: -1})
}

func TestAPatchIsChargedForWhatItAdds(t *testing.T) {
	const long = "a text that the base has already"
	requireCharge(t, long, "A"+long[1:], 0, "")
	requireCharge(t, long, long+"!!!", 3, "")
	requireCharge(t, []byte(long), []byte(long+"!"), 1, "")
	requireCharge(t, []uint32{1, 2, 3}, []uint32{1, 2}, 0, "")
	requireCharge(t, []uint32{1, 2, 3}, []uint32{1, 2, 3, 4, 5}, 2*4, "")
	requireCharge(t, [][2]*uint64{{bindtest.Ptr[uint64](1)}}, [][2]*uint64{{bindtest.Ptr[uint64](1), new(uint64)}}, 8, "[0][1]")

	// A new entry costs what a message with that entry alone does.
	entry, cost := bindtest.Marshal(t, map[uint8]uint32{3: 3}), 1
	for pk.MustCompile[map[uint8]uint32](withMemory(cost)).Unmarshal(entry, new(map[uint8]uint32)) != nil {
		cost++
	}
	requireCharge(t, map[uint8]uint32{1: 1, 2: 2}, map[uint8]uint32{1: 1, 2: 2, 3: 3}, cost, "")
	requireCharge(t, map[uint8]uint32{1: 1, 2: 2}, map[uint8]uint32{1: 9}, 0, "")
}

// count returns the bits of a count, as bitsOf takes them.
func count(n uint64) string {
	digits := []byte(strconv.FormatUint(n+1, 2)[1:])
	slices.Reverse(digits)
	return strings.Repeat("0", len(digits)) + "1" + string(digits)
}

// patchOfV starts a patch of the field V of heavy.
const patchOfV = "10 1"

func TestACountIsCheckedAgainstTheInputBeforeAllElse(t *testing.T) {
	// Memory for the smaller count is allowed, and for the larger it is not.
	for _, n := range []uint64{1000, 1 << 30} {
		says := fmt.Sprintf("a count of %d needs more input", n)
		_, err := apply(t, bitsOf(patchOfV+count(n)), "")
		requireRefusal(t, err, pk.ErrTruncated, "", says)
		_, err = apply(t, bitsOf(patchOfV+"1"+count(n)), []int8(nil))
		requireRefusal(t, err, pk.ErrTruncated, "", says)
		_, err = apply(t, bitsOf(patchOfV+"0 0"+count(n)), map[uint16]uint8(nil))
		requireRefusal(t, err, pk.ErrTruncated, "", says)
	}
	// The base has enough elements for this count, but an edit says that they are all new.
	_, err := apply(t, bitsOf(patchOfV+"1"+count(50)+count(0)+"10"+count(49)), make([]int8, 50))
	requireRefusal(t, err, pk.ErrTruncated, "", "a count of 50 needs more input")
}

func TestTheLongestCount(t *testing.T) {
	_, err := apply(t, bitsOf(patchOfV+count(1<<63-2)), [3]uint8{})
	requireRefusal(t, err, pk.ErrInvalid, "", "more than the 3 possible")
	_, err = apply(t, bitsOf(patchOfV+count(1<<63-1)), [3]uint8{})
	requireRefusal(t, err, pk.ErrInvalid, "", "a count is too long")
}

func TestTheEditsOfASliceStayWithinIt(t *testing.T) {
	const jump, insert = "11", "10"
	by := func(distance int64) string { return count(wire.Zigzag(uint64(distance)) - 1) }
	reshapedTo := func(length uint64) string { return patchOfV + "1" + count(length) }
	base := []bool{false, false, true}

	got, err := apply(t, bitsOf(reshapedTo(1)+count(0)+jump+by(2)+count(1)+"0"), base)
	require.NoError(t, err, "a jump to the last element")
	require.Equal(t, []bool{true}, got)

	for _, tc := range []struct{ bits, says string }{
		{reshapedTo(1) + count(0) + jump + by(3) + count(0) + insert + count(0) + "1", "has no such element"},
		{reshapedTo(1) + count(0) + jump + by(-1) + count(1), "has no such element"},
		{reshapedTo(1) + count(0) + jump + by(4), "more than the 6 possible"},
		{reshapedTo(4) + count(4) + "1", "has too few elements"},
		{reshapedTo(2) + count(3), "more than the 2 possible"},
		{reshapedTo(2) + count(1) + insert + count(1) + "11", "more than the 0 possible"},
		{reshapedTo(2) + count(1) + jump + by(-1) + count(1), "element 0 of the base is used twice"},
		{reshapedTo(2) + count(0) + jump + by(2) + count(1) + jump + by(-1) + count(1), "element 2 of the base is used twice"},
	} {
		_, err := apply(t, bitsOf(tc.bits+"0"), base)
		requireRefusal(t, err, pk.ErrInvalid, "", tc.says)
	}
}

func TestTheStretchesOfAStringStayWithinIt(t *testing.T) {
	for _, tc := range []struct{ bits, says string }{
		{count(3) + count(4), "more than the 3 possible"},
		{count(3) + count(1) + count(2), "more than the 1 possible"},
		{count(4) + count(4), "is too short"},
	} {
		_, err := apply(t, append(bitsOf(patchOfV+tc.bits), "xyz"...), "abc")
		requireRefusal(t, err, pk.ErrInvalid, "", tc.says)
	}
}

// wrongBase returns the error of the patch from base to v, when it meets other.
func wrongBase[T any](t *testing.T, base, v, other T) error {
	t.Helper()
	_, err := apply(t, deltaOf(t, base, v), other)
	return err
}

// A square is a Shape that is not registered.
type square struct{}

func (square) isShape() {}

func TestAPatchThatMeetsTheWrongBase(t *testing.T) {
	one, two := bindtest.Ptr[uint32](1), bindtest.Ptr[uint32](2)
	requireRefusal(t, wrongBase(t, one, two, nil), pk.ErrInvalid, "", "is nil")
	requireRefusal(t, wrongBase[Shape](t, Circle{1}, Circle{2}, nil), pk.ErrInvalid, "", "is nil")
	requireRefusal(t, wrongBase[Shape](t, Circle{1}, Circle{2}, square{}), pk.ErrRange, "", "is not a case")
	requireRefusal(t, wrongBase[Shape](t, Circle{1}, Circle{1}, square{}), pk.ErrRange, "", "is not a case")
	requireRefusal(t, wrongBase(t, MoveChar{}, MoveChar{Heading: 1}, MoveChar{Heading: 128}), pk.ErrInvalid, ".Heading", "is out of range")

	type table = map[uint8]uint64
	requireRefusal(t, wrongBase(t, table{1: 1, 2: 2}, table{2: 2}, table{2: 2}), pk.ErrInvalid, "[1]", "has no such key")
	requireRefusal(t, wrongBase(t, table{1: 1}, table{1: 2}, table{2: 2}), pk.ErrInvalid, "[1]", "has no such key")
	requireRefusal(t, wrongBase(t, table{1: 1}, table{1: 1, 2: 2}, table{1: 1, 2: 2}), pk.ErrInvalid, "[2]", "the key is repeated")
	_, err := apply(t, append(bitsOf(patchOfV+"1 1 0 0 1"), 1, 1, 0), table{1: 1})
	requireRefusal(t, err, pk.ErrInvalid, "[1]", "the key is repeated") // among those that are removed

	// An entry that is copied fails as one that is patched does.
	type figures = map[uint8]Shape
	base := figures{1: Circle{1}, 2: Circle{2}}
	err = wrongBase(t, base, figures{1: Circle{9}, 2: Circle{2}}, figures{1: Circle{1}, 2: square{}})
	requireRefusal(t, err, pk.ErrRange, "[]", "is not a case")
}

// forbidden returns the error of a patch that a sender with a looser type has written.
func forbidden[Strict, Loose any](t *testing.T, strictBase Strict, base, v Loose) error {
	t.Helper()
	_, err := apply(t, deltaOf(t, base, v), strictBase)
	return err
}

func TestAPatchCannotMakeWhatNoMessageHolds(t *testing.T) {
	type (
		text struct{ S string }
		list struct {
			N uint8
			L []uint16
		}
		cstring struct {
			S string `pk:"cstring"`
		}
		fixedBytes struct {
			S []byte `pk:"count=4"`
		}
		counted struct {
			N uint8
			L []uint16 `pk:"count=N"`
		}
		fixed struct {
			N uint8
			L []uint16 `pk:"count=3"`
		}
		ended struct {
			N uint8
			L []uint16 `pk:"end=0"`
		}
	)
	requireRefusal(t, forbidden(t, cstring{"abcd"}, text{"abcd"}, text{"\x00bcd"}), pk.ErrInvalid, ".S", "would end it")
	requireRefusal(t, forbidden(t, fixedBytes{[]byte("abcd")}, text{"abcd"}, text{"abc"}), pk.ErrInvalid, ".S", "not of its count")

	three := []uint16{1, 2, 3}
	const unsendable = "could not have been sent"
	requireRefusal(t, forbidden(t, counted{3, three}, list{3, three}, list{2, three}), pk.ErrInvalid, ".L", unsendable)
	requireRefusal(t, forbidden(t, counted{3, three}, list{3, three}, list{3, three[:2]}), pk.ErrInvalid, ".L", unsendable)
	requireRefusal(t, forbidden(t, fixed{3, three}, list{3, three}, list{3, three[:2]}), pk.ErrInvalid, ".L", unsendable)
	requireRefusal(t, forbidden(t, ended{3, three}, list{3, three}, list{3, []uint16{1, 0, 3}}), pk.ErrInvalid, ".L[1]", unsendable)

	// A struct that was left out is zero, whatever its ranges are. A patch of one field would keep the other so.
	type ranged struct {
		A, B uint8 `pk:"uint8,min=1,max=9,check"`
	}
	type optional struct {
		R struct {
			A uint8
			R ranged
		} `pk:"omitzero"`
	}
	var base, next optional
	base.R.A, base.R.R = 1, ranged{1, 1}
	next.R.A, next.R.R = 2, ranged{1, 1}
	requireRefusal(t, forbidden(t, optional{}, base, next), pk.ErrInvalid, ".R.R.A", unsendable)

	type constant struct {
		N uint8 `pk:"const=7"`
	}
	type variable struct{ N uint8 }
	requireRefusal(t, forbidden(t, constant{7}, variable{7}, variable{8}), pk.ErrInvalid, ".N", "cannot change")

	type narrow struct {
		F float32 `pk:"float64"`
	}
	type wide struct{ F float64 }
	requireRefusal(t, forbidden(t, narrow{1}, wide{1}, wide{math.Nextafter(1, 2)}), pk.ErrInvalid, ".F", "wider than this side's float32")
	require.NoError(t, forbidden(t, narrow{1}, wide{1}, wide{1 + 0x1p-23}))
}

func TestAPatchOfATimeStaysBelowASecond(t *testing.T) {
	at := func(nanos int64) time.Time { return time.Unix(1<<40, nanos).UTC() }
	delta := deltaOf(t, at(1), at(2))
	got, err := apply(t, delta, at(999_999_998))
	require.NoError(t, err)
	require.Equal(t, at(999_999_999), got)
	_, err = apply(t, delta, at(999_999_999))
	requireRefusal(t, err, pk.ErrInvalid, "", "a second or more")
}

func TestEachStartOfAPatchIsTruncatedInItsField(t *testing.T) {
	type parts struct {
		Number uint64
		Text   string
		List   []unit
		Table  map[string]uint64
		Shape  Shape
		At     time.Time
		Side   string `pk:"oneof=a|b|c|d|e|f|g|h|i"`
		Target *uint64
	}
	base := parts{1, "abcdefgh", []unit{{1, 1}, {2, 2}, {3, 3}}, map[string]uint64{"a": 1, "b": 2}, Circle{1}, time.Unix(1, 1), "a", bindtest.Ptr[uint64](1)}
	next := parts{1 << 40, "abcdXYZhij", []unit{{3, 99}, {7, 7}, {1, 1}}, map[string]uint64{"b": 1 << 30, "c": 3}, Circle{99}, time.Unix(1<<30, 1<<20), "i", bindtest.Ptr[uint64](1 << 50)}
	type ballasted struct {
		Ballast [200]byte
		Parts   parts
	}
	for _, codec := range bothCodecs[ballasted]() {
		delta, err := codec.AppendDelta(nil, &ballasted{Parts: base}, &ballasted{Parts: next})
		require.NoError(t, err)
		var fields []string
		for length := 1; length < len(delta); length++ {
			err := codec.UnmarshalDelta(delta[:length], &ballasted{Parts: base}, new(ballasted))
			require.ErrorIs(t, err, pk.ErrTruncated)
			require.LessOrEqual(t, bindtest.Offset(t, err), length)
			field := regexp.MustCompile(`ballasted\.Parts\.(\w+)`).FindStringSubmatch(err.Error())
			require.NotNil(t, field, err)
			fields = append(fields, field[1])
		}
		// The cuts pass through the fields in their order. A field of under a byte may have none.
		fields = slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return field == "Side" })
		require.Equal(t, []string{"Number", "Text", "List", "Table", "Shape", "At", "Target"}, fields)
	}
}

func TestALimitThatIsMetWhileAPatchIsCheckedIsALimit(t *testing.T) {
	// The receiver's base has rounded to zero, so it encodes the result to check that.
	// Only then is the translator called, which takes a level.
	type worn struct {
		Part struct {
			Speed float32 `pk:"float16"`
			Wear  shapes.Rough
		} `pk:"omitzero"`
	}
	var base, next worn
	base.Part.Speed = 1e-9
	next.Part.Speed = 1
	_, err := apply(t, deltaOf(t, base, next), worn{}, pk.WithLimits(pk.Limits{Depth: -1}))
	requireRefusal(t, err, pk.ErrLimit, ".Part.Wear", "raise Limits.Depth")
}

func TestAFaultInTheEntriesOfABaseHasOnePath(t *testing.T) {
	type lists struct{ A, B []uint16 }
	type table struct{ Rows map[uint8]lists }
	base := table{map[uint8]lists{1: {A: []uint16{1}}, 2: {B: []uint16{1}}}}
	codec := pk.MustCompile[table](pk.WithLimits(pk.Limits{Depth: 1}))
	for range 20 { // since each walk of a map has its own order
		var failure *pk.Error
		require.ErrorAs(t, codec.UnmarshalDelta([]byte{0}, &base, new(table)), &failure)
		require.ErrorIs(t, failure, pk.ErrLimit)
		require.Equal(t, "table.Rows[]", failure.Path)
	}
}
