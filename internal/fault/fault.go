// Package fault holds pk's kinds of failure, and a failure on its way up from
// the value that caused it.
package fault

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The kinds of failure. Package pk exports and documents them.
var (
	ErrType            = errors.New("unusable type")
	ErrRange           = errors.New("value out of range")
	ErrTruncated error = truncated{}
	ErrInvalid         = errors.New("invalid input")
	ErrLimit           = errors.New("limit exceeded")
)

type truncated struct{}

func (truncated) Error() string { return "truncated input" }
func (truncated) Unwrap() error { return io.ErrUnexpectedEOF }

// A Fault is a failure whose path is still being gathered. Each caller adds
// its own step as the stack unwinds, so success pays nothing for paths.
type Fault struct {
	Offset int
	Err    error
	steps  []string // innermost first
}

// New returns a fault of the given kind.
func New(kind error, offset int, format string, args ...any) *Fault {
	return &Fault{Offset: offset, Err: fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))}
}

// Typef returns an ErrType fault.
func Typef(format string, args ...any) *Fault { return New(ErrType, 0, format, args...) }

// In notes that the fault lies within step, such as ".Health" or "[3]".
func (f *Fault) In(step string) *Fault {
	f.steps = append(f.steps, step)
	return f
}

// Path joins the steps, outermost first.
func (f *Fault) Path() string {
	var b strings.Builder
	for _, step := range slices.Backward(f.steps) {
		b.WriteString(step)
	}
	return strings.TrimPrefix(b.String(), ".")
}
