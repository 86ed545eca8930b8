package pkrt

import (
	"cmp"

	"github.com/pkwire/pk/internal/generated"
)

// ReserveMap is [Reader.Reserve] for the entries of a map.
func ReserveMap[K comparable, V any](r *Reader, _ map[K]V, count, leastBits uint64) bool {
	return r.own.ReserveMap(count, leastBits, Size[K](), Size[V]())
}

// A Sorter keeps the memory for sorting maps of one type. The zero Sorter is ready to use.
type Sorter[K cmp.Ordered, V any] struct{ own generated.Sorter[K, V] }

// Entries are copies of the keys and values of a map, in the order of the keys.
type Entries[K cmp.Ordered, V any] struct{ own *generated.Entries[K, V] }

// SortByText returns the entries of a map whose keys are strings.
func SortByText[K ~string, V any](s *Sorter[K, V], m map[K]V) Entries[K, V] {
	return Entries[K, V]{generated.SortByText(&s.own, m)}
}

// SortByNumber returns the entries of a map whose keys are integers.
func SortByNumber[K generated.Integer, V any](s *Sorter[K, V], m map[K]V) Entries[K, V] {
	return Entries[K, V]{generated.SortByNumber(&s.own, m)}
}

// At returns the i-th entry.
func (e Entries[K, V]) At(i int) (*K, *V) { return e.own.At(i) }

// Release ends the use of e. A put that stops need not call it.
func (e Entries[K, V]) Release() { e.own.Release() }
