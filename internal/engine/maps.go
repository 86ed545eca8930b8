package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// An entry is a copy of a map's key and value.
type entry struct {
	key, value unsafe.Pointer
	order      []byte // sorts as the format wants
	encoded    []byte // the key as a message of its own, unless order is as good
}

// identity is equal for two keys exactly if they decode to the same key.
func (en *entry) identity() []byte {
	if en.encoded != nil {
		return en.encoded
	}
	return en.order
}

// entries returns the contents of the map at p in wire order.
func (e *Encoder) entries(n *node, p unsafe.Pointer) ([]entry, bool) {
	m := n.at(p)
	count := m.Len()
	if count == 0 {
		return nil, true
	}
	key := n.key.only().node
	keys := reflect.MakeSlice(reflect.SliceOf(key.Type), count, count)
	values := reflect.MakeSlice(reflect.SliceOf(n.Type.Elem()), count, count)
	entries := make([]entry, 0, count)
	numbers := make([]byte, 0, 8*count)
	for it := m.MapRange(); len(entries) < count && it.Next(); {
		k, v := keys.Index(len(entries)), values.Index(len(entries))
		k.SetIterKey(it)
		v.SetIterValue(it)
		en := entry{key: k.Addr().UnsafePointer(), value: v.Addr().UnsafePointer()}
		if key.Kind != schema.Number && key.Kind != schema.String || k.Kind() == reflect.Bool {
			var ok bool
			if en.encoded, ok = e.aside(nil, n.key.only(), en.key); !ok {
				return nil, e.in("[key]")
			}
		}
		switch at := len(numbers); {
		case k.CanInt():
			numbers = binary.BigEndian.AppendUint64(numbers, uint64(k.Int())^1<<63)
			en.order = numbers[at:]
		case k.CanUint() && k.Kind() != reflect.Uintptr:
			numbers = binary.BigEndian.AppendUint64(numbers, k.Uint())
			en.order = numbers[at:]
		case k.Kind() == reflect.String:
			en.order = unsafe.Slice(unsafe.StringData(k.String()), k.Len())
		default:
			en.order = en.encoded
		}
		entries = append(entries, en)
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	return entries, key.Kind == schema.Number || key.Kind == schema.String || e.distinct(n, entries)
}

// distinct refuses keys that differ only in what is not sent.
func (e *Encoder) distinct(n *node, entries []entry) bool {
	seen := make(map[string]bool, len(entries))
	for _, en := range entries {
		if seen[string(en.encoded)] {
			e.fail(fault.ErrRange, "two keys have the same encoding, so one entry would be lost")
			return e.in(n.keyStep(en.key))
		}
		seen[string(en.encoded)] = true
	}
	return true
}

// aside appends f to dst as a message of its own, and leaves e's message alone.
func (e *Encoder) aside(dst []byte, f *field, p unsafe.Pointer) ([]byte, bool) {
	other := pooledEncoder()
	other.w.Buf, other.env, other.depth = dst, e.env, e.depth
	ok := other.alone(f, p)
	if dst = other.w.Buf; !ok {
		e.fault = other.fault
		e.fault.Offset = e.offset()
	}
	other.release()
	return dst, ok
}

// keyStep returns the step of a path that leads to the value of a key.
func (n *node) keyStep(p unsafe.Pointer) string {
	key := n.key.only().node
	switch {
	case key.Type.Kind() == reflect.String:
		return "[" + quoteShort(*(*string)(p)) + "]"
	case key.Kind == schema.Number:
		return "[" + key.describe(p) + "]"
	default:
		return "[" + quoteShort(fmt.Sprint(key.at(p))) + "]"
	}
}

func (e *Encoder) mapping(n *node, p unsafe.Pointer) bool {
	count := n.at(p).Len()
	if ok := e.length(n.Format, n.MaxLen, count); !ok || count == 0 {
		return ok
	}
	if !e.descend() {
		return false
	}
	entries, ok := e.entries(n, p)
	for i := 0; ok && i < len(entries); i++ {
		ok = e.entry(n, &entries[i])
	}
	e.depth--
	return ok
}

func (e *Encoder) entry(n *node, en *entry) bool {
	before := e.w.Mark().Bits()
	return e.record(n.key, en.key) && e.record(n.elem, en.value) && e.advanced(before) || e.in(n.keyStep(en.key))
}

func (d *Decoder) mapping(n *node, p unsafe.Pointer) bool {
	count, ok := d.count(n)
	if !ok || !d.chargeMap(n, count) {
		return false
	}
	m := n.at(p)
	if !m.IsNil() {
		m.Clear()
	} else if count > 0 {
		m.Set(reflect.MakeMapWithSize(n.Type, int(count)))
	}
	return d.entries(n, m, count)
}

// chargeMap charges for a map of count entries: a header, and a table of at
// least 8 slots that is as little as 7/16 full.
func (d *Decoder) chargeMap(n *node, count uint64) bool {
	if count == 0 {
		return true
	}
	const (
		header     = 64
		inlineMost = 128 // a larger key or value lies outside the table
	)
	var slot, outside uintptr
	for _, size := range []uintptr{n.key.size, n.elem.size} {
		if size > inlineMost {
			slot, outside = slot+8, outside+size
		} else {
			slot += (cmp.Or(size, 1) + 7) &^ 7
		}
	}
	return d.charge(1, header) && d.charge(max(count*5/2, 8), slot+1) && d.charge(count, outside)
}

// entries adds count entries to m, which holds none of their keys.
func (d *Decoder) entries(n *node, m reflect.Value, count uint64) bool {
	if count == 0 {
		return true
	}
	key, value := n.key.only().node, n.elem.only().node
	k, v := key.borrow(), value.borrow()
	each := max(n.elemBits, 1)
	d.owed += count * each
	ok := d.descend()
	for ; ok && count > 0; count-- {
		d.owed -= each
		ok = d.entry(n, m, k, v)
		key.wipe(k)
		value.wipe(v)
	}
	d.depth--
	key.giveBack(k)
	value.giveBack(v)
	return ok
}

func (d *Decoder) entry(n *node, m reflect.Value, k, v unsafe.Pointer) bool {
	at, left := d.r.Pos, d.r.Left()
	key, ok := d.mapKey(n, k)
	if !ok {
		return false
	}
	if d.trace != nil {
		d.trace.enter(n.keyStep(k), "[]")
	}
	if !d.record(n.elem, v) || !d.advanced(left) {
		return d.in(n.keyStep(k))
	}
	d.trace.leave()
	before := m.Len()
	m.SetMapIndex(key, n.elem.only().node.at(v))
	return m.Len() > before || d.fail(fault.ErrInvalid, at, "the key is repeated") || d.in(n.keyStep(k))
}

// mapKey reads a key into the zero value at k.
func (d *Decoder) mapKey(n *node, k unsafe.Pointer) (reflect.Value, bool) {
	at, node := d.r.Pos, n.key.only().node
	d.trace.enter("[key]", "[key]")
	if !d.record(n.key, k) {
		return reflect.Value{}, d.in("[key]")
	}
	d.trace.leave()
	key := node.at(k)
	// A translator may have put a slice in an interface, which cannot be hashed.
	return key, node.immutable || key.Comparable() || d.fail(fault.ErrInvalid, at, "the key cannot be compared")
}
