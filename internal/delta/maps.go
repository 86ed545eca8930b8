package delta

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// mapping writes the removed keys, the changed entries and the added ones.
func (x *differ) mapping(n *plan.Node, base, v unsafe.Pointer) outcome {
	count := n.At(v).Len()
	if uint64(count) > n.Length.Max || count > 0 && !x.e.Descend() {
		return failed
	}
	old, known := x.e.SortedEntries(n, base)
	defer old.Release()
	now, ok := x.e.SortedEntries(n, v)
	defer now.Release()
	if !known || !ok {
		return failed
	}
	x.leastWhole += uint64(count) * n.ElemBits
	top := len(x.keys.matches)
	x.keys.longest = max(x.keys.longest, count)
	x.keys.matches = now.Pair(old, x.keys.matches)
	sources := x.keys.matches[top:][:now.Len()]
	fates := x.keys.matches[top+now.Len():]
	result := x.entries(n, old, now, sources, fates)
	x.keys.matches = x.keys.matches[:top]
	if count > 0 {
		x.e.Ascend()
	}
	return result
}

// entries writes the patch of a map. sources has the place in old of each entry of now, and
// fates has the place in now of each entry of old. In both, -1 stands for none.
func (x *differ) entries(n *plan.Node, old, now *plan.Entries, sources, fates []int) outcome {
	start, result, added := x.saveFully(), same, 0
	for j, i := range fates {
		if key, _ := old.At(j); i < 0 {
			result = max(result, x.announce(n, key), changedIf(x.receiverFinds(n, key)))
		}
	}
	x.put(0, 1)
	for i, j := range sources {
		if j < 0 {
			added++
			continue
		}
		key, value := now.At(i)
		_, was := old.At(j)
		before := x.saveFully()
		if result == failed || x.announce(n, key) == failed {
			return failed
		}
		found := x.settleFully(before, x.field(n.Elem.Only(), was, value))
		if found == changed && !x.receiverFinds(n, key) {
			return failed
		}
		result = max(result, found)
	}
	x.put(0, 1)
	x.count(uint64(added))
	x.flush()
	for i, j := range sources {
		if j < 0 && result != failed {
			result = changedIf(x.e.Entry(n, now, i))
		}
	}
	return x.settleFully(start, result)
}

// announce writes a set bit, then a key.
func (x *differ) announce(n *plan.Node, key unsafe.Pointer) outcome {
	x.put(1, 1)
	x.flush()
	return changedIf(x.e.Record(n.Key, key))
}

// receiverFinds reports whether a receiver that decodes a key of the map n will find it in its base.
func (x *differ) receiverFinds(n *plan.Node, key unsafe.Pointer) (ok bool) {
	if !x.nodes[n.ID].hasUsersKeys {
		return true
	}
	keyNode := n.Key.Only().Node
	x.a, ok = x.e.EncodeValueApart(x.a[:0], keyNode, key)
	return ok && x.e.DecodesAlike(keyNode, x.a)
}

func (x *patcher) mapping(n *plan.Node, dst, base unsafe.Pointer) bool {
	d, old := x.d, n.At(base)
	now := reflect.MakeMapWithSize(n.Go, old.Len())
	named := reflect.MakeMap(reflect.MapOf(n.Go.Key(), reflect.TypeFor[bool]()))
	if !x.namedKeys(n, now, old, named, false) || !x.namedKeys(n, now, old, named, true) || !x.cloneEntries(n, now, old, named) {
		return false
	}
	at, most := x.r.Pos, n.Length.Max
	count, ok := x.count(min(most-min(most, uint64(now.Len())), math.MaxInt))
	isPaidFor := ok && d.InputHolds(count, max(n.ElemBits, 1), at) && d.Charge(n.MapCost(count), 1)
	if !isPaidFor || !d.Entries(n, now, count) {
		return false
	}
	if now.Len() > 0 {
		n.At(dst).Set(now)
	}
	return true
}

// namedKeys reads a list of keys of old, each followed by a patch if patched.
func (x *patcher) namedKeys(n *plan.Node, now, old, named reflect.Value, patched bool) bool {
	d, keyNode := x.d, n.Key.Only().Node
	p := keyNode.Borrow()
	defer keyNode.GiveBack(p)
	for key := keyNode.At(p); ; named.SetMapIndex(key, reflect.ValueOf(true)) {
		more, ok := d.Bit()
		if !more {
			return ok
		}
		at := x.r.Pos
		if !d.MapKey(n, p) {
			return false
		}
		switch value := old.MapIndex(key); {
		case !value.IsValid():
			ok = x.wrongBase("has no such key")
		case named.MapIndex(key).IsValid():
			ok = d.Fail(fault.ErrInvalid, at, "the key is repeated")
		case patched:
			elem := n.Elem.Only().Node
			was := elem.Borrow()
			elem.At(was).Set(value)
			ok = x.deriveEntry(n, now, key, was, true)
			elem.GiveBack(was)
		}
		if !ok {
			return d.In(n.KeyStep(p))
		}
	}
}

// cloneEntries copies the entries of old to now, unless their keys are in except.
func (x *patcher) cloneEntries(n *plan.Node, now, old, except reflect.Value) bool {
	entries := n.EntriesOf(old)
	defer entries.Release()
	for i := range entries.Len() {
		p, value := entries.At(i)
		key := n.Key.Only().Node.At(p)
		if (!except.IsValid() || !except.MapIndex(key).IsValid()) && !x.deriveEntry(n, now, key, value, false) {
			// Entries come in a random order, so a path inside one would differ from run to run.
			return x.d.At("[]")
		}
	}
	return true
}

func (x *patcher) deriveEntry(n *plan.Node, now, key reflect.Value, base unsafe.Pointer, patched bool) bool {
	elem := n.Elem.Only().Node
	dst := elem.Borrow()
	defer elem.GiveBack(dst)
	ok := x.nested(n.Elem, dst, base, patched)
	if ok {
		now.SetMapIndex(key, elem.At(dst))
	}
	return ok
}
