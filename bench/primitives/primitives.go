// Package primitives writes and finds the code of mus-go and benc for the benchmark's messages.
//
// Both libraries are kits of primitives, from which code for each type is written or
// generated. The code here is straight-line calls of those primitives. Unlike the libraries'
// own slices and maps, it decodes in place, so that it reuses its value as the others do.
package primitives

import (
	"reflect"
	"slices"
)

// Code is one library's code for a T. Put and Get take a position in b, and return the next.
type Code[T any] struct {
	Library string
	Size    func(v *T) int
	Put     func(v *T, b []byte, n int) int
	Get     func(v *T, b []byte, n int) (int, error)
}

var registered = map[reflect.Type][]any{}

// Register is called by the file that Source returns.
func Register[T any](c Code[T]) {
	t := reflect.TypeFor[T]()
	registered[t] = append(registered[t], c)
}

// Of returns the code of each library for a T.
func Of[T any]() (all []Code[T]) {
	for _, c := range registered[reflect.TypeFor[T]()] {
		all = append(all, c.(Code[T]))
	}
	return all
}

// Append appends the message of v.
func (c Code[T]) Append(dst []byte, v *T) ([]byte, error) {
	size := c.Size(v)
	out := slices.Grow(dst, size)[:len(dst)+size]
	c.Put(v, out, len(dst))
	return out, nil
}

// Unmarshal undoes Append.
func (c Code[T]) Unmarshal(data []byte, v *T) error {
	_, err := c.Get(v, data, 0)
	return err
}
