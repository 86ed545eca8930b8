package steps_test

import (
	"testing"

	"github.com/pkwire/pk/internal/conformance"
)

func TestWideTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Wide(1000, 300)...)
}

func TestNestedTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Nested(1000, 120)...)
}
