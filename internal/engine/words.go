package engine

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A wordLayout places every code of a type in one integer.
type wordLayout struct {
	parts  []wordPart // up to the first that passes 64 bits
	width  uint64     // of all the fixed-size fields
	absent []leaf
	misfit *fault.Fault // the first field that no word can hold
}

type wordPart struct {
	leaf
	shift, width uint
}

func (p *Plan) layOutWord() *wordLayout {
	w := new(wordLayout)
	w.add(leaf{p.root.only(), 0, p.Schema.Name()})
	return w
}

func (w *wordLayout) add(l leaf) {
	switch n := l.node; {
	case n.Kind == schema.Struct:
		for i := range n.fields.fields {
			w.add(l.inner(&n.fields.fields[i]))
		}
		for i := range n.fields.absent {
			w.absent = append(w.absent, l.inner(&n.fields.absent[i]))
		}
	case n.Kind == schema.Array:
		for i := range n.Len {
			w.add(l.element(i))
		}
	case !n.Kind.Coded() || n.Format.Layout != wire.Bytes && n.Format.Layout != wire.Bits:
		w.refuse(l, "its size is not fixed; give it a fixed-width TYPE, bits, or min and max")
	case n.Format.BigEndian:
		w.refuse(l, "a word has no byte order; remove be")
	default:
		width := n.Format.Width
		if n.Kind == schema.Number && n.Number.Go.Family == quant.Bool {
			width = 1
		}
		if w.width <= 64 {
			w.parts = append(w.parts, wordPart{l, uint(w.width), width})
		}
		w.width += uint64(width)
	}
}

func (w *wordLayout) refuse(l leaf, why string) {
	if w.misfit == nil {
		w.misfit = fault.Typef("this field does not fit a word: %s", why).In(l.path)
	}
}

// inner returns the leaf of a field of the struct l.
func (l leaf) inner(f *field) leaf { return leaf{f, l.offset + f.Offset, l.path + f.Step} }

// element returns the leaf of an element of the array l.
func (l leaf) element(i int) leaf {
	elem := l.node.elem
	return leaf{elem.only(), l.offset + uintptr(i)*elem.size, l.path + indexStep(i)}
}

// Fits checks that the binding's type fits a word of width bits.
func (b *Binding) Fits(width uint) error {
	_, err := b.wordOf(width)
	return err
}

func (b *Binding) wordOf(width uint) (*wordLayout, error) {
	w := b.word()
	if w.misfit != nil {
		return nil, b.Error(w.misfit)
	}
	for i := 0; w.width > uint64(width); i++ {
		if part := &w.parts[i]; part.shift+part.width > width {
			return nil, b.Error(fault.Typef("the fields take %d bits, and this is the first that does not fit in %d; "+
				"narrow some with bits, or min and max", w.width, width).In(part.path))
		}
	}
	return w, nil
}

func (b *Binding) pack(p unsafe.Pointer, width uint) (word uint64, err error) {
	w, err := b.wordOf(width)
	if err != nil {
		return 0, err
	}
	for i := range w.parts {
		part := &w.parts[i]
		at := unsafe.Add(p, part.offset)
		code, ok := part.node.code(at)
		if !ok {
			return 0, b.Error(part.node.badValue(at, int(part.shift/8)).In(part.path))
		}
		word |= code << part.shift
	}
	return word, nil
}

// unpack leaves the fields of other versions to the caller, since setting them
// would make p escape.
func (b *Binding) unpack(word uint64, p unsafe.Pointer, width uint) (*wordLayout, error) {
	w, err := b.wordOf(width)
	if err != nil {
		return nil, err
	}
	if word>>w.width != 0 {
		return nil, b.fail(fault.New(fault.ErrInvalid, int(w.width/8), "bits above the low %d are not zero", w.width))
	}
	for i := range w.parts {
		part := &w.parts[i]
		if code := word >> part.shift & wire.Mask(part.width); !part.node.setCode(unsafe.Add(p, part.offset), code) {
			return nil, b.Error(part.node.badCode(code, int(part.shift/8)).In(part.path))
		}
	}
	return w, nil
}

// Pack packs v, which is of the binding's type or points to one.
func (b *Binding) Pack(v any, width uint) (uint64, error) {
	p, ok := b.pointerIn(v)
	if !ok {
		root := b.root.only().node
		p = root.borrowCopy(reflect.ValueOf(v))
		defer root.giveBack(p)
	}
	if p == nil {
		return 0, b.nilPointer()
	}
	return b.pack(p, width)
}

// Unpack unpacks word into what v points to.
func (b *Binding) Unpack(word uint64, v any, width uint) error {
	p, ok := b.pointerIn(v)
	if !ok || p == nil {
		return b.notPointer(v)
	}
	w, err := b.unpack(word, p, width)
	if err == nil {
		resetAbsent(w.absent, p)
	}
	return err
}

// Pack packs v into a word of width bits.
func (c *Codec[T]) Pack(v T, width uint) (uint64, error) {
	b, err := c.Binding()
	if err != nil {
		return 0, err
	}
	return b.pack(unsafe.Pointer(&v), width)
}

// Unpack undoes Pack.
func (c *Codec[T]) Unpack(word uint64, width uint) (T, error) {
	var v, zero T
	b, err := c.Binding()
	if err != nil {
		return zero, err
	}
	if w := b.word(); w.absent != nil {
		root := b.root.only().node
		p := root.borrow()
		resetAbsent(w.absent, p)
		v = *(*T)(p)
		root.giveBack(p)
	}
	if _, err := b.unpack(word, unsafe.Pointer(&v), width); err != nil {
		return zero, err
	}
	return v, nil
}
