package replica

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
)

// A Model says how the entities of one type, in one version, tend to change. A sender that
// uses one spends fewer bits on the changes that it expects, and a few bits more on others.
// What arrives is the same either way.
//
// A Model is a plain message, so it can be saved and sent like any other.
type Model struct {
	// Fingerprint is the fingerprint of the entity's type.
	Fingerprint uint64

	// ID is a hash of Data, by which packets name the model.
	ID uint32

	Data []byte `pk:"maxlen=64000"`
}

// A compiledModel is a Model that has been checked. It never changes.
type compiledModel struct {
	Model
	compiled *learn.Model
}

func (c *compiledModel) equals(model Model) bool {
	return c.Fingerprint == model.Fingerprint && c.ID == model.ID && bytes.Equal(c.Data, model.Data)
}

// compile checks a model against the type of a binding. The senders of a model get the same
// result, and so share their patches.
func (w *World[K, T]) compile(binding *bind.Binding, model Model) (*compiledModel, error) {
	if known := w.findCompiled(model); known != nil && model.Fingerprint == binding.Fingerprint() {
		return known, nil
	}
	// This takes a moment, for which the game's tick must not wait.
	compiled, err := entries.Compile(binding, binding.Divide(), model.Fingerprint, model.ID, model.Data)
	if err != nil {
		return nil, err
	}
	model.Data = bytes.Clone(model.Data)
	result := &compiledModel{model, compiled}

	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.recent) == maxRecentModels {
		w.recent = slices.Delete(w.recent, 0, 1)
	}
	w.recent = append(w.recent, result)
	return result, nil
}

// maxRecentModels bounds the models that a world remembers, beside those that are in use.
const maxRecentModels = 8

func (w *World[K, T]) findCompiled(model Model) *compiledModel {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, known := range w.recent {
		if known.equals(model) {
			return known
		}
	}
	return nil
}

// Use gives the world a model, such as a saved one, in place of any that it has for the same
// version. It may be called at any time. Each connection of that version that has
// [Definition.WithModels] sends the model to its receiver, and changes over once that has it.
// Use refuses a model that is damaged, or that is of no version of T.
func (w *World[K, T]) Use(model Model) error {
	binding, err := w.bindingWith(model.Fingerprint)
	if err != nil {
		return err
	}
	compiled, err := w.compile(binding, model)
	if err != nil {
		return err
	}
	w.offer(compiled)
	return nil
}

// offer makes each of models the one that connections of its version are given.
func (w *World[K, T]) offer(models ...*compiledModel) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, model := range models {
		w.models[model.Fingerprint] = model
	}
	for _, t := range w.tracks {
		t.offered.Store(w.models[t.coder.binding.Fingerprint()])
	}
}

// bindingWith returns the binding of a version in which T has the given fingerprint.
func (w *World[K, T]) bindingWith(fingerprint uint64) (*bind.Binding, error) {
	w.mu.RLock()
	own := w.tracks[0].coder.binding
	w.mu.RUnlock()
	if own.Fingerprint() == fingerprint {
		return own, nil
	}
	for _, version := range own.Message.Layouts(0, own.Message.Latest()) {
		if other, err := own.At(version); err == nil && other.Fingerprint() == fingerprint {
			return other.Unmigrated(), nil
		}
	}
	return nil, fmt.Errorf("replica: %w: the model is of another type than %s, or of a version that it no longer has", pk.ErrType, own.Type())
}

// Use makes the sender code its packets with model from now on. The receiver must have the
// model already, through [Receiver.Use]. Use refuses a model that is damaged, or is of another
// type or version, and the sender is then as it was.
func (s *Sender[K, T]) Use(model Model) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track == nil {
		return errSenderClosed
	}
	compiled, err := s.world.compile(s.track.coder.binding, model)
	if err != nil {
		return err
	}
	s.setModel(compiled)
	return nil
}

func (s *Sender[K, T]) setModel(model *compiledModel) {
	s.model = model
	s.modelSince = s.ledger.seq
}

// changeOver is Use for a model that the receiver has confirmed.
func (s *Sender[K, T]) changeOver(model *compiledModel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track != nil && s.track.coder.binding.Fingerprint() == model.Fingerprint {
		s.setModel(model)
	}
}

// modelToOffer returns the world's model for the sender's version, or nil if there is none.
// It is also nil until a packet that followed the last change of model has been acknowledged.
// Only then is it sure that a receiver listens, and that it needs no earlier model.
func (s *Sender[K, T]) modelToOffer() *compiledModel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track == nil || s.ledger.acked <= s.modelSince {
		return nil
	}
	offered := s.track.offered.Load()
	if offered != nil && s.model != nil && (offered == s.model || offered.equals(s.model.Model)) {
		// The receiver has this model. The world's own copy lets the sender share patches.
		s.model = offered
		return nil
	}
	return offered
}
