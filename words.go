package pk

import (
	"math/bits"
	"reflect"

	"github.com/pkwire/pk/internal/bind"
)

// Pack32 puts the struct v, or the one that v points to, into one integer, as C
// bit fields would: in declaration order from bit 0, each field at its width,
// with no header. A field of varying size, or a total past 32 bits, is an
// [ErrType].
func Pack32(v any) (uint32, error) {
	word, err := pack(v, 32)
	return uint32(word), err
}

// Pack64 is [Pack32] for 64 bits.
func Pack64(v any) (uint64, error) { return pack(v, 64) }

// Unpack32 undoes [Pack32] into what v points to. A word whose unused high bits
// are not zero is an [ErrInvalid].
func Unpack32(word uint32, v any) error { return unpack(uint64(word), v, 32) }

// Unpack64 is [Unpack32] for 64 bits.
func Unpack64(word uint64, v any) error { return unpack(word, v, 64) }

func pack(v any, width uint) (uint64, error) {
	b, err := defaultRegistry.binding(v)
	if err != nil {
		return 0, err
	}
	return b.Pack(v, width)
}

func unpack(word uint64, v any, width uint) error {
	b, err := defaultRegistry.binding(v)
	if err != nil {
		return err
	}
	return b.Unpack(word, v, width)
}

// A Word packs a T into a W as [Pack32] and [Pack64] do, without allocating. It
// is safe for concurrent use. Make one with [CompileWord].
type Word[T any, W ~uint32 | ~uint64] struct{ handle bind.Handle }

// CompileWord returns the Word of T, or an [ErrType] if T does not fit in a W.
func CompileWord[T any, W ~uint32 | ~uint64](opts ...Option) (*Word[T, W], error) {
	w := new(Word[T, W])
	if err := w.handle.Init(bind.Resolve(opts), reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	b, err := w.handle.Binding()
	if err == nil {
		err = b.Fits(w.width())
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// MustCompileWord is [CompileWord] for package-level variables. It panics on
// error, so a struct that outgrows its word stops the program at start-up.
func MustCompileWord[T any, W ~uint32 | ~uint64](opts ...Option) *Word[T, W] {
	return must(CompileWord[T, W](opts...))
}

func (*Word[T, W]) width() uint { return uint(bits.Len64(uint64(^W(0)))) }

// Pack returns the word of v.
func (w *Word[T, W]) Pack(v T) (W, error) {
	b, err := w.handle.Binding()
	if err != nil {
		return 0, err
	}
	word, err := bind.Pack(b, v, w.width())
	return W(word), err
}

// Unpack returns the value of a word.
func (w *Word[T, W]) Unpack(word W) (v T, err error) {
	b, err := w.handle.Binding()
	if err != nil {
		return v, err
	}
	return bind.Unpack[T](b, uint64(word), w.width())
}
