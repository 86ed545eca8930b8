package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
)

// A Codec is the compiled plan of one type in one protocol version. It looks
// nothing up per call, and is safe for concurrent use. Make one with [Compile].
type Codec[T any] struct{ handle bind.Handle }

// Compile returns the codec of T. It fails if T has a bad tag.
//
// If T lacks a translator or a union, Compile succeeds, and the codec gives an
// [ErrType] when it is used. That is because a codec at package level is compiled
// before any init function has had a chance to register them.
func Compile[T any](opts ...Option) (*Codec[T], error) {
	c := new(Codec[T])
	if err := c.handle.Init(bind.Resolve(opts), reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	return c, nil
}

// MustCompile is [Compile] for package-level variables. It panics on error.
func MustCompile[T any](opts ...Option) *Codec[T] { return must(Compile[T](opts...)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Append appends the message of *v to dst. It may overwrite any of the spare
// capacity of dst. On error, dst comes back at its old length.
func (c *Codec[T]) Append(dst []byte, v *T) ([]byte, error) { return c.handle.Append(dst, v) }

// Unmarshal decodes all of data into *v, as [Unmarshal] does.
func (c *Codec[T]) Unmarshal(data []byte, v *T) error { return c.handle.Unmarshal(data, v) }

// Consume decodes the message at the start of data into *v, and returns what
// follows it. On error it returns all of data.
func (c *Codec[T]) Consume(data []byte, v *T) (rest []byte, err error) {
	b, err := c.handle.Binding()
	if err != nil {
		return data, err
	}
	if b.Schema.Endless != nil {
		return data, publish(b.Schema.Endless)
	}
	n, err := b.Consume(data, v, &engine.Account{Left: b.Limits.Budget(len(data))})
	return data[n:], err
}

// MaxSize returns the greatest length that a message of T can have. bounded is false
// if T is recursive, or has a string, slice, map or translator that nothing bounds. It is
// also false while T lacks a translator or union.
func (c *Codec[T]) MaxSize() (bytes int, bounded bool) {
	b, err := c.handle.Binding()
	if err != nil {
		return 0, false
	}
	return b.Schema.MaxBytes()
}

// Fingerprint returns a hash of all that decides the bytes of T and the values
// that they decode to. No name goes into it, and it is the same in every
// process and release. It is 0 while T lacks a translator or union.
func (c *Codec[T]) Fingerprint() uint64 {
	b, err := c.handle.Binding()
	if err != nil {
		return 0
	}
	return b.Fingerprint()
}

// AppendDelta appends to dst what turns *base into *v. The delta is one byte if
// nothing changed, and is never more than a byte longer than the message of *v.
// It treats dst as [Codec.Append] does.
//
// The base must be the very value that was last encoded for the receiver, with its floats
// unrounded. If it shares a slice, map or pointer with *v, a change to *v changes the base
// too, and is missed. Package snapshot keeps separate copies for you.
func (c *Codec[T]) AppendDelta(dst []byte, base, v *T) ([]byte, error) {
	b, err := c.handle.Binding()
	if err != nil {
		return dst, err
	}
	return b.AppendDelta(dst, base, v)
}

// UnmarshalDelta applies the delta in data to *base, and stores the result in *v. The base
// must be the value that this side decoded when the sender sent its own base. The result is
// exactly what decoding the sender's whole value would give.
//
// The result is built in new memory, which it does not share with the base. So
// v may be base, to update it in place, or a shallow copy of it. On error *v is
// unchanged.
func (c *Codec[T]) UnmarshalDelta(data []byte, base, v *T) error {
	b, err := c.handle.Binding()
	if err != nil {
		return err
	}
	return b.UnmarshalDelta(data, base, v)
}
