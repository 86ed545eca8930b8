package generated

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/mem"
)

func keysOf[K Integer | ~string](e *Entries[K, int], count int) (keys []K) {
	for i := range count {
		key, _ := e.At(i)
		keys = append(keys, *key)
	}
	e.Release()
	return keys
}

func TestMapsOfEverySizeSortByTheirKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var textSorter Sorter[string, int]
	var numberSorter Sorter[int64, int]
	texts, numbers := map[string]int{"": 0}, map[int64]int{0: 0}
	for range 300 {
		// Keys that start alike, or lie close together, have the same rank at first.
		prefix := strings.Repeat("a", []int{0, 6, 7, 8, maxRankedText + 9}[random.IntN(5)])
		texts[fmt.Sprint(prefix, random.IntN(90), "\x00\x00"[random.IntN(3):])] = 0
		numbers[[]int64{0, -300, math.MinInt64, math.MaxInt64 - 200}[random.IntN(4)]+random.Int64N(200)] = 0

		require.Equal(t, slices.Sorted(maps.Keys(texts)), keysOf(SortByText(&textSorter, texts), len(texts)))
		require.Equal(t, slices.Sorted(maps.Keys(numbers)), keysOf(SortByNumber(&numberSorter, numbers), len(numbers)))
	}
}

func TestBoolsOfEveryCountPackLowestFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := 1; count <= MaxBools; count++ {
		bits, want := random.Uint64(), make([]byte, count)
		for i := range want {
			want[i] = byte(bits >> i & 1)
		}
		got := make([]byte, count)
		UnpackBools(got, bits)
		require.Equal(t, want, got)
		require.Equal(t, bits&(1<<count-1), PackBools(want))
	}
}

func TestTextOfEveryLengthKeepsToItsLimits(t *testing.T) {
	readers := map[string]func(r *Reader, b []byte, maxLen uint64) (string, int){
		"String": func(r *Reader, b []byte, maxLen uint64) (s string, end int) {
			end = r.String(&s, b, 0, maxLen)
			return s, end
		},
		"Bytes": func(r *Reader, b []byte, maxLen uint64) (string, int) {
			var s []byte
			end := r.Bytes(&s, b, 0, maxLen)
			return string(s), end
		},
		"Argument": func(r *Reader, b []byte, maxLen uint64) (string, int) {
			s, end := r.Argument(b, 0, maxLen)
			return string(s), end
		},
	}
	for name, read := range readers {
		for size := uint64(1); size < 140; size++ {
			text := strings.Repeat("abcdefg", 20)[:size]
			message := append(binary.AppendUvarint(nil, size), text...)
			written := make([]byte, 200)
			require.Equal(t, message, written[:PutString(written, 0, text)])

			// Only a writer with room to note the call takes the short way.
			for _, w := range []*Writer{{}, {starts: make([]int, 0, 4)}} {
				clear(written)
				require.Equal(t, Declined, w.PutResult(written, 0, []byte(text), nil, size-1))
				require.Equal(t, NoRoom, w.PutResult(written[:len(message)-1], 0, []byte(text), nil, size))
				require.Equal(t, message, written[:w.PutResult(written, 0, []byte(text), nil, size)])
				require.Equal(t, text, string(w.replay(written).Results[0]))
			}

			endOf := func(b []byte, maxLen, memory uint64) int {
				got, end := read(&Reader{memory: memory, text: new([mem.ArenaSize]byte), textLeft: 130}, b, maxLen)
				require.True(t, end < 0 || got == text, "%s of %d bytes gave %q", name, size, got)
				return end
			}
			for _, b := range [][]byte{message, written} {
				require.Equal(t, len(message), endOf(b, size, size), name)
				require.Equal(t, Declined, endOf(b, size-1, size), name)
				require.Equal(t, Declined, endOf(b, size, size-1), name)
			}
			require.Equal(t, Declined, endOf(message[:len(message)-1], size, size), name)
		}
	}
}
