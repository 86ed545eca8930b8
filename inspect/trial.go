package inspect

import (
	"bytes"
	"maps"
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/schema"
)

// A retagging is the tags that stand in place of some declared ones.
type retagging = map[schema.FieldID]reflect.StructTag

// A trial encodes some values with other tags than they were declared with.
type trial struct {
	values   reflect.Value // a pointer to a slice
	settings bind.Settings
	tags     retagging     // adopted so far; all the trials of one Suggest share it
	first    *bind.Binding // with the tags as they were when the trial began
	meaning  []byte        // the values as first encodes them, which no new tag may change
	bits     int           // with the tags adopted so far
}

func newTrial(values reflect.Value, settings bind.Settings, tags retagging) (t *trial, err error) {
	t = &trial{values: values, settings: settings, tags: tags}
	if t.first, t.bits, err = t.measure(); err == nil {
		t.meaning, err = t.meaningIn(t.first)
	}
	return t, err
}

func (t *trial) bytes() int { return (t.bits + 7) / 8 }

func (t *trial) measure() (b *bind.Binding, bits int, err error) {
	if b, err = t.settings.Retagged(t.tags).Bind(t.values.Type().Elem(), bind.Alone); err == nil {
		bits, err = b.Bits(t.values.Interface())
	}
	return b, bits, err
}

// meaningIn returns what b makes of the values, in the first encoding.
func (t *trial) meaningIn(b *bind.Binding) ([]byte, error) {
	decoded := reflect.New(t.values.Type().Elem()).Interface()
	message, err := b.Append(nil, t.values.Interface())
	if err == nil {
		err = b.Unmarshal(message, decoded)
	}
	if err != nil {
		return nil, err
	}
	return t.first.Append(nil, decoded)
}

// adopt takes on changes if the type and the values allow them, they keep the
// meaning, and worthwhile accepts the number of bits that they leave.
func (t *trial) adopt(changes retagging, worthwhile func(bits int) bool) bool {
	undo := retag(t.tags, changes)
	if b, bits, err := t.measure(); err == nil && worthwhile(bits) {
		if meaning, err := t.meaningIn(b); err == nil && bytes.Equal(meaning, t.meaning) {
			t.bits = bits
			return true
		}
	}
	undo()
	return false
}

// retag applies changes to tags, and returns what takes them back.
func retag(tags, changes retagging) (undo func()) {
	earlier := retagging{}
	for id, tag := range changes {
		earlier[id] = tagOf(tags, id)
		tags[id] = tag
	}
	return func() { maps.Copy(tags, earlier) }
}

func tagOf(tags retagging, id schema.FieldID) reflect.StructTag {
	if tag, ok := tags[id]; ok {
		return tag
	}
	return id.Struct.Field(id.Index).Tag
}

// A choice is the best tag for a field, or nil, with the bits that it saves.
type choice struct {
	field *field
	tag   tag
	bits  int
}

// choose adopts for the field id the best of f's candidates, and of equals the
// first. It counts in steps of unit bits.
func (t *trial) choose(f *field, id schema.FieldID, candidates []tag, unit int) choice {
	best, before := choice{field: f}, t.bits
	smaller := func(bits int) bool { return (bits+unit-1)/unit < (t.bits+unit-1)/unit }
	for _, candidate := range candidates {
		if t.adopt(retagging{id: f.structTag(candidate)}, smaller) {
			best.tag = candidate
			best.bits = before - t.bits
		}
	}
	return best
}

// chooseAlone is choose on nothing but the values of f, which costs the same
// however many other fields there are. It fails if f cannot stand alone.
func (t *trial) chooseAlone(f *field, candidates []tag) (_ choice, ok bool) {
	holder := reflect.StructOf([]reflect.StructField{{Name: "V", Type: f.declared().Type, Tag: tagOf(t.tags, f.id)}})
	values := reflect.New(reflect.SliceOf(holder))
	values.Elem().Set(reflect.MakeSlice(values.Type().Elem(), len(f.samples), len(f.samples)))
	for i, v := range f.samples {
		if !v.CanInterface() {
			return choice{}, false
		}
		values.Elem().Index(i).Field(0).Set(v)
	}
	id := schema.FieldID{Struct: holder}
	defer delete(t.tags, id)
	alone, err := newTrial(values, t.settings, t.tags)
	if err != nil {
		return choice{}, false
	}
	return alone.choose(f, id, candidates, 1), true
}
