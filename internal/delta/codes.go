package delta

import (
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/wire"
)

// This file has the special paths for a world's entities that are nothing but codes.

// prepareCodes finds the forms that these paths can take. A converted value is not where its codes are.
func (d *Divided) prepareCodes() {
	d.leaves = make([][]leaf, len(d.roots))
	d.codeFields = make([][]codeField, len(d.roots))
	isConverted := func(p *part) bool { return p.standIn != nil }
	isArray := func(p *part) bool { return desc.Is[*desc.Array](p.Field.Type) }
	for form := range d.roots {
		root := &d.roots[form]
		if d.coder.noCodes || !root.onlyCodes || root.has(isConverted) || d.runner.RootNode().StandIn() != nil {
			continue
		}
		d.leaves[form] = appendLeaves(nil, root, 0)
		if !root.has(isArray) {
			d.codeFields[form] = appendCodeFields(nil, root)
		}
	}
}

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
func (d *Divided) DiffersByCodes(form int) bool { return d.codeFields[form] != nil }

// Write is [Coder.AppendPatch] for two values of one form, which have the given codes.
// It takes the writer by its address, since copying one in and out shows in the server's tick.
func (x *CodeDiffer) Write(w *wire.Writer, d *Divided, form int, base, next []uint32) (ok bool) {
	if slices.Equal(base, next) {
		return false
	}
	x.queue.reset()
	var pending shortBits
	if d.union != nil {
		pending = shortBits{1, 1} // the case is the same
	}
	pending = x.structure(pending, d.codeFields[form], base, next)
	x.queue.put(pending.bits, pending.width)
	x.queue.flushTo(w)
	return true
}

// shortBits are the last bits of a patch, which have not reached its queue. Most patches fit in them whole.
type shortBits struct {
	bits  uint64
	width uint
}

// put returns pending with v added in n bits, where n is below 64.
func (x *CodeDiffer) put(pending shortBits, v uint64, n uint) shortBits {
	if pending.width+n >= 64 {
		x.queue.put(pending.bits, pending.width)
		return shortBits{v, n}
	}
	return shortBits{pending.bits | v<<(pending.width&63), pending.width + n}
}

// A codeField is a field of a struct of codes, at any depth.
type codeField struct {
	first, end int // its marks
	inner      int // how many fields follow from inside it

	// A number has the width of its difference. Any other field with codes is sent whole.
	part  *part
	width uint
}

// appendCodeFields appends the fields inside a struct of codes, in the order of their changed bits.
func appendCodeFields(fields []codeField, p *part) []codeField {
	for i := range p.inner {
		inner, at := &p.inner[i], len(fields)
		f := codeField{first: inner.First, end: inner.End, part: inner}
		if number, ok := inner.Field.Type.(*desc.Number); ok {
			f.width = number.DeltaWidth()
		}
		fields = appendCodeFields(append(fields, f), inner)
		fields[at].inner = len(fields) - at - 1
	}
	return fields
}

func (x *CodeDiffer) structure(pending shortBits, fields []codeField, base, next []uint32) shortBits {
	for i := 0; i < len(fields); i++ {
		f, mark := &fields[i], fields[i].first
		for mark < f.end && base[mark] == next[mark] {
			mark++
		}
		switch {
		case mark == f.end:
			pending = x.put(pending, 0, 1)
			i += f.inner
		case f.inner > 0:
			pending = x.put(pending, 1, 1)
		case f.width > 0:
			difference := uint64(next[mark] - base[mark])
			if f.width > parts.MaxWidth {
				difference = f.part.join(next) - f.part.join(base)
			}
			size, low := splitDifference(difference, f.width)
			code := sizeCodes[f.width-1][size]
			pending = x.put(pending, 1|uint64(code.bits)<<1, 1+uint(code.width))
			pending = x.put(pending, low, size)
		default:
			coded, _ := f.part.Field.Type.(desc.Coded)
			pending = x.put(pending, 1|f.part.join(next)<<1, 1+coded.CodeFormat().Width)
		}
	}
	return pending
}
