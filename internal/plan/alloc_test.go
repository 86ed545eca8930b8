package plan_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

// setFinalizers ends the process if the runtime refuses one of the decoded pointers.
func setFinalizers[T any](t *testing.T) {
	t.Helper()
	type message struct {
		Name   string // so that the others are not first in their block
		List   []T
		Target *T
	}
	data, err := pk.Marshal(message{"a", make([]T, 2), new(T)})
	require.NoError(t, err)
	for range 3 {
		var got message
		require.NoError(t, pk.Unmarshal(data, &got))
		for _, p := range []*T{&got.List[0], got.Target} {
			runtime.SetFinalizer(p, func(*T) {})
			if unsafe.Sizeof(*p) >= 8 {
				require.Zero(t, uintptr(unsafe.Pointer(p))%8, "sync/atomic needs the first word aligned")
			}
		}
	}
}

func TestDecodedMemoryIsLikeAnyOther(t *testing.T) {
	setFinalizers[[3]uint32](t)
	setFinalizers[[15]byte](t)
	setFinalizers[[16]byte](t)
	setFinalizers[struct{ A, B, C uint64 }](t)
}
