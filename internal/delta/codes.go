package delta

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file has the special paths for a world's entities that are nothing but codes.

// A leaf is a part that has codes, and where it lies in its entity.
type leaf struct {
	*part
	offset uintptr
}

// appendLeaves appends the leaf of each mark of a part that has only codes.
func appendLeaves(leaves []leaf, p *part, offset uintptr) []leaf {
	for range p.Codes {
		leaves = append(leaves, leaf{p, offset})
	}
	for i := range p.inner {
		leaves = appendLeaves(leaves, &p.inner[i], offset+p.inner[i].offset)
	}
	return leaves
}

// readLeaves is readCodes for a form that has only codes.
func readLeaves(leaves []leaf, codes []uint32, at unsafe.Pointer) {
	for mark := 0; mark < len(leaves); {
		l := leaves[mark]
		code := stableCode(l.field.Node, unsafe.Add(at, l.offset))
		for _, m := range l.marks {
			codes[mark] = uint32(code >> (m.Shift & 63) & wire.Mask(m.Width))
			mark++
		}
	}
}

// StoreCodes makes a change in *v, which is a copy of its base. It declines, perhaps halfway, unless
// the entity is only codes and each new code is an ordinary one. [Divided.ConsumeRest] must then
// do the work, and gives any error.
func (d *Divided) StoreCodes(c Change, v any) (ok bool) {
	leaves, at := d.leaves[c.Form], mem.WordsOf(v).Data
	if leaves == nil || d.union != nil {
		return false
	}
	for _, mark := range c.Marked {
		l := leaves[mark]
		n, code, dst := l.field.Node, l.join(c.Codes), unsafe.Add(at, l.offset)
		if number, isNumber := n.Desc.(*desc.Number); isNumber {
			raw, isValid := number.Value(code)
			if !isValid || number.Widened() {
				return false
			}
			if number.Default != nil && code == number.Default.Code {
				raw = number.Default.Raw
			}
			mem.Store(dst, number.Go.Size, raw)
		} else if !n.SetCode(dst, code) {
			return false
		}
	}
	return true
}

// A CodeDiffer makes the ordinary patches of an entity that is nothing but structs of codes. A world
// makes many patches from each state, so it reads a state's codes once, and no patch has to quantise
// a float again. The zero CodeDiffer is ready for use.
type CodeDiffer struct{ queue bitQueue }

// DiffersByCodes reports whether a [CodeDiffer] can make the patches of a form.
func (d *Divided) DiffersByCodes(form int) bool { return d.roots[form].onlyStructsOfCodes }

// Append is [Coder.AppendPatch] for two values of one form, which have the given codes.
func (x *CodeDiffer) Append(dst []byte, d *Divided, form int, base, next []uint32) (w wire.Writer, ok bool) {
	w.Buf = dst
	if slices.Equal(base, next) {
		return w, false
	}
	x.queue.reset()
	var pending shortBits
	if d.union != nil {
		pending = shortBits{1, 1} // the case is the same
	}
	pending = x.structure(pending, &d.roots[form], base, next)
	x.queue.put(pending.bits, pending.width)
	x.queue.flushTo(&w)
	return w, true
}

// shortBits are the last bits of a patch, which have not reached its queue. Most patches fit in them whole.
type shortBits struct {
	bits  uint64
	width uint
}

// put returns pending with v added in n bits, where n is at most 64.
func (x *CodeDiffer) put(pending shortBits, v uint64, n uint) shortBits {
	if pending.width+n > 64 {
		x.queue.put(pending.bits, pending.width)
		return shortBits{v, n}
	}
	return shortBits{pending.bits | v<<pending.width, pending.width + n}
}

func (x *CodeDiffer) structure(pending shortBits, p *part, base, next []uint32) shortBits {
	for i := range p.inner {
		inner := &p.inner[i]
		if slices.Equal(base[inner.First:inner.End], next[inner.First:inner.End]) {
			pending = x.put(pending, 0, 1)
			continue
		}
		pending = x.put(pending, 1, 1)
		switch t := inner.Field.Type.(type) {
		case *desc.Number:
			width := t.DeltaWidth()
			size, low := splitDifference(inner.join(next)-inner.join(base), width)
			code := sizeCodes[width-1][size]
			pending = x.put(pending, uint64(code.bits), uint(code.width))
			pending = x.put(pending, low, size)
		case *desc.Struct:
			pending = x.structure(pending, inner, base, next)
		case desc.Coded:
			pending = x.put(pending, inner.join(next), t.CodeFormat().Width)
		default: // a constant, which has no codes that could differ
		}
	}
	return pending
}
