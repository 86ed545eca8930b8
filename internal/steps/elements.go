package steps

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// An elements writes and reads records that lie one after another, one at least.
type elements struct {
	put func(w out, el *elements, p unsafe.Pointer, count int, at scope) out
	get func(r in, el *elements, p unsafe.Pointer, count int, src source) in

	size    uintptr // of a record, in bytes
	program *Program
	flip    uint64   // for bools: 1 in each byte if the bit is set for false
	batches []step   // batches[n-1] does n records in one call
	cells   *cellRun // or nil
}

const maxBatch = 8 // records

// link looks for a quicker way than to run the program for each record.
func (el *elements) link(options Options) {
	pr, one := el.program, &el.program.whole
	el.size, el.put, el.get = pr.size, putEach, getEach
	first := one.first
	whole := len(one.items) == 1 && first.size == pr.size
	switch {
	case one.kind == &copies && whole:
		el.put, el.get = putVerbatim, getVerbatim
	case one.kind == &bitInts && whole && first.width == 1 && first.number.Go.Family == quant.Bool:
		el.put, el.get, el.flip = putBools, getBools, first.base*everyByte
	case one.loops && len(one.items) <= maxBatch/2 && !options.NoBatches:
		el.put, el.get = putBatches, getBatches
		var items []item
		for n := 1; n <= maxBatch && (n == 1 || n*one.room <= maxRoom); n++ {
			for _, it := range one.items {
				it.offset += uintptr(n-1) * pr.size
				items = append(items, it)
			}
			batch := step{op: one.op, kind: one.kind, room: n * one.room, items: slices.Clone(items)}
			batch.link()
			el.batches = append(el.batches, batch)
		}
	case el.cells != nil:
		el.put, el.get = putCells, getCells
	}
}

func putEach(w out, el *elements, p unsafe.Pointer, count int, at scope) out {
	s := &el.program.whole
	for i := range count {
		if w.lacks(s.room) {
			if w = w.grow(s.room); w.declined() {
				break
			}
		}
		w = s.put(w, s.first, mem.Index(p, i, el.size), at)
	}
	return w
}

func getEach(r in, el *elements, p unsafe.Pointer, count int, src source) in {
	s := &el.program.whole
	for i := 0; i < count && !r.declined(); i++ {
		r = s.get(r, s.first, mem.Index(p, i, el.size), src)
	}
	return r
}

// putVerbatim is for records whose memory is their encoding.
func putVerbatim(w out, el *elements, p unsafe.Pointer, count int, _ scope) out {
	size := count * int(el.size)
	if w.lacks(size) {
		if w = w.grow(size); w.declined() {
			return w
		}
	}
	if uint(size-4) <= 16-4 {
		mem.MoveShort(w.next(), p, size)
	} else {
		mem.Move(w.next(), p, size)
	}
	w.pos += size
	return w
}

func getVerbatim(r in, el *elements, p unsafe.Pointer, count int, _ source) in {
	size := count * int(el.size)
	switch {
	case size > r.end-r.pos:
		return declinedIn()
	case uint(size-4) <= 16-4:
		mem.MoveShort(p, r.next(), size)
	default:
		mem.Move(p, r.next(), size)
	}
	r.pos += size
	return r
}

// putBatches is for records that are one step of a few items.
func putBatches(w out, el *elements, p unsafe.Pointer, count int, at scope) out {
	for done := 0; done < count; done += len(el.batches) {
		w = w.call(&el.batches[min(count-done, len(el.batches))-1], mem.Index(p, done, el.size), at)
	}
	return w
}

func getBatches(r in, el *elements, p unsafe.Pointer, count int, src source) in {
	for done := 0; done < count && !r.declined(); done += len(el.batches) {
		s := &el.batches[min(count-done, len(el.batches))-1]
		r = s.get(r, s.first, mem.Index(p, done, el.size), src)
	}
	return r
}

// putCells leaves to the program each record at which the cells stop.
func putCells(w out, el *elements, p unsafe.Pointer, count int, at scope) out {
	for done := 0; done < count; done++ {
		var k cellPut // to copy a cursor whole would wait on the stores of its parts
		k.buf, k.pos, k.end, k.out.last, k.left = w.buf, w.pos, w.end, w.last, count-done
		el.cells.put(&k, mem.Index(p, done, el.size))
		if w.pos, w.last, done = k.pos, k.out.last, count-k.left; done < count {
			w = w.call(&el.program.whole, mem.Index(p, done, el.size), at)
		}
	}
	return w
}

func getCells(r in, el *elements, p unsafe.Pointer, count int, src source) in {
	for done := 0; done < count && !r.declined(); done++ {
		var k cellGet
		k.buf, k.pos, k.end, k.in.last, k.left, k.st, k.tail = r.buf, r.pos, r.end, r.last, count-done, src.state, src.tail
		el.cells.get(&k, mem.Index(p, done, el.size))
		if r.pos, r.last, done = k.pos, k.in.last, count-k.left; done < count {
			r = getEach(r, el, mem.Index(p, done, el.size), 1, src)
		}
	}
	return r
}
