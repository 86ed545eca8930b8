package steps

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// An elements writes and reads one or more records that lie one after another.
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
	el.size = pr.size
	el.put = putEach
	el.get = getEach
	first := one.first
	whole := len(one.items) == 1 && first.size == pr.size
	isOneBool := one.kind == &bitInts && whole && first.width == 1 && first.number.Go.Family == quant.Bool
	switch {
	case one.kind == &copies && whole:
		el.put = putVerbatim
		el.get = getVerbatim
	case isOneBool:
		el.put = putBools
		el.get = getBools
		el.flip = first.base * everyByte
	case one.loops && len(one.items) <= maxBatch/2 && !options.NoBatches:
		el.put = putBatches
		el.get = getBatches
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
		el.put = putCells
		el.get = getCells
	}
}

func putEach(w out, el *elements, p unsafe.Pointer, count int, at scope) out {
	s := &el.program.whole
	for i := range count {
		if w.lacks(s.room) {
			w = w.grow(s.room)
			if w.declined() {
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
		w = w.grow(size)
		if w.declined() {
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
		k.buf = w.buf
		k.pos = w.pos
		k.end = w.end
		k.out.last = w.last
		k.left = count - done
		el.cells.put(&k, mem.Index(p, done, el.size))
		w.pos = k.pos
		w.last = k.out.last
		done = count - k.left
		if done < count {
			w = w.call(&el.program.whole, mem.Index(p, done, el.size), at)
		}
	}
	return w
}

func getCells(r in, el *elements, p unsafe.Pointer, count int, src source) in {
	for done := 0; done < count && !r.declined(); done++ {
		var k cellGet
		k.buf = r.buf
		k.pos = r.pos
		k.end = r.end
		k.in.last = r.last
		k.left = count - done
		k.st = src.state
		k.tail = src.tail
		el.cells.get(&k, mem.Index(p, done, el.size))
		r.pos = k.pos
		r.last = k.in.last
		done = count - k.left
		if done < count {
			r = getEach(r, el, mem.Index(p, done, el.size), 1, src)
		}
	}
	return r
}
