package inspect

import (
	"io"
	"testing"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

const (
	MaxParts  = maxParts
	MaxShapes = maxShapes
)

// LimitMemory lowers the memory for states until the test ends.
func LimitMemory(t testing.TB, bytes uint64) {
	usual := maxMemory
	maxMemory = bytes
	t.Cleanup(func() { maxMemory = usual })
}

// MemoryAfter returns the memory that connections are still counted as holding at the end of a capture.
func MemoryAfter(r io.Reader, of *pipe.Protocol) uint64 {
	d := newDissector(of, nil)
	for record, err := range capture.Read(r, of) {
		if err == nil {
			d.dissect(record, func(*protocol.Entry, engine.Part, int) {})(func(message) bool { return true })
		}
	}
	return d.memory.held - d.models.memory.held
}
