package bind

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// A Table finds what is known of a type, by a number that identifies it. A hit
// takes no lock, and is several times faster than one in a sync.Map, which
// matters when a message takes 20 ns. The zero Table is ready to use.
type Table[V any] struct {
	// slots is an open hash table: a power of two in size, and at most half full.
	slots atomic.Pointer[[]atomic.Pointer[entry[V]]]

	mu    sync.Mutex
	count int
}

type entry[V any] struct {
	id    uintptr
	value V
	typ   reflect.Type // keeps id from being given to another type
}

// firstSlot returns where the search for id starts, before it is cut to the table's size.
func firstSlot(id uintptr) uint {
	const scatter = 0x9e3779b97f4a7c15 // 2^64 / the golden ratio
	return uint(uint64(id) * scatter >> 40)
}

// Get returns the value of id, if there is one.
func (t *Table[V]) Get(id uintptr) (v V, ok bool) {
	if slots := t.slots.Load(); slots != nil {
		for slot := firstSlot(id); ; slot++ {
			if e := (*slots)[slot&uint(len(*slots)-1)].Load(); e == nil {
				break
			} else if e.id == id {
				return e.value, true
			}
		}
	}
	return v, false
}

// Add returns the value of id, which stands for typ: v, unless another came first.
func (t *Table[V]) Add(id uintptr, typ reflect.Type, v V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	if earlier, ok := t.Get(id); ok {
		return earlier
	}
	var slots []atomic.Pointer[entry[V]]
	if current := t.slots.Load(); current != nil {
		slots = *current
	}
	t.count++
	if 2*t.count > len(slots) {
		larger := make([]atomic.Pointer[entry[V]], max(64, 2*len(slots)))
		for i := range slots {
			if old := slots[i].Load(); old != nil {
				insert(larger, old)
			}
		}
		slots = larger
		t.slots.Store(&larger)
	}
	insert(slots, &entry[V]{id, v, typ})
	return v
}

func insert[V any](slots []atomic.Pointer[entry[V]], e *entry[V]) {
	for slot := firstSlot(e.id); !slots[slot&uint(len(slots)-1)].CompareAndSwap(nil, e); {
		slot++
	}
}
