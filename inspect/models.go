package inspect

import (
	"fmt"

	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/replica"
)

// A modelShelf keeps the models of worlds. Each is compiled once, however many connections use it.
type modelShelf struct {
	models map[modelKey]*shelvedModel
	memory share
}

type modelKey struct {
	fingerprint uint64
	id          uint32
}

type shelvedModel struct {
	replica.Model
	memory   *share // its shelf's
	compiled map[worldKind]compilation
}

// A worldKind is a world's pipe in one version. Two of them may have the same fingerprint, and so
// the same model, and yet have other names for their fields.
type worldKind struct {
	code    byte
	version int
}

type compilation struct {
	model *learn.Model
	err   error
}

// modelGrowth is about how many times larger a model is, at most, once it has been compiled.
const modelGrowth = 128

func newModelShelf(of *memory) *modelShelf {
	return &modelShelf{models: map[modelKey]*shelvedModel{}, memory: share{of: of}}
}

// keep adds a model, if the shelf lacks it and the memory has room.
func (s *modelShelf) keep(model replica.Model) {
	key := modelKey{model.Fingerprint, model.ID}
	if s.models[key] != nil {
		return
	}
	if hasRoom := s.memory.take(stateOverhead + uint64(len(model.Data))); hasRoom {
		s.models[key] = &shelvedModel{Model: model, memory: &s.memory, compiled: map[worldKind]compilation{}}
	}
}

// compileModel returns a model from the first shelf that has it, for the decoder of a kind of world.
func compileModel(id uint32, kind worldKind, decoder *entries.Decoder, shelves ...*modelShelf) (*learn.Model, error) {
	for _, shelf := range shelves {
		if m := shelf.models[modelKey{decoder.Binding.Fingerprint(), id}]; m != nil {
			return m.compile(kind, decoder)
		}
	}
	return nil, fmt.Errorf("the packet needs model %08x, which the capture lacks", id)
}

func (m *shelvedModel) compile(kind worldKind, decoder *entries.Decoder) (*learn.Model, error) {
	c, isDone := m.compiled[kind]
	if isDone {
		return c.model, c.err
	}
	if hasRoom := m.memory.take(feedWeight + modelGrowth*uint64(len(m.Data))); !hasRoom {
		return nil, errNoMemory
	}
	c.model, c.err = decoder.Compile(m.Fingerprint, m.ID, m.Data)
	m.compiled[kind] = c
	return c.model, c.err
}
