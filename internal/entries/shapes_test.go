package entries_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/learn/learntest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

// A sender chooses the shortest body, so it would seldom use a random model. Here every change
// goes as a learned patch.
func TestLearnedPatchesOfRandomTypes(t *testing.T) {
	registry := pk.NewRegistry()
	require.NoError(t, shapes.Register(registry))
	subjects := slices.Concat(conformance.Mixed(3000, 80), conformance.Nested(3000, 80), conformance.Wide(3000, 30))
	for i := range 150 { // small structs are often nothing but codes, which has special paths
		shape := rapid.Custom(func(t *rapid.T) shapes.Shape { return shapes.Struct(t, i%2) }).Example(i)
		subjects = append(subjects, conformance.Subject{Name: fmt.Sprint("small", i), Shape: shape})
	}
	patches, patchesOfCodes := 0, 0
	for i, subject := range subjects {
		t.Run(subject.Name, func(t *testing.T) {
			binding, err := bindtest.Bind(subject.Shape.Type, append(subject.Options, pk.WithRegistry(registry), pk.WithLimits(pk.Limits{Memory: 1 << 28}))...)
			require.NoError(t, err)
			s := newStream(t, binding, rand.New(rand.NewPCG(uint64(i), 0)))
			dice := shapes.NewDice(uint64(i))
			for range 10 {
				s.send(subject.Shape.Value(dice.Drifting(s.random.Float64()/2, s.random)))
			}
			patches += s.patches
			patchesOfCodes += s.patchesOfCodes
		})
	}
	require.Greater(t, patches, 6*len(subjects))
	require.Greater(t, patchesOfCodes, 200)
}

// A stream is the packets of one slot, each of which is acknowledged at once.
type stream struct {
	*testing.T
	random  *rand.Rand
	binding *bind.Binding
	divided *delta.Divided
	model   *learn.Model

	decoder entries.Decoder
	view    entries.View[struct{}]

	older, base             sentState
	patches, patchesOfCodes int
}

type sentState struct {
	value any
	tick  uint32
}

func newStream(t *testing.T, binding *bind.Binding, random *rand.Rand) *stream {
	s := &stream{T: t, random: random, binding: binding, divided: binding.Divide()}
	s.decoder = entries.Decoder{Binding: binding, New: func() any { return reflect.New(binding.Type()).Interface() }}
	if binding.DependsOnMemoryAlone() && random.IntN(4) > 0 {
		s.decoder.Copy = func(entity any) any { return bindtest.Copy(bindtest.Deref(entity)) }
	}
	data := learntest.RandomModel(random, s.divided.Forms)
	var err error
	s.model, err = learn.Compile(data, s.divided.Forms)
	require.NoError(t, err)
	require.NoError(t, s.decoder.Use(binding.Fingerprint(), s.model.ID, data))
	return s
}

func (s *stream) send(v reflect.Value) {
	whole, err := s.binding.AppendOpen(nil, v.Interface())
	require.NoError(s, err)
	next := sentState{s.decoder.New(), s.base.tick + 1<<s.random.IntN(8)}
	require.NoError(s, s.binding.Unmarshal(whole.Buf, next.value))
	if again, err := s.binding.Append(nil, next.value); err != nil || !bytes.Equal(again, whole.Buf) {
		return // a sender makes no patch to or from such a state
	}

	var w weave.Writer
	w.Bits(uint64(s.model.ID), 32)
	w.Count(1)
	w.Count(0)
	header := entries.Header{Sender: 1, Seq: s.view.Seq + 1, Coding: entries.NamedModel, Tick: next.tick}
	if s.base.value == nil {
		w.Bits(s.model.Word(learn.Whole))
		w.Body(whole.Buf, whole.Flag, whole.Free)
		s.base = next
	} else {
		header.Back = 1
		s.writePatch(&w, next)
	}

	s.readDamaged(header, w.Data)
	packet, err := s.read(header, w.Data)
	require.NoError(s, err)
	for _, got := range []any{packet.Entries[0].Value, packet.Entries[0].Copy} {
		require.True(s, shapes.Identical(reflect.ValueOf(next.value), reflect.ValueOf(got)), "%+v\n%+v", next.value, got)
	}
	s.view = s.view.After(header)
	s.view.Apply(packet)
	s.older, s.base = s.base, next
}

func (s *stream) writePatch(w *weave.Writer, next sentState) {
	step := learn.Step{Span: int64(learn.Ticks(s.base.tick, next.tick)), Gap: int64(learn.Ticks(s.older.tick, s.base.tick))}
	var change delta.Change
	_, step.Older = s.divided.Codes(nil, s.older.value)
	_, step.Base = s.divided.Codes(nil, s.base.value)
	_, change.Codes = s.divided.Codes(nil, next.value)
	if s.divided.DiffersByCodes(0) {
		want, wantOK := s.binding.AppendPatch(nil, s.base.value, next.value)
		var got wire.Writer
		gotOK := new(delta.CodeDiffer).Write(&got, s.divided, 0, step.Base, change.Codes)
		require.Equal(s, wantOK, gotOK)
		if gotOK {
			require.Equal(s, want, got, "the ordinary patch from the codes of %#v and %#v", s.base.value, next.value)
			s.patchesOfCodes++
		}
	}
	rest, ok := s.divided.AppendRest(nil, &change, step.Base, s.base.value, next.value)
	if !ok || s.model.Form(0) == nil {
		whole, _ := s.binding.AppendOpen(nil, next.value)
		w.Bits(s.model.Word(learn.Whole))
		w.Body(whole.Buf, whole.Flag, whole.Free)
		return
	}
	var bits wire.Writer
	s.model.Form(0).Append(&bits, &step, change.Marked, change.Codes)
	for i := range bits.Mark().Bits() {
		w.Bits(uint64(bits.Buf[i/8]>>(i%8)&1), 1)
	}
	w.Body(rest.Buf, rest.Flag, rest.Free)
	s.patches++
}

func (s *stream) read(header entries.Header, data []byte) (entries.Packet[struct{}], error) {
	view := s.view.After(header)
	return entries.Read(&s.decoder, &view, data, func(*entries.Entry[struct{}], int) error { return nil })
}

// readDamaged requires that a damaged packet is refused, or else gives a valid value.
func (s *stream) readDamaged(header entries.Header, data []byte) {
	for range 8 {
		packet, err := s.read(header, append(data[:4:4], shapes.Damage(s.random, data[4:])...))
		if err != nil {
			require.ErrorAs(s, err, new(*pk.Error))
		}
		for _, e := range packet.Entries {
			if e.Value != nil && !s.binding.CallsUser { // a user's code may refuse what it has decoded
				_, err := s.binding.Append(nil, e.Value)
				require.NoError(s, err)
			}
		}
	}
}
