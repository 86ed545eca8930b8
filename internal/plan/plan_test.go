package plan_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/plan"
)

func TestResetAndAssignSpareSkippedFields(t *testing.T) {
	type unit struct {
		Names []string
		Cache int `pk:"-"`
		Old   int `pk:"until=1,default=4"`
	}
	n := bindtest.Of[unit](t).Root.Only().Node
	v := unit{[]string{"a"}, 7, 1}
	n.Reset(unsafe.Pointer(&v), plan.ToZero)
	require.Equal(t, unit{[]string{}, 7, 4}, v)
	require.True(t, n.IsZero(unsafe.Pointer(&v)))
	n.AssignSent(unsafe.Pointer(&v), unsafe.Pointer(&unit{[]string{"b"}, 8, 2}))
	require.Equal(t, unit{[]string{"b"}, 7, 2}, v)
}

func TestEntriesSortBytewisePastTheirPrefix(t *testing.T) {
	for _, count := range []int{5, 100} {
		m := map[string]bool{"": true, "\x00": true}
		for i := range count {
			m[fmt.Sprint("the same start ", i)] = true
		}
		entries := bindtest.Of[map[string]bool](t).Root.Only().Node.EntriesOf(reflect.ValueOf(m))
		require.Negative(t, entries.Sort())
		for i, want := range slices.Sorted(maps.Keys(m)) {
			key, _ := entries.At(i)
			require.Equal(t, want, *(*string)(key))
		}
	}
}

// A codec at package level is compiled before any union or translator is registered.
func TestAVersionNeedsNoEncodingForTheFieldsThatItLacks(t *testing.T) {
	type later struct {
		Level   uint8
		Union   fmt.Stringer    `pk:"since=2"`
		List    []any           `pk:"since=2"`
		Array   [1]fmt.Stringer `pk:"since=2"`
		Channel chan int        `pk:"since=2"`
		Complex complex64       `pk:"since=2"`
	}
	codec, err := pk.Compile[later](pk.Version(1))
	require.NoError(t, err)
	used := later{3, time.Second, nil, [1]fmt.Stringer{time.Second}, make(chan int), 1i}
	message, err := codec.Append(nil, &used)
	require.NoError(t, err)
	require.Equal(t, []byte{3}, message)

	patched := used
	require.NoError(t, codec.UnmarshalDelta([]byte{0}, &patched, &patched))
	require.Equal(t, later{Level: 3}, patched)
	require.NoError(t, codec.Unmarshal([]byte{4}, &used))
	require.Equal(t, later{Level: 4}, used)
}
