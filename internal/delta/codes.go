package delta

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

// A CodeDiffer is the special path for the ordinary patches of an entity that is nothing but
// structs of codes. A world makes many patches from each state, so it reads a state's codes once,
// and no patch has to quantise a float again. The zero CodeDiffer is ready for use.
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
	if d.union != nil {
		x.queue.put(1, 1) // the case is the same
	}
	x.structure(&d.roots[form], base, next)
	x.queue.flushTo(&w)
	return w, true
}

func (x *CodeDiffer) structure(p *part, base, next []uint32) {
	for i := range p.inner {
		inner := &p.inner[i]
		if slices.Equal(base[inner.First:inner.End], next[inner.First:inner.End]) {
			x.queue.put(0, 1)
			continue
		}
		switch t := inner.Field.Type.(type) {
		case *desc.Number:
			width := t.DeltaWidth()
			size, low := splitDifference(inner.join(next)-inner.join(base), width)
			code := sizeCodes[width-1][size]
			x.queue.put(1|uint64(code.bits)<<1, 1+uint(code.width))
			x.queue.put(low, size)
		case *desc.Struct:
			x.queue.put(1, 1)
			x.structure(inner, base, next)
		case desc.Coded:
			x.queue.put(1, 1)
			x.queue.put(inner.join(next), t.CodeFormat().Width)
		default: // a constant, which has no codes that could differ
		}
	}
}
