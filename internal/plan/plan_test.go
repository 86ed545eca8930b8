package plan_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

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
