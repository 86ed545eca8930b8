package bind

import (
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/wire"
)

// These methods run no migration: their bases and results are wire forms.

// TraceDelta is [delta.Coder.Trace].
func (b *Binding) TraceDelta(data []byte, base any, w delta.Watcher) (result any, err error) {
	return b.deltas().Trace(&b.Runner, data, base, w)
}

// TraceOpen is [delta.Coder.TraceOpen].
func (b *Binding) TraceOpen(data []byte, base any, patched bool, account *engine.Account, w delta.Watcher) (result any, r wire.Reader, err error) {
	return b.deltas().TraceOpen(&b.Runner, data, base, patched, account, w)
}
