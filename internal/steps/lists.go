package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// arrays is the op of an array that is not laid flat. An item's span is its length, which is not 0.
var arrays = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		return it.elements.put(w, it.elements, unsafe.Add(p, it.offset), int(it.span), at)
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		return it.elements.get(r, it.elements, unsafe.Add(p, it.offset), int(it.span), src)
	},
}

// promise takes from the input the least that count elements need, of each bits.
// Every bit belongs to one element at most, however they nest, so nothing is
// allocated for counts that the input cannot hold.
func (st *state) promise(count int, each uint64) bool {
	high, total := mul64(uint64(count), each)
	st.bits, high = sub64(st.bits, total, high)
	return high == 0
}

// lists is the op of slices that have no end byte. An item's width is the bits
// that each element promises, and its size is the size of an element.
var lists = op{put: putList, get: getList, touchesBits: true}

func putList(w out, it *item, p unsafe.Pointer, at scope) out {
	list := mem.ElementsAt(unsafe.Add(p, it.offset))
	if uint64(list.Len) < it.short {
		w = w.fixed(uint64(list.Len), 1)
	} else {
		w = w.length(it.node.Length, list.Len, 0, at)
	}
	switch {
	case list.Len == 0:
		return w
	case at.depth == 0:
		return declinedOut()
	default:
		return it.elements.put(w, it.elements, list.Data, list.Len, scope{depth: at.depth - 1})
	}
}

func getList(r in, it *item, p unsafe.Pointer, src source) in {
	list := unsafe.Add(p, it.offset)
	count, short := r.shortLength(it)
	if short {
		r.pos++
	} else {
		r, count = r.count(it.node, src)
		// Each element takes a bit at least, and an open flag byte holds 7 at most.
		if r.declined() || uint64(count) > 8*uint64(r.end-r.pos)+7 {
			return declinedIn()
		}
	}
	if count == 0 {
		mem.SetLength(list, 0)
		return r
	}
	if src.depth == 0 || !src.promise(count, it.width) || !src.charge(uint64(count), it.size) {
		return declinedIn()
	}
	// A slice whose elements are overwritten, or that only shrinks, needs no call.
	if it.reusable && count <= mem.Capacity(list) || count <= mem.ElementsAt(list).Len {
		mem.SetLength(list, count)
	} else {
		it.node.Resize(list, count, &src.arena)
	}
	src.depth--
	r = it.elements.get(r, it.elements, mem.ElementsAt(list).Data, count, src)
	src.depth++
	return r
}

// count is length for the slice n.
func (r in) count(n *plan.Node, src source) (_ in, count int) {
	if n.Length.Extent != desc.Rest {
		return r.length(n.Length, src)
	}
	if r.declined() || n.RestCount(r.end-r.pos) > n.Length.Max {
		return declinedIn(), 0
	}
	return r, int(n.RestCount(r.end - r.pos))
}

// restLists is the op of slices with count=rest whose elements differ in size.
var restLists = op{put: putList, touchesBits: true,
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		list := unsafe.Add(p, it.offset)
		count := 0
		src.depth--
		for ; r.pos < r.end; count++ {
			r = getAnother(r, it, list, count, src)
		}
		src.depth++
		if r.declined() {
			return r // the last element that was counted may not be there
		}
		mem.SetLength(list, count)
		return r
	},
}

// getAnother reads the element that follows the first count, for a slice that grows as it is read.
func getAnother(r in, it *item, list unsafe.Pointer, count int, src source) in {
	if src.depth < 0 || uint64(count) == it.node.Length.Max || !src.charge(plan.GrowthCost, it.size) {
		return declinedIn()
	}
	if count == mem.ElementsAt(list).Len {
		if it.reusable && count < mem.Capacity(list) {
			mem.SetLength(list, count+1)
		} else {
			it.node.Resize(list, count+1, nil)
		}
	}
	return it.target.get(r, it.target.first, mem.Index(mem.ElementsAt(list).Data, count, it.size), src)
}

// endedLists is the op of slices that an end byte follows.
var endedLists = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		list := mem.ElementsAt(unsafe.Add(p, it.offset))
		l := it.node.Length
		if uint64(list.Len) > l.Max || list.Len > 0 && at.depth == 0 {
			return declinedOut()
		}
		for i := range list.Len {
			start := w.pos
			w = w.call(it.target, mem.Index(list.Data, i, it.size), scope{depth: at.depth - 1})
			if w.declined() || *(*byte)(unsafe.Add(w.buf, start)) == l.End {
				return declinedOut()
			}
		}
		if w.lacks(storeSize) {
			w = w.grow(storeSize)
			if w.declined() {
				return w
			}
		}
		return w.fixed(uint64(l.End), 1)
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		list := unsafe.Add(p, it.offset)
		l := it.node.Length
		count := 0
		src.depth--
		for ; r.pos < r.end && *(*byte)(r.next()) != l.End; count++ {
			r = getAnother(r, it, list, count, src)
		}
		src.depth++
		r.pos++
		if r.declined() {
			return r // an element or the end byte is missing, so the count is not the length
		}
		mem.SetLength(list, count)
		return r
	},
}
