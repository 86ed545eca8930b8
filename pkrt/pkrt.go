// Package pkrt is for generated code only. It is what a file from pkgen.Go imports.
// Do not call it yourself: its functions trust that their caller is such a file.
//
// A file that any release wrote compiles with every later one, so nothing here is removed
// or changes its meaning. The file registers its code under a signature, which covers the
// layout of the type and the revision of this contract. Code whose signature is not
// the one that pk computes is never run.
//
// A put writes a value, and a get reads one. Neither says what is wrong with a value or an
// input: it declines, and pk then finds the error. A function that takes a position in a
// buffer returns the position after its work, or a negative one that stops a cursor.
package pkrt

import (
	"reflect"

	"github.com/pkwire/pk/internal/generated"
)

// A Put writes *v to b, which it never grows. The value may nest depth levels deep.
type Put[T any] func(w *Writer, b []byte, at Out, v *T, depth int) Out

// A Get reads *v from b.
type Get[T any] func(r *Reader, b []byte, at In, v *T, depth int) In

// A Writer notes the calls that a put makes of marshal methods.
type Writer struct{ own generated.Writer }

// A Reader has the limits of a get, and allocates for it.
type Reader struct{ own generated.Reader }

// Header returns the header bits of a [Run], lowest first.
func (r *Reader) Header() uint64 { return r.own.Header() }

// A Piece is part of the code of a type. Those that take a node name
// a type within the message by its index, in an order that the signature covers.
type Piece struct{ piece generated.Piece }

// Register offers pk the code of one layout of a type.
func Register(signature string, pieces ...Piece) {
	own := make([]generated.Piece, len(pieces))
	for i, p := range pieces {
		own[i] = p.piece
	}
	generated.Register(signature, own)
}

// Message returns the code of a whole message, which starts with no flag byte open.
func Message[T any](put Put[T], get Get[T]) Piece {
	return Piece{generated.Piece{Role: generated.Message, Type: reflect.TypeFor[T](), Put: put, Get: get}}
}

// Record returns the code of a struct, or of what a node holds, such as a map's key or a union's case.
func Record[T any](node, index int, put Put[T], get Get[T]) Piece {
	return Piece{generated.Piece{Role: generated.Record, Node: node, Index: index, Type: reflect.TypeFor[T](), Put: put, Get: get}}
}

// Run returns the code of some neighbouring fields of a struct. Their header bits are
// apart from the rest: header returns them, and get takes them from [Reader.Header].
func Run[T any](node, first, count int, put Put[T], get Get[T], header func(*T) uint64) Piece {
	return Piece{generated.Piece{
		Role: generated.Run, Node: node, Index: first, Count: count,
		Type: reflect.TypeFor[T](), Put: put, Get: get, Header: header,
	}}
}

// Case says that the code takes a case of a union to hold a T.
func Case[T any](node, index int) Piece {
	return Piece{generated.Piece{Role: generated.Case, Node: node, Index: index, Type: reflect.TypeFor[T]()}}
}

// Fill asks pk to make e the encoding of a node.
func Fill(node int, e *Encoding) Piece {
	return Piece{generated.Piece{Role: generated.Fallback, Node: node, Encoding: &e.own}}
}
