package bind

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// AppendDelta appends what turns *base into *v.
func (b *Binding) AppendDelta(dst []byte, base, v any) ([]byte, error) {
	if b.migrating != nil {
		return b.appendMigratedDelta(dst, base, v)
	}
	return b.deltas().Append(&b.Runner, dst, base, v)
}

// UnmarshalDelta sets *v to what data makes of *base.
func (b *Binding) UnmarshalDelta(data []byte, base, v any) error {
	if b.migrating != nil {
		return b.unmarshalMigratedDelta(data, base, v)
	}
	return b.deltas().Apply(&b.Runner, data, base, v)
}

// Clone sets *v to a copy of *base that shares no memory with it, and encodes as it does.
func (b *Binding) Clone(v, base any) error { return b.deltas().Clone(&b.Runner, v, base) }

// DecodeTwice decodes a delta, or a whole message if base is nil, into two values that share
// no memory. base and kept are wire forms, so kept can be a later base. given is for the game.
func DecodeTwice[T any](b *Binding, data []byte, base, kept, given *T) error {
	inner := b.Unmigrated()
	decode := func(v *T) error {
		if base == nil {
			return inner.Unmarshal(data, v)
		}
		return inner.UnmarshalDelta(data, base, v)
	}
	if err := decode(kept); err != nil {
		return err
	}
	if b.CallsUser { // a copy would pass through that code again, which may change a value
		return b.upAfter(decode(given), given)
	}
	return b.upAfter(inner.Clone(given, kept), given)
}

// The methods below are for the entities of a world. Those are packed together, so
// each is a bare patch or a whole value, and leaves its last flag byte open.

// AppendPatch appends the patch that turns *base into *v. It fails if there is
// no patch, as when the two are the same.
func (b *Binding) AppendPatch(dst []byte, base, v any) (w wire.Writer, ok bool) {
	return b.deltas().AppendPatch(&b.Runner, dst, base, v)
}

// ConsumeOpen decodes a patch of *base into *v or, unless patched, a whole value. It
// returns the reader as it stands after that.
func (b *Binding) ConsumeOpen(data []byte, base, v any, patched bool, account *engine.Account) (wire.Reader, error) {
	return b.deltas().ConsumeOpen(&b.Runner, data, base, v, patched, account)
}

// KeyTypes returns the type of the key of each struct that a value can be, or lead to
// through pointers and unions. A struct with no key gives nil.
func (b *Binding) KeyTypes() []reflect.Type { return b.deltas().KeyTypes(&b.Runner) }

// Key returns a pointer to the key of *v, or nil if a nil lies on the way there.
func (b *Binding) Key(v any) any { return b.deltas().Key(&b.Runner, v) }

// Divide returns the type in the forms that learned patches work on.
func (b *Binding) Divide() *delta.Divided { return b.deltas().Divide(&b.Runner) }

// DependsOnMemoryAlone reports whether values for which [SameMemory] holds have the same message,
// and all of a value may be copied and compared. A skipped field may be another goroutine's.
func (b *Binding) DependsOnMemoryAlone() bool {
	root := b.RootNode()
	return root.Immutable && !root.HasSkipped && !b.CallsUser && b.migrating == nil
}

// SameMemory reports whether two values are equal byte for byte.
func SameMemory[T any](a, b *T) bool {
	size := unsafe.Sizeof(*a)
	return string(mem.Bytes(unsafe.Pointer(a), size)) == string(mem.Bytes(unsafe.Pointer(b), size))
}
