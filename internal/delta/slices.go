package delta

import (
	"math"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// The edits of a reshaped slice, as they are written: first bit lowest.
const (
	editPatch  = 0b0
	editInsert = 0b01
	editJump   = 0b11
)

// needsCheck reports whether the slice n has a fixed count or an end byte. A patch
// does not show whether the new slice has that count, or is free of that byte. Nor does it
// show whether each translated element is long enough for count=rest.
func needsCheck(n *plan.Node) bool {
	mayBeTooShort := n.Length.Extent == desc.Rest && n.ElemBits < n.Length.NeededElemBits()
	return n.Length.Extent == desc.Fixed || n.Length.Extent == desc.Terminated || mayBeTooShort
}

func (x *differ) slice(n *plan.Node, base, v unsafe.Pointer) outcome {
	old, now := mem.ElementsAt(base), mem.ElementsAt(v)
	ok := uint64(now.Len) <= n.Length.Max
	if ok && needsCheck(n) {
		ok = x.passes(engine.CheckSlice, x.nodes[n.ID].holder, v)
	}
	if !ok || now.Len > 0 && !x.e.Descend() {
		return failed
	}
	if n.Length.Extent != desc.Fixed { // whose elements are in the least size of what holds it
		x.leastWhole += uint64(now.Len) * n.ElemBits
	}
	reshaped, top := old.Len != now.Len, len(x.keys.matches)
	matches, ok := x.keys.match(n, old, now)
	if !ok {
		return failed
	}
	for i, j := range matches {
		reshaped = reshaped || i != j
	}
	start := x.save()
	if reshaped {
		x.put(1, 1)
		x.count(uint64(now.Len))
	} else {
		x.put(0, 1)
	}
	result := x.edit(n, old, now, matches, reshaped)
	x.keys.matches = x.keys.matches[:top]
	if now.Len > 0 {
		x.e.Ascend()
	}
	return x.settle(start, result)
}

func (x *patcher) slice(n *plan.Node, dst, base unsafe.Pointer) bool {
	d, old, at := x.d, mem.ElementsAt(base), x.r.Pos
	count := uint64(old.Len)
	reshaped, ok := d.Bit()
	if reshaped {
		count, ok = x.count(min(n.Length.Max, math.MaxInt))
	}
	// Only elements beyond the base's length are charged. The base's memory has been paid for
	// already, and each of its elements can be used only once.
	extra := count - min(count, uint64(old.Len))
	if !ok || !d.InputHolds(extra, max(n.ElemBits, 1), at) || !d.Charge(extra, n.Elem.Size) {
		return false
	}
	if count > 0 {
		now, owed := mem.Elements{Len: int(count)}, d.Owed()
		if !reshaped && x.nodes[n.Elem.Only().Node.ID].selfContained {
			now = copyOfSlice(n, dst, base)
			old = now
		} else {
			now.Data = n.Resize(dst, now.Len, nil)
		}
		ok = d.Descend() && x.edit(n, now, old, reshaped) && d.SetFault(x.keys.Unique(n, now, fault.ErrInvalid, x.r.Pos))
		d.Ascend()
		d.SetOwed(owed)
	}
	return ok && (!needsCheck(n) || x.passes(engine.CheckSlice, x.nodes[n.ID].holder, dst))
}

// edit writes the runs and edits that make now of old.
func (x *differ) edit(n *plan.Node, old, now mem.Elements, matches []int, reshaped bool) outcome {
	elem, size := n.Elem.Only(), n.Elem.Size
	alike := x.nodes[elem.Node.ID].likeness
	result, run, cursor := same, 0, 0
	if reshaped {
		result = changed
	}
	endRun := func(edit uint64, width uint) {
		x.count(uint64(run))
		if reshaped {
			x.put(edit, width)
		}
	}
	for i := 0; i < now.Len; {
		j := sourceOf(i, matches, old)
		if j < 0 {
			first := i
			for i < now.Len && sourceOf(i, matches, old) < 0 {
				i++
			}
			endRun(editInsert, 2)
			x.count(uint64(i - first - 1))
			x.flush()
			if !x.e.Elements(n, mem.Elements{Data: mem.Index(now.Data, first, size), Len: i - first}) {
				return failed
			}
			run = 0
			continue
		}
		if j != cursor {
			endRun(editJump, 2)
			x.count(wire.Zigzag(uint64(j-cursor)) - 1)
			run = 0
		}
		from := mem.Index(old.Data, j, size)
		to := mem.Index(now.Data, i, size)
		i++
		cursor = j + 1
		if alike != nil && alike.same(from, to) {
			run++
			continue
		}
		before := x.save()
		endRun(editPatch, 1)
		switch x.settle(before, x.field(elem, from, to)) {
		case same:
			run++
		case changed:
			result = changed
			run = 0
		case failed:
			return failed
		}
	}
	if result == changed && run > 0 {
		x.count(uint64(run))
	}
	return result
}

// An editor is the state of a patcher within one array or slice.
type editor struct {
	*patcher
	n        *plan.Node
	now, old mem.Elements
	done     int    // elements of now
	cursor   int    // in old
	used     []bool // by index in old, once the cursor has jumped
	owed     uint64 // by the decoder on entry
}

func (x *patcher) edit(n *plan.Node, now, old mem.Elements, reshaped bool) bool {
	ed := editor{patcher: x, n: n, now: now, old: old, owed: x.d.Owed()}
	for ed.done < now.Len {
		run, ok := x.count(uint64(now.Len - ed.done))
		if ok && !reshaped && now == old { // they are in place already
			ed.done += int(run)
			ed.cursor += int(run)
			run = 0
		}
		for ; ok && run > 0; run-- {
			ok = ed.take(false)
		}
		if !ok || ed.done < now.Len && !ed.apply(reshaped) {
			return false
		}
	}
	return true
}

// apply reads and applies one edit.
func (ed *editor) apply(reshaped bool) bool {
	var other, jumps bool
	ok := true
	if reshaped {
		other, ok = ed.d.Bit()
	}
	if other {
		jumps, ok = ed.d.Bit()
	}
	switch {
	case !ok:
		return false
	case !other:
		return ed.take(true)
	case jumps:
		return ed.jump()
	}
	at, first := ed.r.Pos, ed.done
	count, ok := ed.count(uint64(ed.now.Len - ed.done - 1))
	ed.done += int(count + 1)
	ed.owe()
	return ok && ed.d.InputHolds(count+1, max(ed.n.ElemBits, 1), at) && ed.d.Elements(ed.n, mem.Elements{Data: ed.now.Data, Len: ed.done}, first)
}

// owe sets apart input for the elements to come that the base cannot supply.
func (ed *editor) owe() {
	ed.d.SetOwed(ed.owed + uint64(max(ed.now.Len-ed.done-ed.old.Len, 0))*ed.n.ElemBits)
}

func (ed *editor) jump() bool {
	z, ok := ed.count(2 * uint64(ed.old.Len))
	if !ok {
		return false
	}
	if ed.used == nil {
		ed.used = make([]bool, ed.old.Len)
		for i := range ed.cursor {
			ed.used[i] = true
		}
	}
	to := int64(ed.cursor) + int64(wire.Unzigzag(z+1))
	if to < 0 || to >= int64(ed.old.Len) {
		return ed.wrongBase("has no such element")
	}
	ed.cursor = int(to)
	return true
}

// take makes the next element of now from the element of old at the cursor.
func (ed *editor) take(patched bool) bool {
	i, j, size := ed.done, ed.cursor, ed.n.Elem.Size
	if j >= ed.old.Len {
		return ed.wrongBase("has too few elements")
	}
	if ed.used != nil {
		if ed.used[j] {
			return ed.d.Fail(fault.ErrInvalid, ed.r.Pos, "element %d of the base is used twice", j)
		}
		ed.used[j] = true
	}
	ed.done = i + 1
	ed.cursor = j + 1
	ed.owe()
	if !ed.derive(ed.n.Elem.Only(), mem.Index(ed.now.Data, i, size), mem.Index(ed.old.Data, j, size), patched) {
		return ed.d.In(fault.Index(i))
	}
	return true
}
