package delta_test

import (
	"testing"

	"github.com/pkwire/pk/internal/conformance"
)

func TestWideTypes(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Wide(2000, 60)...)
}

func TestNestedTypes(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Nested(2000, 100)...)
}
