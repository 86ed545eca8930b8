package plan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// Entries are copies of the keys and values of one map, which gives them no
// addresses of their own. They come from a pool, and go back with Release.
type Entries struct {
	node         *Node
	order        desc.KeyOrder
	keys, values reflect.Value  // slices that can be set
	key, value   unsafe.Pointer // the first of each
	slots        []slot         // each of their elements, up to their capacity
	iterator     reflect.MapIter
	ranks        []rank
	standIns     []unsafe.Pointer // of converted keys, which are sorted by those

	// Encodings has each key as a message of its own, if the map NeedsEncodings.
	Encodings []byte
	ends      []int // where each key ends in Encodings
}

// A slot is where one entry lies.
type slot struct{ key, value reflect.Value }

// A rank is an entry's place in the order.
type rank struct {
	prefix uint64 // the first 8 bytes of what the key sorts by
	index  int
}

// BorrowEntries returns count entries of zero values for the map n.
func (n *Node) BorrowEntries(count int) *Entries {
	e, ok := n.entries.Get().(*Entries)
	if !ok {
		e = &Entries{node: n, keys: reflect.New(reflect.SliceOf(n.Go.Key())).Elem(), values: reflect.New(reflect.SliceOf(n.Go.Elem())).Elem()}
		if m, ok := n.Desc.(*desc.Map); ok {
			e.order = m.Order
		}
	}
	if count > len(e.slots) {
		e.grow(max(count, 2*len(e.slots)))
	}
	e.keys.SetLen(count)
	e.values.SetLen(count)
	return e
}

func (e *Entries) grow(count int) {
	e.keys.Set(reflect.MakeSlice(e.keys.Type(), count, count))
	e.values.Set(reflect.MakeSlice(e.values.Type(), count, count))
	e.key, e.value, e.slots = e.keys.UnsafePointer(), e.values.UnsafePointer(), make([]slot, count)
	for i := range e.slots {
		e.slots[i] = slot{e.keys.Index(i), e.values.Index(i)}
	}
}

// Release ends the use of e, and lets go of all that it points to.
func (e *Entries) Release() {
	entrySize := e.node.Key.Size + e.node.Elem.Size + unsafe.Sizeof(slot{}) + unsafe.Sizeof(rank{})
	if mem.IsOversized(uintptr(len(e.slots))*entrySize, uintptr(e.keys.Len())*entrySize) {
		return
	}
	e.keys.Clear()
	e.values.Clear()
	e.ranks = e.ranks[:0]
	e.standIns = nil
	e.ends = e.ends[:0]
	e.Encodings = mem.Recycle(e.Encodings, len(e.Encodings))
	e.node.entries.Put(e)
}

// EntriesOf returns the contents of m, in no order yet.
func (n *Node) EntriesOf(m reflect.Value) *Entries {
	count := m.Len()
	e := n.BorrowEntries(count)
	e.iterator.Reset(m)
	for i := 0; i < count && e.iterator.Next(); i++ {
		e.slots[i].key.SetIterKey(&e.iterator)
		e.slots[i].value.SetIterValue(&e.iterator)
		e.ranks = append(e.ranks, rank{index: i})
	}
	e.iterator.Reset(reflect.Value{})
	return e
}

// Len returns the number of entries.
func (e *Entries) Len() int { return len(e.ranks) }

// At returns the i-th entry: in wire order after Sort.
func (e *Entries) At(i int) (key, value unsafe.Pointer) { return e.place(e.ranks[i].index) }

func (e *Entries) place(i int) (key, value unsafe.Pointer) {
	return mem.Index(e.key, i, e.node.Key.Size), mem.Index(e.value, i, e.node.Elem.Size)
}

// First returns the first of the borrowed entries, to decode into.
func (e *Entries) First() (key, value unsafe.Pointer) { return e.place(0) }

// FirstValues is First for reflect.
func (e *Entries) FirstValues() (key, value reflect.Value) { return e.slots[0].key, e.slots[0].value }

// NeedsEncodings reports whether the keys of the map n must be encoded before
// they can be sorted, or told apart.
func (n *Node) NeedsEncodings() bool {
	m, _ := n.Desc.(*desc.Map)
	return m.Order == desc.ByEncoding || desc.Is[*desc.Translated](n.Key.Only().Type)
}

// EndEncoding notes that the next key's message has been appended to Encodings.
func (e *Entries) EndEncoding() { e.ends = append(e.ends, len(e.Encodings)) }

func (e *Entries) encoding(index int) string {
	start := 0
	if index > 0 {
		start = e.ends[index-1]
	}
	return mem.View(e.Encodings[start:e.ends[index]])
}

// Pair finds the entries of e and other whose keys decode alike. Both must have been sorted.
// For each entry of e, it appends to places the index of its partner in other, or -1. It then
// appends the same for each entry of other.
func (e *Entries) Pair(other *Entries, places []int) []int {
	start := len(places)
	for range e.Len() + other.Len() {
		places = append(places, -1)
	}
	own, others := places[start:], places[start+e.Len():]
	if e.order != desc.ByEncoding && len(e.ends) > 0 {
		// Translated keys sort by their Go values, so equal encodings may lie apart.
		byEncoding := map[string]int{}
		for j, r := range other.ranks {
			byEncoding[other.encoding(r.index)] = j
		}
		for i, r := range e.ranks {
			if j, ok := byEncoding[e.encoding(r.index)]; ok {
				own[i] = j
				others[j] = i
			}
		}
		return places
	}
	for i, j := 0, 0; i < e.Len() && j < other.Len(); {
		order := e.compareWith(e.ranks[i], other, other.ranks[j])
		if order == 0 {
			own[i] = j
			others[j] = i
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return places
}

// sortText returns what the key of a ByText or ByEncoding map sorts by.
func (e *Entries) sortText(index int) string {
	if e.order == desc.ByText {
		return mem.TextAt(e.sortKey(index))
	}
	return e.encoding(index)
}

// sortKey returns the key at index, or its stand-in.
func (e *Entries) sortKey(index int) unsafe.Pointer {
	if e.standIns != nil {
		return e.standIns[index]
	}
	return mem.Index(e.key, index, e.node.Key.Size)
}

// convertKeys finds the last stand-in of each key.
func (e *Entries) convertKeys() {
	e.standIns = make([]unsafe.Pointer, e.Len())
	for i := range e.standIns {
		key, _ := e.place(i)
		e.standIns[i] = e.node.Key.Only().Node.LastStandIn(key)
	}
}

// prefix is for keys that have the given size, or whose stand-ins do.
func (e *Entries) prefix(index int, size uintptr) uint64 {
	switch key := e.sortKey(index); e.order {
	case desc.BySigned:
		return wire.SignExtend(mem.Load(key, size), uint(size)*8) ^ 1<<63
	case desc.ByUnsigned:
		return mem.Load(key, size)
	case desc.ByText, desc.ByEncoding:
	}
	text := e.sortText(index)
	switch size := len(text); {
	case size >= 8:
		return binary.BigEndian.Uint64([]byte(text[:8]))
	case size >= 4: // the two loads overlap
		return uint64(binary.BigEndian.Uint32([]byte(text[:4])))<<32 | uint64(binary.BigEndian.Uint32([]byte(text[size-4:][:4])))<<(64-8*size)
	case size > 0:
		return uint64(text[0])<<56 | uint64(text[size/2])<<(56-size/2*8) | uint64(text[size-1])<<(64-8*size)
	default:
		return 0
	}
}

func (e *Entries) compare(a, b rank) int { return e.compareWith(a, e, b) }

func (e *Entries) compareWith(a rank, other *Entries, b rank) int {
	if a.prefix != b.prefix || e.order == desc.BySigned || e.order == desc.ByUnsigned {
		return cmp.Compare(a.prefix, b.prefix)
	}
	return cmp.Compare(e.sortText(a.index), other.sortText(b.index))
}

// maxInserted is the most entries for which insertion beats a general sort.
const maxInserted = 24

// Sort puts the entries in wire order. If two keys have the same encoding, it
// returns the place of one, and else -1.
func (e *Entries) Sort() (repeated int) {
	key := e.node.Key.Only()
	if key.Node.conversion != nil && e.order != desc.ByEncoding {
		e.convertKeys()
	}
	ranks, size := e.ranks, key.Unconverted().Node.Size
	for i := range ranks {
		ranks[i].prefix = e.prefix(i, size)
	}
	if len(ranks) > maxInserted {
		slices.SortFunc(ranks, e.compare)
	} else {
		for i := 1; i < len(ranks); i++ {
			r, j := ranks[i], i
			for ; j > 0 && ranks[j-1].prefix >= r.prefix; j-- {
				// Only keys with the same prefix need the call.
				if ranks[j-1].prefix == r.prefix && e.compare(ranks[j-1], r) <= 0 {
					break
				}
				ranks[j] = ranks[j-1]
			}
			ranks[j] = r
		}
	}
	return e.repeated()
}

func (e *Entries) repeated() int {
	if e.order == desc.ByEncoding {
		for i := 1; i < len(e.ranks); i++ {
			if e.compare(e.ranks[i-1], e.ranks[i]) == 0 {
				return i
			}
		}
		return -1
	}
	if len(e.ends) == 0 {
		return -1
	}
	seen := map[string]bool{}
	for i := range e.ends {
		text := e.encoding(e.ranks[i].index)
		if seen[text] {
			return i
		}
		seen[text] = true
	}
	return -1
}

// MapCost returns the bytes that a map of count entries is charged, or more than
// any budget if that overflows. It has a header, and a table of at least 8 slots
// that is as little as 7/16 full.
func (n *Node) MapCost(count uint64) uint64 {
	return MapCost(count, uint64(n.Key.Size), uint64(n.Elem.Size))
}

// MapCost is Node.MapCost for keys and values of the given sizes.
func MapCost(count, keySize, elemSize uint64) uint64 {
	if count == 0 {
		return 0
	}
	const (
		header     = 64
		inlineMost = 128 // a larger key or value lies outside the table
	)
	var slot, outside uint64
	for _, size := range [...]uint64{keySize, elemSize} {
		if size > inlineMost {
			slot += 8
			outside += size
		} else {
			slot += (max(size, 1) + 7) &^ 7
		}
	}
	if high, _ := bits.Mul64(count, 8*(slot+1+outside)); high != 0 {
		return desc.Unbounded
	}
	return header + max(count*5/2, 8)*(slot+1) + count*outside
}

// EmptyMap makes the map at p empty, with room for count entries, and returns it.
func (n *Node) EmptyMap(p unsafe.Pointer, count int) reflect.Value {
	m := n.At(p)
	if mem.Target(p) != nil {
		m.Clear()
	} else if count > 0 {
		m.Set(reflect.MakeMapWithSize(n.Go, count))
	}
	return m
}

// KeyStep returns the step of a path that leads to the value of a key.
func (n *Node) KeyStep(p unsafe.Pointer) string {
	switch key := n.Key.Only().Node; {
	case key.Go.Kind() == reflect.String:
		return "[" + fault.Quote(*(*string)(p)) + "]"
	case desc.Is[*desc.Number](key.Desc):
		return "[" + key.Describe(p) + "]"
	default:
		return "[" + fault.Quote(fmt.Sprint(key.At(p))) + "]"
	}
}
