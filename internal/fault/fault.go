// Package fault holds pk's kinds of failure, and a failure on its way up from
// the value that caused it.
//
// Invariant: text from a stranger enters a fault only through Quote.
package fault

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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

// At replaces the steps that have been gathered with one step.
func (f *Fault) At(step string) { f.steps = append(f.steps[:0], step) }

// Path joins the steps, outermost first.
func (f *Fault) Path() string {
	var b strings.Builder
	for _, step := range slices.Backward(f.steps) {
		b.WriteString(step)
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Index returns the step of a path that leads to an element.
func Index(i int) string { return "[" + strconv.Itoa(i) + "]" }

// Quote quotes the start of text, which may come from a stranger.
func Quote(text string) string {
	const most = 40
	if len(text) > most {
		return strconv.Quote(text[:most]) + "…"
	}
	return strconv.Quote(text)
}

// Shorten leaves the middle out of a very long path, and marks the place.
func Shorten(path string) string {
	const shown = 80 // characters at each end
	if len(path) <= 3*shown || utf8.RuneCountInString(path) <= 3*shown {
		return path
	}
	head, tail := 0, len(path)
	for range shown {
		_, first := utf8.DecodeRuneInString(path[head:])
		_, last := utf8.DecodeLastRuneInString(path[:tail])
		head += first
		tail -= last
	}
	return path[:head] + "…" + path[tail:]
}
