// Package corpus makes what every generated client is tried on: random types, and
// for each what Go does with values, damaged messages and chains of deltas.
//
// The text has one case on each line. A value is spelled in tokens, as a speller
// says. An outcome is a value, "refused", or "accepted" where a user's Go code
// decides the value: an Unmarshal method, or a translator that copies with loss.
//
//	version N                          of all that follows; without it, the client has one version
//	type NAME                          what the following lines are about
//	encode VALUE xBYTES|refused
//	decode xBYTES OUTCOME
//	update SEQ BACK xDATA OUTCOME      for one receiver of snapshots
//	forged SEQ BACK xDATA OUTCOME      the same; but a client, which knows what a base left out, refuses an edit of that
//	world NAME MAX                     a new receiver
//	packet xBYTES SEQ MISSED APPLIED refused|EVENTS HELD {CHANGE TICK VALUE}
//	forgery …                          the same, with the exception that forged has
//	model FINGERPRINT ID xDATA accepted|refused
package corpus

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// A subject is one type of the corpus.
type subject struct {
	*bind.Binding
	name  string
	state *desc.Field                  // what its values are spelled as
	value func(step int) reflect.Value // a pointer; near steps give related values
}

type writer struct {
	strings.Builder
	r        *rand.Rand
	registry *pk.Registry
	options  []pk.Option
	model    *gen.Model
	bigInts  bool
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func hex(data []byte) string { return fmt.Sprintf("x%x", data) }

// NewRegistry returns a registry with the corpus's unions and translators.
func NewRegistry() *pk.Registry {
	registry := pk.NewRegistry()
	check(shapes.Register(registry))
	check(pk.RegisterIn[Medley](registry, medleyTranslator{}))
	check(pk.RegisterUnionIn[Being](registry, pk.Case[Walker](3), pk.Case[*Rocket](1)))
	return registry
}

// New returns the model of a client for count random types and the declared ones,
// and the cases for it. Without bigInts, they expect an int past 2⁵³ to be refused.
func New(seed, count int, bigInts bool) (model *gen.Model, cases string) {
	w := newWriter(seed, bigInts)
	subjects := w.randomSubjects(seed, count, func(t *rapid.T) shapes.Shape { return shapes.Struct(t, 4) })
	for _, v := range declared() {
		subjects = append(subjects, w.declaredSubject(v))
	}
	walkers, lamps := w.declaredSubject(new(replica.Packet[Walker])), w.declaredSubject(new(replica.Packet[*Lamp]))
	beings := w.declaredSubject(new(replica.Packet[Being]))
	entities := w.entitiesOf(subjects[count/2:])
	w.describe(gen.Input{}, subjects, entities, walkers, lamps, beings, w.declaredSubject(new(snapshot.Update[Lamp])))
	for _, s := range subjects {
		w.line("type", s.name)
		w.messages(s)
		w.chain(s)
	}
	for _, entity := range entities {
		w.writeLessons(entity)
	}
	walkers.name, lamps.name, beings.name = "Walker", "LampPointer", "Being"
	writeWorld(w, beings, being, Being.key)
	writeWorld(w, walkers, walker, func(e Walker) uint16 { return e.ID })
	writeWorld(w, lamps, lamp, func(e *Lamp) string { return e.Name })
	return w.model, w.String()
}

func newWriter(seed int, bigInts bool) *writer {
	registry := NewRegistry()
	return &writer{r: rand.New(rand.NewPCG(uint64(seed), 0)), registry: registry, options: []pk.Option{pk.WithRegistry(registry)}, bigInts: bigInts}
}

func (w *writer) bind(t reflect.Type) *bind.Binding {
	return must(bind.Resolve(w.options).Bind(t, bind.Numbered))
}

func (w *writer) randomSubjects(seed, count int, draw func(*rapid.T) shapes.Shape) (subjects []*subject) {
	for i := seed * 1e6; len(subjects) < count; i++ {
		s := rapid.Custom(func(t *rapid.T) *subject {
			shape, dice := draw(t), shapes.DrawDice(t)
			return &subject{Binding: w.bind(shape.Type), value: func(step int) reflect.Value {
				return shape.Value(dice.Part(step/12).Drifting(anyOf(w.r, 0, 0.05, 0.3), w.r))
			}}
		}).Example(i)
		s.name, s.state = fmt.Sprintf("Random%03d", len(subjects)), s.Schema.Root
		isNew := !slices.ContainsFunc(subjects, func(other *subject) bool { return other.Schema.Type == s.Schema.Type })
		if text := s.Schema.Type.String(); isNew && !strings.Contains(text, "layout=") && !strings.Contains(text, "end=") {
			subjects = append(subjects, s)
		}
	}
	return subjects
}

func (w *writer) declaredSubject(v any) *subject {
	s := &subject{Binding: w.bind(reflect.TypeOf(v).Elem()), value: func(int) reflect.Value { return withOneNaN(reflect.ValueOf(v)) }}
	if s.state = gen.StateOf(s.Schema.Root.Type); s.state == nil {
		s.state = s.Schema.Root
	}
	return s
}

// describe makes the model, for the versions that in has. No snapshot.Update can be made of a type at run time, so
// each subject's feed is added by hand, with the update of the last of others. So is the world of each of entities.
func (w *writer) describe(in gen.Input, subjects, entities []*subject, others ...*subject) {
	catalog := bind.NewCatalog()
	in.Names = map[string]string{}
	in.Zeros = catalog.Zeros
	in.Describe = catalog.Describe
	in.Source = gen.ReadSource
	for _, s := range slices.Concat(subjects, entities, others) {
		catalog.Add(s.Binding)
		if in.Messages = append(in.Messages, &s.Schema.Message); s.name != "" {
			in.Names[s.Schema.Type.String()] = s.name
		}
	}
	w.model = must(gen.NewModel(in))
	for i, feed := range w.model.Feeds {
		w.model.Feeds[i].Learns = feed.IsWorld && learns(feed.Name)
	}
	for _, s := range entities {
		w.model.Feeds = append(w.model.Feeds, gen.Feed{IsWorld: true, Learns: true, Name: s.name, State: s.state})
	}
	for i, s := range subjects {
		s.name = w.model.Roots[i].Name
		w.model.Feeds = append(w.model.Feeds, gen.Feed{Name: s.name, State: s.state, Update: others[len(others)-1].Schema.Root.Type})
	}
}

// learns reports whether a declared world is given models. One is not, since such a world has another receiver.
func learns(world string) bool { return world != "Walker" }

func (w *writer) line(tokens ...any) {
	fmt.Fprintln(w, strings.Join(strings.Fields(fmt.Sprintln(tokens...)), " "))
}

func (w *writer) spell(f *desc.Field, pointer reflect.Value) *speller {
	s := &speller{model: w.model, bigInts: w.bigInts}
	s.value(f.Type, pointer.Elem())
	return s
}

// outcome returns what a client is to make of input that Go decoded into got, or "" if either will do.
func (w *writer) outcome(s *subject, got reflect.Value, err error, isDamaged, isDelta bool) string {
	hasMethods := isDamaged && desc.Holds[*desc.Marshaled](s.Schema.Root.Type)
	switch {
	case err != nil && hasMethods && !errors.Is(err, pk.ErrTruncated):
		return ""
	case err != nil:
		return "refused"
	}
	switch spelled := w.spell(s.state, got); {
	case spelled.unsafe:
		return "refused"
	case hasMethods, isDamaged && isDelta && desc.Holds[*desc.Translated](s.Schema.Root.Type):
		return "accepted"
	default:
		return spelled.String()
	}
}

func (w *writer) decode(s *subject, data []byte, isDamaged bool) {
	got := reflect.New(s.Schema.Type)
	if outcome := w.outcome(s, got, s.Unmarshal(data, got.Interface()), isDamaged, false); outcome != "" {
		w.line("decode", hex(data), outcome)
	}
}

func (w *writer) messages(s *subject) {
	for i := range 24 {
		v := s.value(6 * i)
		for range i % 3 {
			spoil(w.r, v, false)
		}
		v = withOneNaN(v)
		data, err := s.Append(nil, v.Interface())
		switch sent := w.spell(s.state, v); {
		case sent.unsafe: // a number cannot even hold it
		case err != nil:
			w.line("encode", sent, "refused")
		default:
			w.line("encode", sent, hex(data))
		}
		if err != nil {
			continue
		}
		w.decode(s, data, false)
		for range min(len(data), 4) {
			w.decode(s, shapes.Damage(w.r, data), true)
		}
	}
}

func (w *writer) chain(s *subject) {
	var base, held reflect.Value
	seq, back := 1<<24-30, 0
	update := func(data []byte, isDamaged bool) (got reflect.Value, outcome string) {
		got = reflect.New(s.Schema.Type)
		err := s.Unmarshal(data, got.Interface())
		if held.IsValid() {
			back, err = back+1, s.UnmarshalDelta(data, held.Interface(), got.Interface())
		}
		if seq, outcome = (seq+1)%(1<<24), w.outcome(s, got, err, isDamaged, true); outcome != "" {
			kind := "update"
			if isDamaged {
				kind = "forged"
			}
			w.line(kind, seq, back, hex(data), outcome)
		}
		return got, outcome
	}
	for step := range 60 {
		v := s.value(step)
		for range anyOf(w.r, 0, 1, 2) {
			spoil(w.r, v, true)
		}
		data, err := s.AppendDelta(nil, v.Interface(), v.Interface()) // which refuses repeated keys
		if err == nil && held.IsValid() {
			data, err = s.AppendDelta(nil, base.Interface(), v.Interface())
		} else if err == nil {
			data, err = s.Append(nil, v.Interface())
		}
		if err != nil || back > 50 {
			continue
		}
		for i := 0; held.IsValid() && i < 2; i++ {
			update(shapes.Damage(w.r, data), true)
		}
		if got, outcome := update(data, false); outcome != "refused" {
			base, held, back = v, got, 0
		}
	}
}
