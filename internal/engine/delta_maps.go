package engine

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
)

// mapping writes the removed keys, the changed entries and the added ones.
func (x *differ) mapping(n *node, base, v unsafe.Pointer) outcome {
	e := &x.e
	count := n.at(v).Len()
	if uint64(count) > n.MaxLen || count > 0 && !e.descend() {
		return failed
	}
	old, ok := e.entries(n, base)
	now, valid := e.entries(n, v)
	if !ok || !valid {
		return failed
	}
	x.floor += uint64(count) * n.elemBits
	previous, kept := make(map[string]*entry, len(old)), make(map[string]bool, len(now))
	for i := range old {
		previous[string(old[i].identity())] = &old[i]
	}
	for i := range now {
		kept[string(now[i].identity())] = true
	}

	start, result := x.save(), same
	for i := range old {
		if !kept[string(old[i].identity())] {
			result = max(result, x.announce(n, &old[i]))
		}
	}
	x.put(0, 1)
	var added []*entry
	for i := 0; i < len(now) && result != failed; i++ {
		en := &now[i]
		was := previous[string(en.identity())]
		if was == nil {
			added = append(added, en)
			continue
		}
		before := x.save()
		if x.announce(n, en) == failed {
			return failed
		}
		result = max(result, x.settle(before, x.field(n.elem.only(), was.value, en.value)))
	}
	x.put(0, 1)
	x.count(uint64(len(added)))
	x.flush()
	for i := 0; i < len(added) && result != failed; i++ {
		result = changedIf(e.entry(n, added[i]))
	}
	e.depth -= int32(min(count, 1))
	return x.settle(start, result)
}

// announce writes a set bit, then a key.
func (x *differ) announce(n *node, en *entry) outcome {
	x.put(1, 1)
	x.flush()
	return changedIf(x.e.record(n.key, en.key))
}

func (x *patcher) mapping(n *node, dst, base unsafe.Pointer) bool {
	d, old := &x.d, n.at(base)
	now := reflect.MakeMapWithSize(n.Type, old.Len())
	named := reflect.MakeMap(reflect.MapOf(n.Type.Key(), reflect.TypeFor[bool]()))
	if !x.namedKeys(n, now, old, named, false) || !x.namedKeys(n, now, old, named, true) || !x.cloneEntries(n, now, old, named) {
		return false
	}
	at := d.r.Pos
	count, ok := x.count(min(n.MaxLen-min(n.MaxLen, uint64(now.Len())), math.MaxInt))
	if !ok || !d.holds(count, max(n.elemBits, 1), at) || !d.chargeMap(n, count) || !d.entries(n, now, count) {
		return false
	}
	if now.Len() > 0 {
		n.at(dst).Set(now)
	}
	return true
}

// namedKeys reads a list of keys of old, each followed by a patch if patched.
func (x *patcher) namedKeys(n *node, now, old, named reflect.Value, patched bool) bool {
	d, keyNode := &x.d, n.key.only().node
	k := keyNode.borrow()
	defer keyNode.giveBack(k)
	for {
		more, ok := d.bit()
		if !more {
			return ok
		}
		at := d.r.Pos
		keyNode.wipe(k)
		key, ok := d.mapKey(n, k)
		if !ok {
			return false
		}
		switch value := old.MapIndex(key); {
		case !value.IsValid():
			ok = x.wrongBase("has no such key")
		case named.MapIndex(key).IsValid():
			ok = d.fail(fault.ErrInvalid, at, "the key is repeated")
		case patched:
			ok = x.deriveEntry(n, now, key, value, true)
		}
		if !ok {
			return d.in(n.keyStep(k))
		}
		named.SetMapIndex(key, reflect.ValueOf(true))
	}
}

// cloneEntries copies the entries of old to now, but for those in except.
func (x *patcher) cloneEntries(n *node, now, old, except reflect.Value) bool {
	for it := old.MapRange(); it.Next(); {
		key := it.Key()
		if (!except.IsValid() || !except.MapIndex(key).IsValid()) && !x.deriveEntry(n, now, key, it.Value(), false) {
			return x.d.in("[]")
		}
	}
	return true
}

func (x *patcher) deriveEntry(n *node, now, key, value reflect.Value, patched bool) bool {
	elem := n.elem.only().node
	dst, base := elem.borrow(), elem.borrowCopy(value)
	ok := x.nested(n.elem, dst, base, patched)
	if ok {
		now.SetMapIndex(key, elem.at(dst))
	}
	elem.giveBack(dst)
	elem.giveBack(base)
	return ok
}
