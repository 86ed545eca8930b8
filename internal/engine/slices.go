package engine

import (
	"math"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

const (
	emptyElement = "a translated element took no bits, so nothing would bound the count; write at least one"
	shortElement = "with count=rest, an element must take 8 bits or more, and its translator took fewer"
)

func (e *Encoder) slice(n *plan.Node, p unsafe.Pointer) bool {
	list := mem.ElementsAt(p)
	if !e.length(n.Length, list.Len) {
		return false
	}
	if list.Len > 0 {
		ok := e.Descend() && e.Elements(n, list)
		e.Ascend()
		if !ok {
			return false
		}
	}
	if n.Length.Extent == desc.Terminated {
		e.w.Fixed(uint64(n.Length.End), 1)
	}
	if e.keys != nil {
		e.fault = e.keys.Unique(n, list, fault.ErrRange, e.offset())
	}
	return e.fault == nil
}

func (d *Decoder) slice(n *plan.Node, p unsafe.Pointer) bool {
	read := d.countedSlice
	if n.Length.Extent == desc.Terminated || n.Length.Extent == desc.Rest && n.RestElemBytes == 0 {
		read = d.growingSlice
	}
	if !read(n, p) {
		return false
	}
	list := mem.ElementsAt(p)
	return d.keys == nil || d.SetFault(d.keys.Unique(n, list, fault.ErrInvalid, d.r.Pos))
}

func (d *Decoder) countedSlice(n *plan.Node, p unsafe.Pointer) bool {
	count, ok := d.elementCount(n)
	if !ok || !d.Charge(count, n.Elem.Size) {
		return false
	}
	data := n.Resize(p, int(count), nil)
	if count == 0 {
		return true
	}
	ok = d.Descend() && d.Elements(n, mem.Elements{Data: data, Len: int(count)}, 0)
	d.Ascend()
	return ok
}

// growingSlice reads elements up to the slice's end byte, or to the end of the input.
func (d *Decoder) growingSlice(n *plan.Node, p unsafe.Pointer) bool {
	takesRest := n.Length.Extent == desc.Rest
	for count := 0; ; count++ {
		switch hasMore := d.r.HasBytes(1); {
		case !hasMore && takesRest:
			mem.SetLength(p, count)
			return true
		case !hasMore:
			return d.Truncated(d.r.Pos)
		case !takesRest && d.r.Data[d.r.Pos] == n.Length.End:
			d.r.Pos++
			d.trace.count(End, d.r.Mark(), uint64(count))
			mem.SetLength(p, count)
			return true
		}
		if uint64(count) == n.Length.Max {
			return d.Fail(fault.ErrInvalid, d.r.Pos, tooLong, count+1, n.Length.Max)
		}
		if !d.Charge(plan.GrowthCost, n.Elem.Size) {
			return false
		}
		if count == mem.ElementsAt(p).Len {
			n.Resize(p, count+1, nil)
		}
		before := d.r.Mark().Bits()
		ok := d.Descend() && d.element(n.Elem, mem.ElementsAt(p).Data, count)
		d.Ascend()
		if !ok {
			return false
		}
		if !d.advanced(n, before) {
			return d.In(fault.Index(count))
		}
	}
}

// elementCount reads the length of a slice or map, and checks it against the input.
func (d *Decoder) elementCount(n *plan.Node) (uint64, bool) {
	at := d.r.Pos
	count, ok := d.countOf(n)
	if !ok || !d.InputHolds(count, max(n.ElemBits, 1), at) {
		return 0, false
	}
	if count > math.MaxInt {
		return 0, d.Fail(fault.ErrInvalid, at, "a count of %d does not fit an int", count)
	}
	d.trace.count(Length, d.r.Mark(), count)
	return count, true
}

// countOf is length for a slice or map.
func (d *Decoder) countOf(n *plan.Node) (uint64, bool) {
	if n.Length.Extent != desc.Rest {
		return d.length(n.Length)
	}
	count := n.RestCount(len(d.r.Data) - d.r.Pos)
	if count > n.Length.Max {
		return 0, d.Fail(fault.ErrInvalid, d.r.Pos, tooLong, count, n.Length.Max)
	}
	return count, true
}

// Elements writes elements of the slice n. Each must take the bits that the slice
// needs of it, and must not look like the slice's end.
func (e *Encoder) Elements(n *plan.Node, list mem.Elements) bool {
	terminated := n.Length.Extent == desc.Terminated
	if n.ElemBits >= n.Length.NeededElemBits() && !terminated {
		return e.elements(n.Elem, list)
	}
	for i := range list.Len {
		before := e.w.Mark()
		ok := e.Record(n.Elem, mem.Index(list.Data, i, n.Elem.Size)) && e.advanced(n, before.Bits())
		if ok && terminated {
			ok = e.differsFromEnd(n, before.Pos)
		}
		if !ok {
			return e.In(fault.Index(i))
		}
	}
	return true
}

// Elements reads the elements of the slice n from index first on, which InputHolds
// has found room for.
func (d *Decoder) Elements(n *plan.Node, list mem.Elements, first int) bool {
	if n.ElemBits >= n.Length.NeededElemBits() {
		return d.elements(n.Elem, list, first, n.ElemBits)
	}
	d.owed += uint64(list.Len - first)
	for i := first; i < list.Len; i++ {
		d.owed--
		before := d.r.Mark().Bits()
		if !d.element(n.Elem, list.Data, i) {
			return false
		}
		if !d.advanced(n, before) {
			return d.In(fault.Index(i))
		}
	}
	return true
}

// advanced checks that an element of no known least size took the bits that its container n needs.
func (e *Encoder) advanced(n *plan.Node, before uint64) bool {
	if e.w.Mark().Bits()-before < n.Length.NeededElemBits() {
		return e.fail(fault.ErrType, "%s", whyTooShort(n))
	}
	return true
}

func (d *Decoder) advanced(n *plan.Node, before uint64) bool {
	if d.r.Mark().Bits()-before < n.Length.NeededElemBits() {
		return d.Fail(fault.ErrType, d.r.Pos, "%s", whyTooShort(n))
	}
	return true
}

func whyTooShort(n *plan.Node) string {
	if n.Length.Extent == desc.Rest {
		return shortElement
	}
	return emptyElement
}

// elements writes records that lie one after another.
func (e *Encoder) elements(r *plan.Record, list mem.Elements) bool {
	if coder := e.coderOf(r); coder != nil && list.Len > 0 {
		if coder.Put(&e.w, list.Data, list.Len, e.allowance()) {
			return true
		}
		return e.afterDecline(func() bool { return e.elements(r, list) })
	}
	for i := range list.Len {
		if !e.Record(r, mem.Index(list.Data, i, r.Size)) {
			return e.In(fault.Index(i))
		}
	}
	return true
}

// elements reads the records from index first on. Each takes at least the given bits, which
// are set aside for it until its turn comes.
func (d *Decoder) elements(r *plan.Record, list mem.Elements, first int, each uint64) bool {
	if coder := d.coderOf(r); coder != nil && first < list.Len {
		if d.get(coder, mem.Index(list.Data, first, r.Size), list.Len-first, 0) {
			return true
		}
		return d.afterDecline(func() bool { return d.elements(r, list, first, each) })
	}
	d.owed += uint64(list.Len-first) * each
	for i := first; i < list.Len; i++ {
		d.owed -= each
		if !d.element(r, list.Data, i) {
			return false
		}
	}
	return true
}

func (d *Decoder) element(r *plan.Record, data unsafe.Pointer, i int) bool {
	if d.trace != nil {
		d.trace.enter(fault.Index(i), "[]")
	}
	if !d.Record(r, mem.Index(data, i, r.Size)) {
		return d.In(fault.Index(i))
	}
	d.trace.leave()
	return true
}
