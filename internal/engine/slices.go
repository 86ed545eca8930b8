package engine

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
)

func indexStep(i int) string { return "[" + strconv.Itoa(i) + "]" }

const emptyElement = "a translated element took no bits, so nothing would bound the count; write at least one"

func (e *Encoder) slice(n *node, p unsafe.Pointer) bool {
	data, count := sliceAt(p)
	if !e.length(n.Format, n.MaxLen, count) {
		return false
	}
	if count == 0 {
		return true
	}
	ok := e.descend() && e.countedElements(n, data, count)
	e.depth--
	if ok && e.keys != nil && n.identity != nil {
		e.fault = e.keys.unique(n, data, count, e.env, fault.ErrRange, e.offset())
		return e.fault == nil
	}
	return ok
}

func (d *Decoder) slice(n *node, p unsafe.Pointer) bool {
	count, ok := d.count(n)
	if !ok || !d.charge(count, n.elem.size) {
		return false
	}
	data := n.resize(p, int(count))
	if count == 0 {
		return true
	}
	ok = d.descend() && d.countedElements(n, data, 0, int(count))
	d.depth--
	return ok && (d.keys == nil || d.unique(n, data, int(count)))
}

// countedElements writes elements of the slice n, each of which must take a bit.
func (e *Encoder) countedElements(n *node, data unsafe.Pointer, count int) bool {
	if n.elemBits > 0 {
		return e.elements(n.elem, data, count)
	}
	for i := range count {
		before := e.w.Mark().Bits()
		if !e.record(n.elem, index(data, i, n.elem.size)) || !e.advanced(before) {
			return e.in(indexStep(i))
		}
	}
	return true
}

// countedElements reads count elements, from index first on, that holds has
// found room for.
func (d *Decoder) countedElements(n *node, data unsafe.Pointer, first, count int) bool {
	d.owed += uint64(count) * max(n.elemBits, 1)
	if n.elemBits > 0 && first == 0 {
		return d.elements(n.elem, data, count, n.elemBits)
	}
	for i := first; i < first+count; i++ {
		d.owed -= max(n.elemBits, 1)
		left := d.r.Left()
		if !d.element(n.elem, data, i) {
			return false
		}
		if !d.advanced(left) {
			return d.in(indexStep(i))
		}
	}
	return true
}

// advanced checks that an element of no known least size took a bit.
func (e *Encoder) advanced(before uint64) bool {
	return e.w.Mark().Bits() > before || e.fail(fault.ErrType, emptyElement)
}

func (d *Decoder) advanced(left uint64) bool {
	return d.r.Left() < left || d.fail(fault.ErrType, d.r.Pos, emptyElement)
}

// count reads the length of a slice or map, and checks it against the input.
func (d *Decoder) count(n *node) (uint64, bool) {
	at := d.r.Pos
	count, ok := d.length(n.Format, n.MaxLen)
	if !ok || !d.holds(count, max(n.elemBits, 1), at) {
		return 0, false
	}
	if count > math.MaxInt {
		return 0, d.fail(fault.ErrInvalid, at, "a count of %d does not fit an int", count)
	}
	d.trace.count(Length, d.r.Mark(), count)
	return count, true
}

// resize gives the slice at p a new length, and returns its elements. Those
// past its old length are zero, or will be wholly overwritten.
func (n *node) resize(p unsafe.Pointer, length int) unsafe.Pointer {
	header, elem := (*[]byte)(p), n.elem.only().node
	old := len(*header)
	if !elem.solid {
		data, _ := sliceAt(p)
		for i := old; i < min(length, cap(*header)); i++ {
			elem.wipe(index(data, i, elem.size))
		}
	}
	if length > cap(*header) {
		n.at(p).Grow(length - old)
	}
	*header = (*header)[:length]
	return unsafe.Pointer(unsafe.SliceData(*header))
}

// elements writes count values that lie one after another.
func (e *Encoder) elements(r *record, data unsafe.Pointer, count int) bool {
	done := 0
	switch {
	case r.program == nil:
		for done < count && e.record(r, index(data, done, r.size)) {
			done++
		}
		return done == count || e.in(indexStep(done))
	case r.program.verbatim:
		size := uintptr(count) * r.size
		copy(e.w.Extend(int(size)), bytesAt(data, size))
		return true
	case r.program.oneBool:
		done = e.bools(r.only().node, data, count)
	}
	if done < count {
		done += e.run(r.program, index(data, done, r.size), count-done)
	}
	return done == count || e.in(indexStep(done))
}

// elements reads count values, and pays off owed bits for each as it starts.
func (d *Decoder) elements(r *record, data unsafe.Pointer, count int, owed uint64) bool {
	done := 0
	switch {
	case r.program == nil:
		for ; done < count; done++ {
			if d.owed -= owed; !d.element(r, data, done) {
				return false
			}
		}
	case r.program.verbatim:
		size := uintptr(count) * r.size
		if in, ok := d.r.Next(int(size)); ok {
			copy(bytesAt(data, size), in)
			d.owed -= owed * uint64(count)
			return true
		}
	case r.program.oneBool:
		done = d.bools(r.only().node, data, count)
		d.owed -= owed * uint64(done)
	}
	if done < count {
		done += d.run(r.program, index(data, done, r.size), count-done, owed)
	}
	return done == count || d.in(indexStep(done))
}

func (d *Decoder) element(r *record, data unsafe.Pointer, i int) bool {
	if d.trace != nil {
		d.trace.enter(indexStep(i), "[]")
	}
	if !d.record(r, index(data, i, r.size)) {
		return d.in(indexStep(i))
	}
	d.trace.leave()
	return true
}

const everyByte = 0x0101010101010101

// bools writes flags eight at a time, and returns how many it wrote.
func (e *Encoder) bools(n *node, data unsafe.Pointer, count int) (done int) {
	flip := n.Default.Raw * everyByte
	for count-done >= 8 {
		var run uint64
		width := uint(min(count-done, 64) &^ 7)
		for shift := uint(0); shift < width; shift += 8 {
			// The product gathers the low bit of each byte in its top byte.
			run |= (get64(unsafe.Add(data, done)) ^ flip) * 0x0102040810204080 >> 56 << (shift & 63)
			done += 8
		}
		e.w.Bits(run, width)
	}
	return done
}

func (d *Decoder) bools(n *node, data unsafe.Pointer, count int) (done int) {
	flip := n.Default.Raw * everyByte
	for count-done >= 8 {
		width := min(count-done, 64) &^ 7
		run, ok := d.r.Bits(uint(width))
		if !ok {
			break
		}
		for last := done + width; done < last; done, run = done+8, run>>8 {
			// Byte i keeps bit i, and the sum carries that to the byte's top.
			spread := run&0xff*everyByte&0x8040201008040201 + 0x7f*everyByte
			put64(unsafe.Add(data, done), spread>>7&everyByte^flip)
		}
	}
	return done
}
