package generated

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/mem"
)

// A Sorter keeps the memory for sorting maps of one type. The zero Sorter is ready to use.
type Sorter[K cmp.Ordered, V any] struct{ pool sync.Pool }

// Entries are copies of the keys and values of a map, in the order of the keys.
type Entries[K cmp.Ordered, V any] struct {
	sorter *Sorter[K, V]
	list   []entry[K, V] // as the map gave them

	// The rank of an entry has its index in list in the bits of indexMask, and the start of its
	// key in the bits above. So ranks sort as their keys do, but for keys that start alike.
	ranks, spare []uint64
	indexMask    uint64
}

type entry[K, V any] struct {
	key   K
	value V
}

// At returns the i-th entry.
func (e *Entries[K, V]) At(i int) (*K, *V) {
	own := &e.list[e.ranks[i]&e.indexMask]
	return &own.key, &own.value
}

// Release ends the use of e. A put that stops need not call it.
func (e *Entries[K, V]) Release() {
	clear(e.list)
	e.list = mem.Recycle(e.list, len(e.list))
	e.ranks = mem.Recycle(e.ranks, len(e.ranks))
	e.spare = mem.Recycle(e.spare, len(e.spare))
	e.sorter.pool.Put(e)
}

func (s *Sorter[K, V]) entriesOf(m map[K]V) *Entries[K, V] {
	e, ok := s.pool.Get().(*Entries[K, V])
	if !ok {
		e = &Entries[K, V]{sorter: s}
	}
	list, ranks := e.list, e.ranks
	for key, value := range m {
		ranks = append(ranks, uint64(len(list)))
		list = append(list, entry[K, V]{key, value})
	}
	e.list = list
	e.ranks = ranks
	e.spare = slices.Grow(e.spare, len(ranks))[:len(ranks)]
	e.indexMask = 1<<bits.Len(uint(len(ranks))) - 1
	return e
}

// SortByText returns the entries of a map whose keys are strings.
func SortByText[K ~string, V any](s *Sorter[K, V], m map[K]V) *Entries[K, V] {
	e := s.entriesOf(m)
	sortByText(e, e.ranks, 0)
	return e
}

// maxRankedText is how far into keys that start alike ranks are made again, in bytes.
const maxRankedText = 64

// sortByText sorts some ranks, whose keys are alike in their first offset bytes.
func sortByText[K ~string, V any](e *Entries[K, V], ranks []uint64, offset int) {
	mask := e.indexMask
	for i, rank := range ranks {
		key := string(e.list[rank&mask].key)
		ranks[i] = firstBytes(key[min(offset, len(key)):])&^mask | rank&mask
	}
	sortRanks(ranks, e.spare)

	offset += bits.LeadingZeros64(mask) / 8
	for alike, rest := nextAlike(ranks, mask); alike != nil; alike, rest = nextAlike(rest, mask) {
		if offset < maxRankedText {
			sortByText(e, alike, offset)
		} else {
			e.sortByKeys(alike)
		}
	}
}

// firstBytes returns the first 8 bytes of text as a big-endian number, with zeros past its end.
func firstBytes(text string) uint64 {
	switch size := len(text); {
	case size >= 8:
		return binary.BigEndian.Uint64([]byte(text[:8]))
	case size >= 4: // the two loads overlap
		first, last := binary.BigEndian.Uint32([]byte(text[:4])), binary.BigEndian.Uint32([]byte(text[size-4:][:4]))
		return uint64(first)<<32 | uint64(last)<<((64-8*size)&63)
	case size > 0:
		return uint64(text[0])<<56 | uint64(text[size/2])<<((56-size/2*8)&63) | uint64(text[size-1])<<((64-8*size)&63)
	default:
		return 0
	}
}

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// SortByNumber returns the entries of a map whose keys are integers.
func SortByNumber[K Integer, V any](s *Sorter[K, V], m map[K]V) *Entries[K, V] {
	e := s.entriesOf(m)

	// With its top bit flipped, a signed key sorts as an unsigned one does.
	var flip uint64
	if minusOne := ^K(0); minusOne < 0 {
		flip = 1 << 63
	}
	var least, most uint64 = math.MaxUint64, 0
	for i := range e.list {
		key := uint64(e.list[i].key) ^ flip
		least = min(least, key)
		most = max(most, key)
	}
	mask, unused := e.indexMask, bits.LeadingZeros64(most-least)&63
	for i := range e.list {
		e.ranks[i] |= (uint64(e.list[i].key) ^ flip - least) << unused &^ mask
	}
	sortRanks(e.ranks, e.spare)

	for alike, rest := nextAlike(e.ranks, mask); alike != nil; alike, rest = nextAlike(rest, mask) {
		e.sortByKeys(alike)
	}
	return e
}

func (e *Entries[K, V]) sortByKeys(ranks []uint64) {
	slices.SortFunc(ranks, func(a, b uint64) int {
		return cmp.Compare(e.list[a&e.indexMask].key, e.list[b&e.indexMask].key)
	})
}
