package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A wordLayout places every code of a type in one integer.
type wordLayout struct {
	parts  []wordPart // up to the first that passes 64 bits
	width  uint64     // of all the fixed-size fields, in bits
	absent []leaf
	misfit *fault.Fault // the first field that no word can hold
}

// A leaf is a field seen from a struct that holds it at some depth.
type leaf struct {
	*plan.Field
	offset uintptr
	path   string
}

// inner returns the leaf of a field of the struct l.
func (l leaf) inner(f *plan.Field) leaf { return leaf{f, l.offset + f.Offset, l.path + f.Step} }

type wordPart struct {
	leaf
	coded        desc.Coded
	shift, width uint
}

func (p *Executable) layOutWord() *wordLayout {
	w := new(wordLayout)
	w.add(leaf{p.Root.Only(), 0, p.Message.Name()})
	return w
}

const notFixed = "its size is not fixed; give it a fixed-width TYPE, bits, or min and max"

func (w *wordLayout) add(l leaf) {
	if l.If != nil {
		w.refuse(l, "each field of a word has its own bits, whatever the others hold; remove if")
	}
	if l.Node.StandIn() != nil {
		w.refuse(l, "a word calls no conversion; give the field the type of its stand-in")
	}
	switch t := l.Type.(type) {
	case *desc.Struct:
		if t.Layout != desc.Ordinary {
			w.refuse(l, "a plain layout is of bytes, and a word has none; remove layout")
		}
		for _, f := range l.Node.Fields.Fields {
			w.add(l.inner(f))
		}
		for _, f := range l.Node.Fields.Absent {
			w.absent = append(w.absent, l.inner(f))
		}
	case *desc.Array:
		elem := l.Node.Elem
		for i := range t.Len {
			w.add(leaf{elem.Only(), l.offset + uintptr(i)*elem.Size, l.path + fault.Index(i)})
		}
	case desc.Coded:
		w.addCode(l, t)
	case *desc.Const, *desc.Padding:
		w.refuse(l, "a word holds nothing but the codes of its values; remove const or pad")
	case *desc.String, *desc.Slice:
		w.refuse(l, "a word holds no string or slice, whatever its count or end; use an array, or oneof")
	case *desc.Time, desc.Opaque, *desc.Map, *desc.Pointer, *desc.Union:
		w.refuse(l, notFixed)
	}
}

func (w *wordLayout) addCode(l leaf, t desc.Coded) {
	format := t.CodeFormat()
	switch {
	case format.Layout != wire.Bytes && !format.Layout.IsBits():
		w.refuse(l, notFixed)
	case format.BigEndian:
		w.refuse(l, "a word has no byte order; remove be")
	default:
		if n, ok := t.(*desc.Number); ok {
			format.Width = n.DeltaWidth() // which is one bit for any bool
		}
		if w.width <= 64 {
			w.parts = append(w.parts, wordPart{l, t, uint(w.width), format.Width})
		}
		w.width += uint64(format.Width)
	}
}

func (w *wordLayout) refuse(l leaf, why string) {
	if w.misfit == nil {
		w.misfit = fault.Typef("this field does not fit a word: %s", why).In(l.path)
	}
}

func (w *wordLayout) resetAbsent(p unsafe.Pointer) {
	for _, l := range w.absent {
		l.SetAbsent(unsafe.Add(p, l.offset))
	}
}

// Fits checks that the runner's type fits a word of width bits.
func (b *Runner) Fits(width uint) error {
	_, err := b.wordOf(width)
	return err
}

func (b *Runner) wordOf(width uint) (*wordLayout, error) {
	w := b.word()
	if w.misfit != nil {
		return nil, b.Registry.Error(w.misfit)
	}
	for i := 0; w.width > uint64(width); i++ {
		if part := &w.parts[i]; part.shift+part.width > width {
			return nil, b.Registry.Error(fault.Typef("the fields take %d bits, and this is the first that does not fit in %d; "+
				"narrow some with bits, or min and max", w.width, width).In(part.path))
		}
	}
	return w, nil
}

// Pack packs the value at p into a word of width bits.
func (b *Runner) Pack(p unsafe.Pointer, width uint) (word uint64, err error) {
	w, err := b.wordOf(width)
	if err != nil {
		return 0, err
	}
	for i := range w.parts {
		part := &w.parts[i]
		at := unsafe.Add(p, part.offset)
		code, ok := part.Node.Code(at)
		if !ok {
			return 0, b.Registry.Error(badValue(part.Node, at, int(part.shift/8)).In(part.path))
		}
		word |= code << part.shift
	}
	return word, nil
}

// unpack leaves the fields of other versions to the caller, since setting them
// would make p escape.
func (b *Runner) unpack(word uint64, p unsafe.Pointer, width uint) error {
	w, err := b.wordOf(width)
	if err != nil {
		return err
	}
	if word>>w.width != 0 {
		return b.Refuse(fault.ErrInvalid, int(w.width/8), "bits above the low %d are not zero", w.width)
	}
	for i := range w.parts {
		part := &w.parts[i]
		if code := word >> part.shift & wire.Mask(part.width); !part.Node.SetCode(unsafe.Add(p, part.offset), code) {
			return b.Registry.Error(BadCode(part.coded, code, int(part.shift/8)).In(part.path))
		}
	}
	return nil
}

// Unpack undoes Pack.
func (b *Runner) Unpack(word uint64, p unsafe.Pointer, width uint) error {
	if err := b.unpack(word, p, width); err != nil {
		return err
	}
	b.word().resetAbsent(p)
	return nil
}

// Pack is Runner.Pack for a runner of T. It does not let v escape.
func Pack[T any](b *Runner, v T, width uint) (uint64, error) {
	mustBeFor[T](b)
	return b.Pack(unsafe.Pointer(&v), width)
}

// Unpack undoes Pack.
func Unpack[T any](b *Runner, word uint64, width uint) (T, error) {
	mustBeFor[T](b)
	var v, zero T
	if w := b.word(); w.absent != nil {
		p := b.RootNode().Borrow()
		w.resetAbsent(p)
		v = *(*T)(p)
		b.RootNode().GiveBack(p)
	}
	if err := b.unpack(word, unsafe.Pointer(&v), width); err != nil {
		return zero, err
	}
	return v, nil
}

func mustBeFor[T any](b *Runner) {
	if mem.WordsOf((*T)(nil)).Type != b.RootNode().PointerWord() {
		panic("engine: the runner is for another type")
	}
}
