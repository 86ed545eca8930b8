package bind

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file writes whole messages. Each entry point tries the Flat, then the
// accelerator, and then the general path.

// isInPlace reports whether an any with these words points straight to a value of b's type.
func (b *Binding) isInPlace(words mem.Interface) bool {
	return words.Data != nil && (words.Type == b.pointerWord || words.Type == b.valueWord)
}

// Append appends the message of v.
func (b *Binding) Append(dst []byte, v any) ([]byte, error) { return appendBy(nil, b, dst, v) }

// appendBy uses the binding of h if there is an h, and otherwise b. With both in one
// function a codec makes one call fewer, which is a tenth of a small message's time.
func appendBy(h *Handle, b *Binding, dst []byte, v any) ([]byte, error) {
	if h != nil {
		b = h.Current()
		if b == nil {
			return h.appendAfresh(dst, v)
		}
	}
	words := mem.WordsOf(v)
	if !b.isInPlace(words) {
		return b.appendIndirectly(dst, v)
	}
	if flat := b.flat; flat != nil && cap(dst)-len(dst) >= flat.Room {
		spare := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
		return dst[:len(dst)+flat.Put(spare, words.Data)], nil
	}
	if b.whole != nil {
		if out, ok := b.whole.Append(dst, words.Data, b.Limits.Depth); ok {
			return out, nil
		}
	}
	return b.appendGenerally(dst, words.Data)
}

func (b *Binding) appendGenerally(dst []byte, p unsafe.Pointer) ([]byte, error) {
	if b.migrating != nil {
		return b.appendMigrated(dst, p)
	}
	if b.Accelerator.Calling != nil {
		return b.EncodeCalling(dst, p)
	}
	w, err := b.Encode(dst, p, b.whole != nil)
	return w.Buf, err
}

// appendIndirectly is Append for a named pointer, for a value that must be copied
// first, and for a v that is wrong.
func (b *Binding) appendIndirectly(dst []byte, v any) ([]byte, error) {
	p, borrowed, err := b.source(v)
	if err != nil {
		return dst, err
	}
	if borrowed {
		defer b.RootNode().GiveBack(p)
	}
	return b.Append(dst, b.RootNode().Pointer(p))
}

// source returns the address of the value that v is or points to. If that is a
// borrowed copy, the caller gives it back.
func (b *Binding) source(v any) (p unsafe.Pointer, borrowed bool, err error) {
	words := mem.WordsOf(v)
	switch {
	case b.isInPlace(words):
		return words.Data, false, nil
	case reflect.TypeOf(v) == b.Type():
		p = b.RootNode().Borrow()
		b.RootNode().At(p).Set(reflect.ValueOf(v))
		return p, true, nil
	default:
		p, err = b.Target(v)
		return p, false, err
	}
}

// Marshal returns the message of v, in memory of just that size.
func (b *Binding) Marshal(v any) ([]byte, error) {
	words := mem.WordsOf(v)
	if flat := b.flat; flat != nil && flat.Room <= mem.MaxMove && b.isInPlace(words) {
		var onStack [mem.MaxMove]byte
		length := flat.Put(unsafe.Pointer(&onStack), words.Data)
		return exactCopy(onStack[:length]), nil
	}
	buffer, _ := buffers.Get().(*[]byte)
	message, err := b.Append(*buffer, v)
	switch {
	case err != nil:
		message = nil
	case cap(message) <= mem.MaxScratch:
		*buffer = message[:0]
		message = exactCopy(message)
	default: // it is too large to keep, so the caller may have it
	}
	buffers.Put(buffer)
	return message, err
}

// buffers start with room for most messages, so that even the first is not moved.
var buffers = sync.Pool{New: func() any {
	buffer := make([]byte, 0, 4<<10)
	return &buffer
}}

// exactCopy is quicker than bytes.Clone, which rounds the capacity up.
func exactCopy(b []byte) []byte {
	own := make([]byte, len(b))
	copy(own, b)
	return own
}

// AppendCopy is Append for a value that must not escape to the heap. A flat type is
// encoded directly. Any other is copied into spare, which is a *T, and encoded there,
// and spare is then zeroed.
func AppendCopy[T any](b *Binding, dst []byte, v *T, spare any) ([]byte, error) {
	isForT := mem.WordsOf((*T)(nil)).Type == b.pointerWord
	if flat := b.flat; flat != nil && cap(dst)-len(dst) >= flat.Room && isForT {
		out := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
		if mem.Unaligned && flat.Whole {
			*(*T)(out) = *v
			return dst[:len(dst)+int(unsafe.Sizeof(*v))], nil
		}
		return dst[:len(dst)+flat.Put(out, unsafe.Pointer(v))], nil
	}
	held, _ := spare.(*T)
	*held = *v
	dst, err := b.Append(dst, held)
	*held = *new(T)
	return dst, err
}

// AppendOpen is Append for a caller that has a use for the rest of the last flag byte.
func (b *Binding) AppendOpen(dst []byte, v any) (wire.Writer, error) {
	p, err := b.Target(v)
	if err == nil {
		p, err = b.down(p)
	}
	if err != nil {
		return wire.Writer{Buf: dst}, err
	}
	return b.Encode(dst, p, false)
}

// Bits returns the size of the message of *v, without the bits that fill its last flag byte.
func (b *Binding) Bits(v any) (int, error) {
	w, err := b.AppendOpen(nil, v)
	return int(w.Mark().Bits()), err
}
