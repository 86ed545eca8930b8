package engine_test

import (
	"testing"

	"github.com/pkwire/pk/internal/conformance"
)

func TestEdges(t *testing.T) { conformance.MessageEdges(t, conformance.Builtin) }

func TestMixedTypes(t *testing.T) {
	conformance.Messages(t, conformance.Builtin, conformance.Mixed(3000, 120)...)
}
