// Package ring is a queue that stops allocating once it has reached its usual length.
package ring

// A Queue is first in, first out. The zero Queue is empty.
type Queue[T any] struct {
	items  []T // its length is zero or a power of two
	first  int
	length int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.length }

// At returns the item that has i older items before it.
func (q *Queue[T]) At(i int) *T { return &q.items[(q.first+i)&(len(q.items)-1)] }

// Push adds an item as the newest.
func (q *Queue[T]) Push(item T) {
	if q.length == len(q.items) {
		q.grow()
	}
	*q.At(q.length) = item
	q.length++
}

// Extend adds count items as the newest, for the caller to set through At. It returns the index of the first.
func (q *Queue[T]) Extend(count int) (first int) {
	for q.length+count > len(q.items) {
		q.grow()
	}
	q.length += count
	return q.length - count
}

// Truncate removes all but the oldest count items. The queue must have that many.
func (q *Queue[T]) Truncate(count int) { q.length = count }

// Pop removes the oldest item, and returns it. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	item := q.items[q.first]
	q.first = (q.first + 1) & (len(q.items) - 1)
	q.length--
	return item
}

// Clear removes all items.
func (q *Queue[T]) Clear() { q.length = 0 }

func (q *Queue[T]) grow() {
	larger := make([]T, max(2*len(q.items), 8))
	copied := copy(larger, q.items[q.first:])
	copy(larger[copied:], q.items[:q.first])
	q.items = larger
	q.first = 0
}
