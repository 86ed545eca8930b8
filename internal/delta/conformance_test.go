package delta_test

import (
	"testing"

	"github.com/pkwire/pk/internal/conformance"
)

func TestWideTypes(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Wide(2000, 40)...)
}

func TestNestedTypes(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Nested(2000, 60)...)
}

func TestEdges(t *testing.T) { conformance.DeltaEdges(t, conformance.Builtin) }

func TestThresholds(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Thresholds()...)
}

func TestMixedTypes(t *testing.T) {
	conformance.Deltas(t, conformance.Builtin, conformance.Mixed(2000, 60)...)
}
