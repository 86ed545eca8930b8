package steps_test

import (
	"testing"

	"github.com/pkwire/pk/internal/conformance"
)

func TestWideTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Wide(1000, 220)...)
}

func TestNestedTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Nested(1000, 60)...)
}

func TestEdges(t *testing.T) { conformance.MessageEdges(t, conformance.Builtin) }

func TestThresholds(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Thresholds()...)
}

func TestMixedTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Mixed(1000, 70)...)
}
