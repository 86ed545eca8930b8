package pk

import (
	"errors"
	"fmt"

	"github.com/pkwire/pk/internal/fault"
)

// Every failure is an [*Error] that wraps one of these, or else the error
// of a translator, a [Migration], an [io.Reader] or an [io.Writer]. Test for them with [errors.Is].
var (
	// ErrType is a bad tag, or a type that has no encoding.
	ErrType = fault.ErrType
	// ErrRange is a value that cannot be encoded.
	ErrRange = fault.ErrRange
	// ErrTruncated is input that ends early. It also matches [io.ErrUnexpectedEOF].
	ErrTruncated = fault.ErrTruncated
	// ErrInvalid is any other bad input.
	ErrInvalid = fault.ErrInvalid
	// ErrLimit is a value or input that passes one of the [Limits].
	ErrLimit = fault.ErrLimit
)

// An Error says what went wrong, and where.
type Error struct {
	Path   string // such as "Snapshot.Entities[3].Health"
	Offset int    // the byte in the message
	Err    error
}

// Error returns the path, the offset and the cause. It shortens a very long path.
func (e *Error) Error() string {
	place := fault.Shorten(e.Path)
	if !errors.Is(e.Err, ErrType) {
		if place != "" {
			place += " "
		}
		place += fmt.Sprintf("at byte %d", e.Offset)
	}
	if place == "" {
		return fmt.Sprintf("pk: %v", e.Err)
	}
	return fmt.Sprintf("pk: %s: %v", place, e.Err)
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// publish makes an *Error of f, or nil of nil.
func publish(f *fault.Fault) error {
	if f == nil {
		return nil
	}
	return &Error{Path: f.Path(), Offset: f.Offset, Err: f.Err}
}

func typeError(format string, args ...any) error { return publish(fault.Typef(format, args...)) }
