package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// An elements writes and reads records that lie one after another.
type elements struct {
	program  *Program
	verbatim bool // their memory is their encoding

	bools bool   // each is one bool in one bit
	flip  uint64 // 1 in each byte if that bit is set for false

	// batches[n-1] does n records in one call, if the program is one step.
	batches []step
}

const (
	maxBatch  = 8 // records
	everyByte = 0x0101010101010101
)

// link looks for a quicker way than to run the program for each record.
func (el *elements) link() {
	pr := el.program
	if pr.header.active || len(pr.steps) != 1 {
		return
	}
	one := pr.steps[0]
	first := &one.items[0]
	whole := len(one.items) == 1 && first.size == pr.size
	switch {
	case one.kind == &copies && whole:
		el.verbatim = true
	case one.kind == &bitInts && whole && first.width == 1 && first.number.Go.Family == quant.Bool:
		el.bools, el.flip = true, first.base*everyByte
	case one.kind != &aligns && one.kind != &records && len(one.items) <= maxBatch/2:
		var items []item
		for n := 1; n <= maxBatch && (n == 1 || n*one.room <= maxRoom); n++ {
			for _, it := range one.items {
				it.offset += uintptr(n-1) * pr.size
				items = append(items, it)
			}
			el.batches = append(el.batches, step{op: one.op, kind: one.kind, room: n * one.room, items: items})
		}
	}
}

func (el *elements) put(w out, p unsafe.Pointer, count int, at scope) out {
	size := el.program.size
	switch {
	case count == 0:
		return w
	case el.verbatim:
		total := count * int(size)
		if w.lacks(total) {
			if w = w.grow(total); w.declined() {
				return w
			}
		}
		mem.Move(w.next(), p, total)
		w.pos += total
		return w
	case el.bools:
		return el.putBools(w, p, count)
	case el.batches == nil:
		return el.program.put(w, p, count, at)
	}
	for done := 0; done < count; done += len(el.batches) {
		w = el.batches[min(count-done, len(el.batches))-1].call(w, mem.Index(p, done, size), at)
	}
	return w
}

func (el *elements) get(r in, p unsafe.Pointer, count int, st *state) in {
	size := el.program.size
	switch {
	case count == 0:
		return r
	case el.verbatim:
		total := count * int(size)
		if total > r.end-r.pos {
			return declinedIn()
		}
		mem.Move(p, r.next(), total)
		r.pos += total
		return r
	case el.bools:
		return el.getBools(r, p, count)
	case el.batches == nil:
		return el.program.get(r, p, count, st)
	}
	for done := 0; done < count && !r.declined(); done += len(el.batches) {
		s := &el.batches[min(count-done, len(el.batches))-1]
		r = s.get(s, r, mem.Index(p, done, size), st)
	}
	return r
}

// packBools returns the low bit of each byte of v, which the product gathers in its top byte.
func packBools(v uint64) uint64 { return v * 0x0102040810204080 >> 56 }

// unpackBools undoes packBools. Byte i keeps bit i, and the sum carries that to its top.
func unpackBools(v uint64) uint64 {
	return (v&0xff*everyByte&0x8040201008040201 + 0x7f*everyByte) >> 7 & everyByte
}

func (el *elements) putBools(w out, p unsafe.Pointer, count int) out {
	if w.lacks(count/8 + 2*wide) {
		if w = w.grow(count/8 + 2*wide); w.declined() {
			return w
		}
	}
	for done := 0; done < count; done += maxRun {
		var run uint64
		bools, n := unsafe.Add(p, done), min(count-done, maxRun)
		if n >= 8 {
			// The last eight may overlap those before them, which does no harm.
			for i := 0; i < n; i += 8 {
				at := min(i, n-8)
				run |= packBools(mem.Get64(unsafe.Add(bools, at))^el.flip) << (at & 63)
			}
		} else {
			for i := range n {
				run |= (uint64(*(*byte)(unsafe.Add(bools, i))) ^ el.flip&1) << (i & 63)
			}
		}
		w = w.bits(run, uint64(n))
	}
	return w
}

func (el *elements) getBools(r in, p unsafe.Pointer, count int) in {
	for done := 0; done < count && !r.declined(); done += maxRun {
		run, bools, n := r.window(r.peek()), unsafe.Add(p, done), min(count-done, maxRun)
		if n >= 8 {
			for i := 0; i < n; i += 8 {
				at := min(i, n-8)
				mem.Put64(unsafe.Add(bools, at), unpackBools(run>>(at&63))^el.flip)
			}
		} else {
			for i := range n {
				*(*byte)(unsafe.Add(bools, i)) = byte(run>>(i&63)^el.flip) & 1
			}
		}
		r = r.skip(uint64(n))
	}
	return r
}

// arrays is the op of an array that is not laid flat. An item's span is its length.
var arrays = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			w = it.elements.put(w, unsafe.Add(p, it.offset), int(it.span), at)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := 0; i < len(s.items) && !r.declined(); i++ {
			it := &s.items[i]
			r = it.elements.get(r, unsafe.Add(p, it.offset), int(it.span), st)
		}
		return r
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
// that each element promises, and its size is that of an element.
var lists = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			list := mem.ElementsAt(unsafe.Add(p, it.offset))
			if uint64(list.Len) < it.short && !w.lacks(1) {
				*(*byte)(w.next()) = byte(list.Len)
				w.pos++
			} else {
				w = w.length(it.node.Length, list.Len, 0, at)
			}
			if list.Len == 0 {
				continue
			}
			if at.depth == 0 {
				return declinedOut()
			}
			w = it.elements.put(w, list.Data, list.Len, scope{depth: at.depth - 1})
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it, list := &s.items[i], unsafe.Add(p, s.items[i].offset)
			count, short := r.shortLength(it)
			if short {
				r.pos++
			} else if r, count = r.length(it.node.Length, st); r.declined() || uint64(count) > 8*uint64(r.end-r.pos)+7 {
				return declinedIn()
			}
			if count == 0 {
				mem.SetLength(list, 0)
				continue
			}
			if st.depth == 0 || !st.promise(count, it.width) || !st.charge(uint64(count), it.size) {
				return declinedIn()
			}
			// A slice that only shrinks, or whose elements are overwritten, needs no call.
			if count <= mem.ElementsAt(list).Len || it.reusable && count <= mem.Capacity(list) {
				mem.SetLength(list, count)
			} else {
				it.node.Resize(list, count, &st.arena)
			}
			st.depth--
			if r = it.elements.get(r, mem.ElementsAt(list).Data, count, st); r.declined() {
				return r
			}
			st.depth++
		}
		return r
	},
}

// endedLists is the op of slices that an end byte follows.
var endedLists = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			list, l := mem.ElementsAt(unsafe.Add(p, it.offset)), it.node.Length
			if uint64(list.Len) > l.Max || list.Len > 0 && at.depth == 0 {
				return declinedOut()
			}
			for j := range list.Len {
				start := w.pos
				w = it.target.call(w, mem.Index(list.Data, j, it.size), scope{depth: at.depth - 1})
				if w.declined() || *(*byte)(unsafe.Add(w.buf, start)) == l.End {
					return declinedOut()
				}
			}
			if w.lacks(wide) {
				if w = w.grow(wide); w.declined() {
					return w
				}
			}
			w = w.fixed(uint64(l.End), 1)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it, list := &s.items[i], unsafe.Add(p, s.items[i].offset)
			l, count := it.node.Length, 0
			st.depth--
			for ; r.pos < r.end && *(*byte)(r.next()) != l.End; count++ {
				if st.depth < 0 || uint64(count) == l.Max || !st.charge(plan.GrowthCost, it.size) {
					return declinedIn()
				}
				if count == mem.ElementsAt(list).Len {
					if it.reusable && count < mem.Capacity(list) {
						mem.SetLength(list, count+1)
					} else {
						it.node.Resize(list, count+1, nil)
					}
				}
				r = it.target.get(it.target, r, mem.Index(mem.ElementsAt(list).Data, count, it.size), st)
			}
			st.depth++
			mem.SetLength(list, count)
			if r.pos++; r.declined() {
				return r
			}
		}
		return r
	},
}
