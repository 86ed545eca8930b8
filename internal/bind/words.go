package bind

import "github.com/pkwire/pk/internal/engine"

// Pack packs v into a word of width bits.
func (b *Binding) Pack(v any, width uint) (uint64, error) {
	p, borrowed, err := b.source(v)
	if err != nil {
		return 0, err
	}
	if borrowed {
		defer b.RootNode().GiveBack(p)
	}
	p, err = b.down(p)
	if err != nil {
		return 0, err
	}
	return b.Runner.Pack(p, width)
}

// Unpack undoes Pack.
func (b *Binding) Unpack(word uint64, v any, width uint) error {
	p, err := b.Target(v)
	if err != nil {
		return err
	}
	return b.upAfter(b.Runner.Unpack(word, p, width), v)
}

// Pack is Binding.Pack for a binding of T. It does not let v escape.
func Pack[T any](b *Binding, v T, width uint) (uint64, error) {
	if b.migrating != nil {
		escaping := v
		return b.Pack(&escaping, width)
	}
	return engine.Pack(&b.Runner, v, width)
}

// Unpack undoes Pack.
func Unpack[T any](b *Binding, word uint64, width uint) (T, error) {
	if b.migrating != nil {
		var v, zero T
		if err := b.Unpack(word, &v, width); err != nil {
			return zero, err
		}
		return v, nil
	}
	return engine.Unpack[T](&b.Runner, word, width)
}
