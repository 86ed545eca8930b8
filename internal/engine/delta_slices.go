package engine

import (
	"bytes"
	"math"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/wire"
)

// A span is elements that lie one after another.
type span struct {
	data unsafe.Pointer
	len  int
}

func spanAt(p unsafe.Pointer) (s span) {
	s.data, s.len = sliceAt(p)
	return s
}

// The edits of a reshaped slice, as they are written: first bit lowest.
const (
	editPatch  = 0b0
	editInsert = 0b01
	editJump   = 0b11
)

func (x *differ) slice(n *node, base, v unsafe.Pointer) outcome {
	old, now := spanAt(base), spanAt(v)
	if uint64(now.len) > n.MaxLen || now.len > 0 && !x.e.descend() {
		return failed
	}
	x.floor += uint64(now.len) * n.elemBits
	var matches []int
	reshaped, top := old.len != now.len, len(x.keys.matches)
	if n.identity != nil {
		var ok bool
		if matches, ok = x.keys.match(n, old.data, old.len, now.data, now.len, x.e.env); !ok {
			return failed
		}
		for i, j := range matches {
			reshaped = reshaped || i != j
		}
	}
	start := x.save()
	if reshaped {
		x.put(1, 1)
		x.count(uint64(now.len))
	} else {
		x.put(0, 1)
	}
	result := x.edit(n, old, now, matches, reshaped)
	x.keys.matches = x.keys.matches[:top]
	x.e.depth -= int32(min(now.len, 1))
	return x.settle(start, result)
}

func (x *patcher) slice(n *node, dst, base unsafe.Pointer) bool {
	d, old, at := &x.d, spanAt(base), x.d.r.Pos
	count := uint64(old.len)
	reshaped, ok := d.bit()
	if reshaped {
		count, ok = x.count(min(n.MaxLen, math.MaxInt))
	}
	// What the base holds is paid for. Each of its elements serves only once.
	extra := count - min(count, uint64(old.len))
	if !ok || !d.holds(extra, max(n.elemBits, 1), at) || !d.charge(extra, n.elem.size) {
		return false
	}
	if count == 0 {
		return true
	}
	now, owed := span{n.resize(dst, int(count)), int(count)}, d.owed
	ok = d.descend() && x.edit(n, now, old, reshaped)
	d.depth, d.owed = d.depth-1, owed
	return ok && d.unique(n, now.data, now.len)
}

// edit writes the runs and edits that make now of old. Element i comes from
// element matches[i] or, with no matches, from element i.
func (x *differ) edit(n *node, old, now span, matches []int, reshaped bool) outcome {
	source := func(i int) int {
		switch {
		case matches != nil:
			return matches[i]
		case i < old.len:
			return i
		default:
			return -1
		}
	}
	elem, size := n.elem.only(), n.elem.size
	result, run, cursor := same, 0, 0
	if reshaped {
		result = changed
	}
	endRun := func(edit uint64, width uint) {
		if x.count(uint64(run)); reshaped {
			x.put(edit, width)
		}
	}
	for i := 0; i < now.len; {
		j := source(i)
		if j < 0 {
			first := i
			for i < now.len && source(i) < 0 {
				i++
			}
			endRun(editInsert, 2)
			x.count(uint64(i - first - 1))
			if x.flush(); !x.e.countedElements(n, index(now.data, first, size), i-first) {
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
		from, to := index(old.data, j, size), index(now.data, i, size)
		i, cursor = i+1, j+1
		if l := elem.node.likeness; l != nil && l.same(from, to) {
			run++
			continue
		}
		before := x.save()
		endRun(editPatch, 1)
		switch x.settle(before, x.field(elem, from, to)) {
		case same:
			run++
		case changed:
			result, run = changed, 0
		default:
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
	n        *node
	now, old span
	done     int    // elements of now
	cursor   int    // in old
	used     []bool // by index in old, once the cursor has jumped
	owed     uint64 // by the decoder on entry
}

func (x *patcher) edit(n *node, now, old span, reshaped bool) bool {
	ed := editor{patcher: x, n: n, now: now, old: old, owed: x.d.owed}
	for ed.done < now.len {
		run, ok := x.count(uint64(now.len - ed.done))
		for ; ok && run > 0; run-- {
			ok = ed.take(false)
		}
		if !ok || ed.done < now.len && !ed.step(reshaped) {
			return false
		}
	}
	return true
}

// step reads and applies one edit.
func (ed *editor) step(reshaped bool) bool {
	d := &ed.d
	var other, jumps bool
	ok := true
	if reshaped {
		other, ok = d.bit()
	}
	if other {
		jumps, ok = d.bit()
	}
	switch {
	case !ok:
		return false
	case !other:
		return ed.take(true)
	case jumps:
		return ed.jump()
	}
	at := d.r.Pos
	count, ok := ed.count(uint64(ed.now.len - ed.done - 1))
	first := ed.done
	ed.done += int(count + 1)
	ed.owe()
	return ok && d.holds(count+1, max(ed.n.elemBits, 1), at) && d.countedElements(ed.n, ed.now.data, first, int(count+1))
}

// owe sets aside input for the elements to come that the base cannot supply.
func (ed *editor) owe() {
	ed.d.owed = ed.owed + uint64(max(ed.now.len-ed.done-ed.old.len, 0))*ed.n.elemBits
}

func (ed *editor) jump() bool {
	z, ok := ed.count(2 * uint64(ed.old.len))
	if !ok {
		return false
	}
	if ed.used == nil {
		ed.used = make([]bool, ed.old.len)
		for i := range ed.cursor {
			ed.used[i] = true
		}
	}
	to := int64(ed.cursor) + int64(wire.Unzigzag(z+1))
	if to < 0 || to >= int64(ed.old.len) {
		return ed.wrongBase("has no such element")
	}
	ed.cursor = int(to)
	return true
}

// take makes the next element of the one at the cursor.
func (ed *editor) take(patched bool) bool {
	i, j, size := ed.done, ed.cursor, ed.n.elem.size
	if j >= ed.old.len {
		return ed.wrongBase("has too few elements")
	}
	if ed.used != nil {
		if ed.used[j] {
			return ed.d.fail(fault.ErrInvalid, ed.d.r.Pos, "element %d of the base is used twice", j)
		}
		ed.used[j] = true
	}
	ed.done, ed.cursor = i+1, j+1
	ed.owe()
	return ed.deriveNew(ed.n.elem, index(ed.now.data, i, size), index(ed.old.data, j, size), patched) || ed.d.in(indexStep(i))
}

// minKept is the fewest equal bytes that are worth ending a stretch of new ones for.
const minKept = 3

// text writes the new length, then by turns how many bytes stay as they are,
// and a stretch of new ones.
func (x *differ) text(n *node, old, now string) outcome {
	if uint64(len(now)) > n.MaxLen || n.Terminated && strings.IndexByte(now, 0) >= 0 {
		return failed
	}
	if old == now {
		return same
	}
	kept := func(from int) int {
		to := from
		for to < min(len(old), len(now)) && old[to] == now[to] {
			to++
		}
		return to - from
	}
	x.count(uint64(len(now)))
	for at := 0; at < len(now); {
		run := kept(at)
		x.count(uint64(run))
		if at += run; at == len(now) {
			break
		}
		stop := at + 1
		for stop < len(now) && kept(stop) < minKept {
			stop++
		}
		x.count(uint64(stop - at - 1))
		x.flush()
		at += copy(x.e.w.Extend(stop-at), now[at:stop])
	}
	return changed
}

func (x *patcher) text(n *node, dst unsafe.Pointer, old string) bool {
	d, start := &x.d, x.d.r.Pos
	length, ok := x.count(min(n.MaxLen, math.MaxInt))
	extra := length - min(length, uint64(len(old)))
	if !ok || !d.holds(extra, 8, start) || !d.charge(extra, 1) {
		return false
	}
	text := make([]byte, length)
	copy(text, old)
	for at := uint64(0); at < length; {
		run, ok := x.count(length - at)
		if !ok {
			return false
		}
		if at += run; run > 0 && at > uint64(len(old)) {
			return x.wrongBase("is too short")
		}
		if at == length {
			break
		}
		size, ok := x.count(length - at - 1)
		if !ok {
			return false
		}
		stretch, ok := d.r.Next(int(size + 1))
		if !ok {
			return d.short(d.r.Pos)
		}
		at += uint64(copy(text[at:], stretch))
	}
	switch {
	case n.Terminated && bytes.IndexByte(text, 0) >= 0:
		return d.fail(fault.ErrInvalid, start, "a cstring cannot hold a zero byte")
	case length == 0:
	case n.isBytes:
		*(*[]byte)(dst) = text
	default:
		*(*string)(dst) = unsafe.String(unsafe.SliceData(text), len(text))
	}
	return true
}
