package replica

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/train"
)

// A Learner trains a [Model] on entities that it is shown tick by tick, as from a recording.
// It keeps a sample of their changes, so its memory is bounded. It is safe for concurrent use.
// A world that is being played can use [World.Learn] instead.
type Learner[K comparable, T any] struct {
	world  *World[K, T]
	lesson *lesson[K, T]
}

// NewLearner returns a learner that has observed nothing. It takes options, and fails, as
// [NewWorld] does. Its models are for the version that the options give.
func NewLearner[K comparable, T any](opts ...pk.Option) (*Learner[K, T], error) {
	world, err := NewWorld[K, T](opts...)
	if err != nil {
		return nil, err
	}
	return &Learner[K, T]{world, world.startLesson(0)}, nil
}

// Observe shows the learner all the entities of one more tick. Its errors are those of [World.Commit].
func (l *Learner[K, T]) Observe(entities []T) error { return l.world.Commit(entities) }

// Model trains a model on what has been observed so far, which can take a few seconds. The same
// observations give the same model on every machine. It fails if no entity has changed yet.
func (l *Learner[K, T]) Model() (Model, error) {
	l.world.mu.RLock()
	samples := l.lesson.snapshot()
	l.world.mu.RUnlock()
	if len(samples) == 0 {
		return Model{}, errNothingLearned
	}
	return samples[0].train(context.Background())
}

var errNothingLearned = fmt.Errorf("replica: %w: there is nothing to learn from, since no entity has changed", pk.ErrRange)

// Learn observes the world's commits until so many of them have changed an entity, trains a
// model, and gives that to [World.Use]. A few hundred ticks of ordinary play are enough. It
// does the same for each older version that has had a sender meanwhile. It returns the model
// of the world's own version, which may be saved for the next start.
//
// Learn waits for those commits, or until ctx ends, so call it in a goroutine of its own. The
// training is done there. A commit only adds a few hundred changes to the sample. After an
// error the world is as it was.
func (w *World[K, T]) Learn(ctx context.Context, ticks int) (Model, error) {
	if ticks < 1 {
		return Model{}, fmt.Errorf("replica: %w: cannot learn from %d ticks", pk.ErrRange, ticks)
	}
	l := w.startLesson(ticks)
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	w.mu.Lock()
	w.lessons = slices.DeleteFunc(w.lessons, func(other *lesson[K, T]) bool { return other == l })
	w.mu.Unlock()
	if ctx.Err() != nil {
		return Model{}, context.Cause(ctx)
	}

	var models []*compiledModel
	for _, s := range l.snapshot() {
		model, err := s.train(ctx)
		if err != nil {
			return Model{}, err
		}
		compiled, err := w.compile(s.binding, model)
		if err != nil {
			return Model{}, err
		}
		models = append(models, compiled)
	}
	w.offer(models...)

	own := models[0].Model
	own.Data = bytes.Clone(own.Data) // the caller may change it
	return own, nil
}

// A lesson is the samples that are being taken of a world. It is guarded by the world's lock.
type lesson[K comparable, T any] struct {
	// samples has one for each fingerprint, with that of the world's own version first.
	samples []*sample

	wanted, taken int           // commits that have added to the first sample; 0 is wanted for no end
	done          chan struct{} // closed once they are equal

	describer describer[T] // scratch
}

// A sample is some changes of the entities of one layout.
type sample struct {
	*train.Sample
	binding *bind.Binding
	tick    uint64 // of the last commit that it has seen
}

func (w *World[K, T]) startLesson(ticks int) *lesson[K, T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := &lesson[K, T]{wanted: ticks, done: make(chan struct{})}
	w.lessons = append(w.lessons, l)
	return l
}

// observe takes some of the changes that the last commit has made.
func (l *lesson[K, T]) observe(tracks []*track[K, T]) {
	if l.wanted > 0 && l.taken == l.wanted {
		return
	}
	for i, t := range tracks {
		if l.take(t) && i == 0 {
			l.taken++
		}
	}
	if l.wanted > 0 && l.taken == l.wanted {
		close(l.done)
	}
}

// take adds to the sample of a track, and reports whether the track had a change to offer.
func (l *lesson[K, T]) take(t *track[K, T]) (hasChange bool) {
	s := l.sampleOf(t)
	if s.tick == t.tick { // two versions may differ only in what a translator does
		return false
	}
	s.tick = t.tick
	for range s.Draws(len(t.changed)) {
		index, lag := s.Draw(len(t.changed))
		to := t.changed[index]
		older, from := statesBefore(to, t.tick-min(uint64(lag), t.tick))
		if from == nil || !older.patchable || !from.patchable || !to.patchable {
			continue
		}
		if d := &l.describer; d.describe(t.divided, older, from, to) {
			d.step.Span = int64(learn.Ticks(uint32(from.tick), uint32(to.tick)))
			d.step.Gap = int64(learn.Ticks(uint32(older.tick), uint32(from.tick)))
			s.Offer(d.change.Form, d.step, d.change.Marked, d.change.Codes)
			hasChange = true
		}
	}
	return hasChange
}

func (l *lesson[K, T]) sampleOf(t *track[K, T]) *sample {
	fingerprint := t.coder.binding.Fingerprint()
	i := slices.IndexFunc(l.samples, func(s *sample) bool { return s.binding.Fingerprint() == fingerprint })
	if i < 0 {
		i = len(l.samples)
		l.samples = append(l.samples, &sample{Sample: train.NewSample(t.divided.Forms), binding: t.coder.binding})
	}
	return l.samples[i]
}

// statesBefore returns the older state and the baseline of a patch that leads to s, for a client
// whose last acknowledged packet is of the given tick. If the entity is younger than that, the
// baseline is its first state. Both are nil if s is the first.
func statesBefore[T any](s *state[T], acknowledged uint64) (older, from *state[T]) {
	for older = s.before(); older != nil && (from == nil || from.tick > acknowledged); older = from.before() {
		from = older
	}
	if older == nil {
		return from, from
	}
	return older, from
}

// snapshot returns the samples that are not empty, as they stand.
func (l *lesson[K, T]) snapshot() (samples []*sample) {
	for _, s := range l.samples {
		if s.Len() > 0 {
			samples = append(samples, &sample{Sample: s.Clone(), binding: s.binding})
		}
	}
	return samples
}

func (s *sample) train(ctx context.Context) (Model, error) {
	data, err := s.Train(ctx)
	if err != nil {
		return Model{}, err
	}
	return Model{Fingerprint: s.binding.Fingerprint(), ID: learn.ID(data), Data: data}, nil
}
