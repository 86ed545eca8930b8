package corpus

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/learn/learntest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
	"github.com/pkwire/pk/replica"
)

// This file writes learned packets for entities of any type. No replica.Sender can be made of
// a type at run time, and a sender would use a learned patch only where that is the shortest.
// So the packets are put together here, and the reader of Go's receiver judges each.

// entitiesOf returns subjects that hold a key, and a value of one of the given subjects.
func (w *writer) entitiesOf(subjects []*subject) (entities []*subject) {
	for _, s := range subjects {
		t := reflect.StructOf([]reflect.StructField{
			{Name: "ID", Type: reflect.TypeFor[uint8](), Tag: `pk:"key"`},
			{Name: "V", Type: s.Schema.Type},
		})
		binding, err := bind.Resolve(w.options).Bind(t, bind.InSequence)
		if err != nil {
			continue // it reads to the end of its input, as no entity may
		}
		name := fmt.Sprintf("Entity%03d", len(entities))
		entities = append(entities, &subject{Binding: binding, name: name, state: binding.Schema.Root, value: s.value})
	}
	return entities
}

// A held is one state of a slot.
type held struct {
	seq, tick uint32
	value     any // a pointer, as the receiver has decoded it

	// isPatchable reports that value encodes to the message from which it was decoded.
	isPatchable bool
}

// A sent is a packet that the receiver has applied.
type sent struct {
	seq   uint32
	model *learn.Model
	slots []int32 // to which it gave a state
}

// A lesson is the packets of one sender.
type lesson struct {
	*writer
	entity  *subject
	divided *delta.Divided

	decoder entries.Decoder
	view    entries.View[any]
	applied int

	header entries.Header
	model  *learn.Model
	states [3][]held // by slot, oldest first
	sent   []sent    // the first is the acknowledged packet
}

func (w *writer) writeLessons(entity *subject) {
	for range 2 {
		l := &lesson{writer: w, entity: entity, divided: entity.Divide()}
		l.decoder = entries.Decoder{Binding: entity.Binding, New: func() any { return reflect.New(entity.Schema.Type).Interface() }}
		l.header = entries.Header{Sender: 1, Tick: anyOf[uint32](w.r, 0, 1<<32-20)}
		w.line("world", entity.name, len(l.states))
		l.run()
	}
}

func (l *lesson) run() {
	const steps = 24
	for step := range steps {
		if step%10 == 2 {
			l.changeModel()
		}
		l.header.Seq += anyOf[uint32](l.r, 1, 1, 1, 2) // some packets are lost
		l.header.Tick += anyOf[uint32](l.r, 0, 1, 1, 2, 3, 63, 70)
		if len(l.sent) > 0 {
			l.sent = l.sent[l.r.IntN(len(l.sent)):]
			l.header.Back = uint8(l.header.Seq - l.sent[0].seq)
		}
		data, next := l.makePacket(step)
		for range 2 {
			// The lesson cannot go on after a forged packet that is accepted.
			if l.deliverForged(shapes.Damage(l.r, data), step >= steps-4) {
				return
			}
		}
		l.deliver(data, next)
	}
}

func (l *lesson) changeModel() {
	data := learntest.RandomModel(l.r, l.divided.Forms)
	model := replica.Model{Fingerprint: l.entity.Fingerprint(), ID: learn.ID(data), Data: data}
	use := func(m replica.Model) error { return l.decoder.Use(m.Fingerprint, m.ID, m.Data) }
	if len(data) < 2000 { // or the corpus would be mostly models
		_ = l.offerModel(damageModel(l.r, model), use) // the outcome is written
	}
	check(l.offerModel(model, use))
	l.model = must(learn.Compile(data, l.divided.Forms))
}

// offerModel writes a model, with what use makes of it.
func (w *writer) offerModel(m replica.Model, use func(replica.Model) error) error {
	err := use(m)
	outcome := "accepted"
	if err != nil {
		outcome = "refused"
	}
	w.line("model", m.Fingerprint, m.ID, hex(m.Data), outcome)
	return err
}

// damageModel mostly keeps the ID right, so that the checks behind it are reached.
func damageModel(r *rand.Rand, m replica.Model) replica.Model {
	switch r.IntN(16) {
	case 0:
		m.Fingerprint ^= 1 << r.IntN(64)
	case 1:
		m.ID ^= 1 << r.IntN(32)
	default:
		m.Data = shapes.Damage(r, m.Data)
		m.ID = learn.ID(m.Data)
	}
	return m
}

// makePacket returns the data of the next packet, and the state that it gives each slot.
func (l *lesson) makePacket(step int) (data []byte, next map[int]held) {
	next = map[int]held{}
	var slots []int32
	wholes := map[int]wire.Writer{}
	for slot := range l.states {
		state, whole, ok := l.nextState(slot, step)
		switch {
		case l.r.IntN(16) == 0: // a removal
		case !ok || l.r.IntN(5) == 0:
			continue
		default:
			next[slot], wholes[slot] = state, whole
		}
		slots = append(slots, int32(slot))
	}

	var out weave.Writer
	model := l.writeList(&out, slots)
	passed := int32(0)
	for _, slot := range slots {
		if model == nil {
			out.Count(int(slot - passed))
			passed = slot + 1
		}
		if state, ok := next[int(slot)]; ok {
			l.writeEntry(&out, model, l.states[slot], state, wholes[int(slot)])
		} else {
			writeLead(&out, model, learn.Removal)
		}
	}
	return out.Data, next
}

// nextState fails if the value that it has drawn cannot be sent to this client.
func (l *lesson) nextState(slot, step int) (state held, whole wire.Writer, ok bool) {
	value := l.entity.value(step)
	for range anyOf(l.r, 0, 1, 2) {
		spoil(l.r, value, true)
	}
	v := reflect.New(l.entity.Schema.Type)
	v.Elem().Field(0).SetUint(uint64(slot))
	v.Elem().Field(1).Set(value.Elem())
	whole, err := l.entity.AppendOpen(nil, v.Interface())
	state = held{seq: l.header.Seq, tick: l.header.Tick, value: l.decoder.New()}
	if err != nil || l.entity.Unmarshal(whole.Buf, state.value) != nil {
		return state, whole, false
	}
	again, err := l.entity.Append(nil, state.value)
	state.isPatchable = err == nil && bytes.Equal(again, whole.Buf)
	return state, whole, !l.spell(l.entity.state, reflect.ValueOf(state.value)).unsafe
}

// writeList chooses the packet's coding, and writes all that comes before its first entry.
// It returns the packet's model, or nil.
func (l *lesson) writeList(out *weave.Writer, slots []int32) *learn.Model {
	switch {
	case l.model == nil || l.r.IntN(8) == 0:
		l.header.Coding = entries.Ordinary
		out.Count(len(slots))
		return nil
	case len(l.sent) == 0 || l.sent[0].model != l.model:
		l.header.Coding = entries.NamedModel
		out.Bits(uint64(l.model.ID), 32)
	default:
		l.header.Coding = entries.SameModel
		isDifference := l.r.Uint64N(2)
		out.Bits(isDifference, 1)
		if isDifference == 1 {
			slots = entries.Difference(nil, l.sent[0].slots, slots)
		}
	}
	out.Count(len(slots))
	passed := int32(0)
	for _, slot := range slots {
		out.Count(int(slot - passed))
		passed = slot + 1
	}
	return l.model
}

func writeLead(out *weave.Writer, model *learn.Model, lead learn.Lead) {
	switch {
	case model != nil:
		out.Bits(model.Word(lead))
	case lead == learn.Ordinary:
		out.Bits(0b0, 1)
	case lead == learn.Whole:
		out.Bits(0b01, 2)
	default:
		out.Bits(0b11, 2)
	}
}

func (l *lesson) writeEntry(out *weave.Writer, model *learn.Model, history []held, to held, whole wire.Writer) {
	lead, body := learn.Whole, whole
	acknowledged := l.header.Seq - uint32(l.header.Back)
	history = slices.DeleteFunc(slices.Clone(history), func(h held) bool { return h.seq > acknowledged })
	if len(history) > 0 && history[len(history)-1].isPatchable && to.isPatchable {
		base, older := history[len(history)-1], history[max(len(history)-2, 0)]
		if model != nil && older.isPatchable && l.r.IntN(8) > 0 && l.writeLearned(out, model, older, base, to) {
			return
		}
		if patch, ok := l.entity.AppendPatch(nil, base.value, to.value); ok {
			lead, body = learn.Ordinary, patch
		}
	}
	writeLead(out, model, lead)
	out.Body(body.Buf, body.Flag, body.Free)
}

// writeLearned writes a learned patch, unless there is none.
func (l *lesson) writeLearned(out *weave.Writer, model *learn.Model, older, base, to held) bool {
	step := learn.Step{Span: int64(learn.Ticks(base.tick, to.tick)), Gap: int64(learn.Ticks(older.tick, base.tick))}
	var change delta.Change
	_, step.Older = l.divided.Codes(nil, older.value)
	_, step.Base = l.divided.Codes(nil, base.value)
	_, change.Codes = l.divided.Codes(nil, to.value)
	rest, ok := l.divided.AppendRest(nil, &change, step.Base, base.value, to.value)
	if !ok || model.Form(0) == nil {
		return false
	}
	var misses wire.Writer
	model.Form(0).Append(&misses, &step, change.Marked, change.Codes)
	for i := range int(misses.Mark().Bits()) {
		out.Bits(uint64(misses.Buf[i/8]>>(i%8)&1), 1)
	}
	out.Body(rest.Buf, rest.Flag, rest.Free)
	return true
}

// read returns what Go makes of a packet, and leaves the receiver as it was.
func (l *lesson) read(data []byte) (entries.View[any], entries.Packet[any], error) {
	view := l.view.After(l.header)
	packet, err := entries.Read(&l.decoder, &view, data, func(*entries.Entry[any], int) error { return nil })
	return view, packet, err
}

func (l *lesson) deliver(data []byte, next map[int]held) {
	view, packet, err := l.read(data)
	if err != nil { // as when two elements of a slice have one key
		l.writePacket("packet", data, "refused")
		return
	}
	l.apply("packet", data, view, packet)
	applied := sent{seq: l.header.Seq}
	if l.header.Coding != entries.Ordinary {
		applied.model = l.model
	}
	for _, e := range packet.Entries {
		if e.Value == nil {
			l.states[e.Number] = nil
		} else {
			l.states[e.Number] = append(l.states[e.Number], next[e.Number])
			applied.slots = append(applied.slots, int32(e.Number))
		}
	}
	l.sent = append(l.sent, applied)
}

// deliverForged writes a damaged packet if a client must judge it as Go does, and reports
// whether it was accepted.
func (l *lesson) deliverForged(data []byte, mayBeAccepted bool) (isAccepted bool) {
	view, packet, err := l.read(data)
	if err != nil {
		if l.outcome(l.entity, reflect.Value{}, err, true, true) == "refused" {
			l.writePacket("packet", data, "refused")
		}
		return false
	}
	// The reader does not check keys, and cannot say what a user's Go code would decide.
	isInDoubt := slices.ContainsFunc(packet.Entries, func(e entries.Entry[any]) bool {
		v := reflect.ValueOf(e.Value)
		return e.Value != nil && (e.Number >= len(l.states) || v.Elem().Field(0).Uint() != uint64(e.Number) || l.spell(l.entity.state, v).unsafe)
	})
	if t := l.entity.state.Type; !mayBeAccepted || isInDoubt || desc.Holds[*desc.Marshaled](t) || desc.Holds[*desc.Translated](t) {
		return false
	}
	l.apply("forgery", data, view, packet)
	return true
}

// apply writes a packet that Go accepts, with its events.
func (l *lesson) apply(verb string, data []byte, view entries.View[any], packet entries.Packet[any]) {
	l.view = view
	l.view.Apply(packet)
	l.applied++
	var events []any
	count := 0
	for _, e := range packet.Entries {
		if e.Slot == nil {
			continue
		}
		change := replica.Changed
		if e.Value == nil {
			change = replica.Removed
		} else {
			if e.Slot.Held == nil {
				change = replica.Added
			}
			e.Slot.Held = e.Copy
		}
		events = append(events, change.String(), view.Tick, l.spell(l.entity.state, reflect.ValueOf(e.Slot.Held)).String())
		count++
	}
	l.writePacket(verb, data, append([]any{count, len(l.view.Slots)}, events...)...)
}

func (l *lesson) writePacket(verb string, data []byte, outcome ...any) {
	h := l.header
	packet := replica.Packet[Lamp]{Sender: h.Sender, Seq: h.Seq, Back: h.Back, Coding: h.Coding, Tick: h.Tick, Data: data}
	l.line(append([]any{verb, hex(must(l.registry.Marshal(&packet))), l.view.Seq, l.view.Missed, l.applied}, outcome...)...)
}
