package mem

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestTheLayoutOfSlicesAndStrings(t *testing.T) {
	numbers, text := make([]int64, 2, 5), "abc"
	require.Equal(t, Elements{unsafe.Pointer(&numbers[0]), 2}, ElementsAt(unsafe.Pointer(&numbers)))
	require.Equal(t, 5, Capacity(unsafe.Pointer(&numbers)))
	require.Equal(t, Elements{unsafe.Pointer(unsafe.StringData(text)), 3}, ElementsAt(unsafe.Pointer(&text)))
}

func TestTheLayoutOfInterfacesAndBools(t *testing.T) {
	var held fmt.Stringer = time.Second
	word, direct := Boxed(reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[time.Duration]())
	words := *(*Interface)(unsafe.Pointer(&held))
	require.Equal(t, []any{word, false, time.Second}, []any{words.Type, direct, *(*time.Duration)(words.Data)})
	for _, v := range []any{new(int), map[int]int{}, struct{ P *int }{}} {
		_, direct = Boxed(reflect.TypeFor[any](), reflect.TypeOf(v))
		require.True(t, direct, "%T", v)
	}
	yes := true
	require.EqualValues(t, 1, Load(unsafe.Pointer(&yes), 1))
}

func TestMoveCopiesJustItsBytes(t *testing.T) {
	src := make([]byte, 2*MaxMove)
	for i := range src {
		src[i] = byte(i + 1)
	}
	for n := 1; n < len(src); n++ {
		dst := make([]byte, n+2)
		Move(unsafe.Pointer(&dst[1]), unsafe.Pointer(&src[0]), n)
		require.Equal(t, slices.Concat([]byte{0}, src[:n], []byte{0}), dst)
	}
}

func TestAnArenaHandsOutAlignedBytesOnce(t *testing.T) {
	var a Arena
	for i := range uintptr(5000) {
		size := 1 + i%MaxShared
		p := a.Zeros(size)
		require.Zero(t, uintptr(p)%min(size&-size, unsafe.Alignof(uint64(0))))
		require.Equal(t, make([]byte, size), Bytes(p, size))
		copy(Bytes(p, size), bytes.Repeat([]byte{1}, MaxShared))
	}
}
