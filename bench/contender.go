package main

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A contender is one serializer with one pool of values.
type contender struct {
	name       string
	reflective bool // it needs no code for each type
	sizeOnly   bool

	// verify checks that every value survives a round trip into a reused one,
	// and returns the mean size. It must be called before the others.
	verify         func() (float64, error)
	encode, decode work
}

func reflective(c contender) contender {
	c.reflective = true
	return c
}

// equalValues lets times differ in their zone, which not every peer keeps.
func equalValues[T any](a, b *T) bool {
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b, cmpopts.EquateEmpty())
}

func newContender[T any](name string, values []T, encode func([]byte, *T) ([]byte, error), decode func([]byte, *T) error) contender {
	return contenderWith(name, values, equalValues[T], encode, decode)
}

func contenderWith[T any](
	name string, values []T, equal func(sent, got *T) bool,
	encode func([]byte, *T) ([]byte, error), decode func([]byte, *T) error,
) contender {
	messages, buffer, reused := make([][]byte, len(values)), make([]byte, 0, 1<<16), new(T)
	return contender{
		name: name,
		verify: func() (float64, error) {
			total := 0
			for i := range values {
				message, err := encode(buffer, &values[i])
				if err == nil {
					messages[i], total = bytes.Clone(message), total+len(message)
					err = decode(messages[i], reused)
				}
				if err != nil || !equal(&values[i], reused) {
					return 0, fmt.Errorf("%s does not round-trip value %d of %T (error: %w)", name, i, values, err)
				}
			}
			return float64(total) / float64(len(values)), nil
		},
		encode: cycle(len(values), func(from, to int) {
			for i := from; i < to; i++ {
				if _, err := encode(buffer, &values[i]); err != nil {
					panic(err)
				}
			}
		}),
		decode: cycle(len(values), func(from, to int) {
			for _, message := range messages[from:to] {
				if err := decode(message, reused); err != nil {
					panic(err)
				}
			}
		}),
	}
}
