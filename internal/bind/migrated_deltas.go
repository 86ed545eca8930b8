package bind

import (
	"bytes"
	"unsafe"

	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/fault"
)

// A delta is between two wire forms. But a codec keeps nothing between calls, and the base that
// its receiver is given has been through Up. So the receiver must first recover the base's wire
// form. It can if Up has left the old fields as they were, or if Down undoes Up.
//
// The sender plays the receiver's part in advance. If the receiver would recover nothing, or the
// wrong thing, the sender writes the whole value, which needs no base.
//
// Snapshots and worlds keep the wire forms themselves, and need none of this.

func (b *Binding) appendMigratedDelta(dst []byte, base, v any) ([]byte, error) {
	from, err := b.Target(base)
	if err != nil {
		return dst, err
	}
	to, err := b.Target(v)
	if err == nil {
		to, err = b.down(to)
	}
	if err != nil {
		return dst, err
	}
	root, inner := b.RootNode(), b.Unmigrated()
	from, baseErr := b.down(from)
	if baseErr == nil && b.receiverRecovers(from) {
		return inner.AppendDelta(dst, root.Pointer(from), root.Pointer(to))
	}
	return b.deltas().AppendWhole(&inner.Runner, dst, root.Pointer(to))
}

// receiverRecovers reports whether a receiver that was sent the wire form at p gets it back
// from what Up makes of it.
func (b *Binding) receiverRecovers(p unsafe.Pointer) bool {
	if !b.migrating.chain.GoesUp() {
		return true
	}
	root, inner := b.RootNode(), b.Unmigrated()
	message, err := inner.Append(nil, root.Pointer(p))
	decoded, held := root.New(), root.New()
	if err != nil || inner.Unmarshal(message, root.Pointer(decoded)) != nil || b.Unmarshal(message, root.Pointer(held)) != nil {
		return false
	}
	recovered := b.recoverWireForm(held)
	return recovered != nil && inner.encodesAlike(recovered, decoded)
}

// recoverWireForm returns a wire form of which Up makes the value at p, or nil if it finds none.
func (b *Binding) recoverWireForm(p unsafe.Pointer) unsafe.Pointer {
	if !b.migrating.chain.GoesUp() || b.upGives(p, p) {
		return p
	}
	if candidate, err := b.down(p); err == nil && b.upGives(candidate, p) {
		return candidate
	}
	return nil
}

// upGives reports whether Up makes the value at want of what the old version has of candidate.
func (b *Binding) upGives(candidate, want unsafe.Pointer) bool {
	root := b.RootNode()
	got := root.New()
	if b.Clone(root.Pointer(got), root.Pointer(candidate)) != nil || b.Up(root.Pointer(got)) != nil {
		return false
	}
	newest, err := b.migrating.newest()
	return b.Unmigrated().encodesAlike(got, want) && (err != nil || newest.encodesAlike(got, want))
}

// encodesAlike reports whether two values have the same message, or both have none.
func (b *Binding) encodesAlike(p, q unsafe.Pointer) bool {
	first, firstErr := b.Append(nil, b.RootNode().Pointer(p))
	second, secondErr := b.Append(nil, b.RootNode().Pointer(q))
	return (firstErr == nil) == (secondErr == nil) && bytes.Equal(first, second)
}

func (b *Binding) unmarshalMigratedDelta(data []byte, base, v any) error {
	from, err := b.Target(base)
	if err != nil {
		return err
	}
	to, err := b.Target(v)
	if err != nil {
		return err
	}
	inPlace := from == to
	if delta.UsesBase(data) {
		from = b.recoverWireForm(from)
	}
	if from == nil {
		return b.Refuse(fault.ErrInvalid, 0, "the delta patches the base as version %d had it, and a migration's Up has changed that for good; "+
			"have Up leave the old fields alone, give it a Down that undoes it, or use package snapshot", b.Version)
	}
	// The result is migrated apart from *v, so that a failure of Up leaves *v as it was.
	root := b.RootNode()
	result := root.New()
	inner := b.Unmigrated()
	if err := inner.UnmarshalDelta(data, root.Pointer(from), root.Pointer(result)); err != nil {
		return err
	}
	if inPlace {
		// Skipped fields come from *v itself, since a base that Down has made lacks them.
		b.deltas().Carry(&inner.Runner, result, to)
	}
	if err := b.Up(root.Pointer(result)); err != nil {
		return err
	}
	root.AssignSent(to, result)
	return nil
}
