package engine

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// SortedEntries returns the contents of the map at p in wire order. The caller
// releases them, whether or not that worked.
func (e *Encoder) SortedEntries(n *plan.Node, p unsafe.Pointer) (entries *plan.Entries, ok bool) {
	entries = n.EntriesOf(n.At(p))
	for i := 0; i < entries.Len() && n.NeedsEncodings(); i++ {
		key, _ := entries.At(i)
		entries.Encodings, ok = e.EncodeApart(entries.Encodings, n.Key.Only(), key)
		if !ok {
			return entries, e.In("[key]")
		}
		entries.EndEncoding()
	}
	if i := entries.Sort(); i >= 0 {
		key, _ := entries.At(i)
		e.fail(fault.ErrRange, "two keys have the same encoding, so one entry would be lost")
		return entries, e.In(n.KeyStep(key))
	}
	return entries, true
}

func (e *Encoder) mapping(n *plan.Node, p unsafe.Pointer) bool {
	count := n.At(p).Len()
	if ok := e.length(n.Length, count); !ok || count == 0 {
		return ok
	}
	if !e.Descend() {
		return false
	}
	entries, ok := e.SortedEntries(n, p)
	for i := 0; ok && i < entries.Len(); i++ {
		ok = e.Entry(n, entries, i)
	}
	entries.Release()
	e.Ascend()
	return ok
}

// Entry writes the i-th key and value.
func (e *Encoder) Entry(n *plan.Node, entries *plan.Entries, i int) bool {
	key, value := entries.At(i)
	before := e.w.Mark().Bits()
	if !e.Record(n.Key, key) || !e.Record(n.Elem, value) || !e.advanced(n, before) {
		return e.In(n.KeyStep(key))
	}
	return true
}

func (d *Decoder) mapping(n *plan.Node, p unsafe.Pointer) bool {
	count, ok := d.elementCount(n)
	return ok && d.Charge(n.MapCost(count), 1) && d.Entries(n, n.EmptyMap(p, int(count)), count)
}

// Entries adds count entries to m, which holds none of their keys.
func (d *Decoder) Entries(n *plan.Node, m reflect.Value, count uint64) bool {
	if count == 0 {
		return true
	}
	scratch, each := n.BorrowEntries(1), max(n.ElemBits, 1)
	d.owed += count * each
	ok := d.Descend()
	for ; ok && count > 0; count-- {
		d.owed -= each
		ok = d.entry(n, m, scratch)
	}
	d.Ascend()
	scratch.Release()
	return ok
}

func (d *Decoder) entry(n *plan.Node, m reflect.Value, scratch *plan.Entries) bool {
	start := d.r.Mark()
	key, value := scratch.First()
	if !d.MapKey(n, key) {
		return false
	}
	if d.trace != nil {
		d.trace.enter(n.KeyStep(key), "[]")
	}
	n.Elem.Only().Node.Wipe(value) // the map now owns what the last value pointed to
	if !d.Record(n.Elem, value) || !d.advanced(n, start.Bits()) {
		return d.In(n.KeyStep(key))
	}
	d.trace.leave()
	before := m.Len()
	m.SetMapIndex(scratch.FirstValues())
	if m.Len() == before {
		d.Fail(fault.ErrInvalid, start.Pos, "the key is repeated")
		return d.In(n.KeyStep(key))
	}
	return true
}

// MapKey reads a key of the map n into scratch memory at p.
func (d *Decoder) MapKey(n *plan.Node, p unsafe.Pointer) bool {
	at, key := d.r.Pos, n.Key.Only().Node
	key.Wipe(p)
	d.trace.enter("[key]", "[key]")
	if !d.Record(n.Key, p) {
		return d.In("[key]")
	}
	d.trace.leave()
	// A translator may have put a slice in an interface, which cannot be hashed.
	if !key.Immutable && !key.At(p).Comparable() {
		return d.Fail(fault.ErrInvalid, at, "the key cannot be compared")
	}
	return true
}
