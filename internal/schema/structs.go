package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// A member is a field of the struct being described, with its tag parsed.
type member struct {
	reflect.StructField
	id   FieldID
	tag  Tag
	made *desc.Field // nil until it is described, and if it is skipped
}

func (m *member) place() place {
	return place{step: "." + m.Name, id: m.id, field: &m.StructField}
}

// members parses the tags of the struct t.
func (b *builder) members(t reflect.Type) ([]member, error) {
	members := make([]member, t.NumField())
	for i := range members {
		m := &members[i]
		m.StructField = b.FieldOf(t, i)
		m.id = FieldID{t, i}
		if other, ok := b.Tags[m.id]; ok {
			m.Tag = other
		}
		if err := b.within(m.place(), func() error { return b.parseTag(m) }); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (b *builder) parseTag(m *member) (err error) {
	m.tag, err = b.ParseTag(m.Tag)
	if err != nil {
		return err
	}
	return b.checkMistypedKey(m)
}

// structure describes a struct by the tags of its own fields.
func (b *builder) structure(t reflect.Type, s Spec) (desc.Type, error) {
	passing := b.passing
	b.passing = 0
	defer func() { b.passing = passing }()

	members, err := b.members(t)
	if err != nil {
		return nil, err
	}
	marshals := implements(t, "binary") && !b.skipsMarshaler(t, members)
	if marshals && !slices.ContainsFunc(members, b.concernsPk) {
		b.doubtPromoted(t, members)
		d := enter(b, &desc.Marshaled{Length: anyLength}, t, s)
		b.checkUnmarshaler(d, t)
		return d, nil
	}
	d := enter(b, &desc.Struct{Layout: s.layout}, t, s)
	for i := range members {
		if err := b.within(members[i].place(), func() error { return b.structField(d, members, i) }); err != nil {
			return nil, err
		}
	}
	b.checkRuns(d.Layout, d.Fields...)
	b.doubtPrivateState(t, members)
	switch {
	case b.sends(t):
	case t.Size() > 0 && !exports(t):
		b.hollow[d] = fmt.Sprintf("the state of %s is all unexported; %s", t, waysToSend(t))
	case b.hidesState(t) && !b.where.isFolded():
		b.doubt("nothing of %s is sent, since its state is all unexported or skipped; %s, "+
			"or to send nothing, tag its unexported fields so", t, waysToSend(t))
	}
	return d, nil
}

// concernsPk reports whether m is sent, or would be reported for not being sent.
func (b *builder) concernsPk(m member) bool {
	return !m.tag.Skip && (b.visible(&m) || m.tag.Items != nil || embedsHiddenPointer(m.StructField))
}

func embedsHiddenPointer(sf reflect.StructField) bool {
	return sf.Anonymous && !sf.IsExported() && sf.Type.Kind() == reflect.Pointer && sf.Type.Elem().Kind() == reflect.Struct
}

// structField adds the i-th member to d, unless it is skipped.
func (b *builder) structField(d *desc.Struct, members []member, i int) (err error) {
	m := &members[i]
	tag := &m.tag
	isUntaggedBlank := m.Name == "_" && tag.Items == nil && m.Type.Size() > 0
	switch {
	case tag.Skip:
		return nil
	case tag.Layout != nil:
		d.Layout, err = parseLayout(m)
		return err
	case isUntaggedBlank && d.Layout != desc.Ordinary: // which encoding/binary takes for padding
		tag.Pad = new(string)
	case !b.visible(m):
		return b.hiddenField(d, m)
	}
	b.doubtOtherKeys(m)

	spec := tag.Spec
	spec.layout = d.Layout
	if d.Layout != desc.Ordinary && tag.Has("flag", "default", "omitzero") {
		return errors.New("a plain layout has no header, so no flag, default or omitzero; use if, or put the field in a struct tagged align")
	}
	count, err := b.countOf(&spec, members, i)
	if err != nil {
		return err
	}
	f, err := b.memberField(m, spec)
	if err != nil {
		return err
	}
	f.Step = "." + m.Name
	f.Name = m.Name
	f.Key = tag.Key
	f.Embedded = m.Anonymous && b.converted[f] == nil // a stand-in promotes no key
	f.Span = tag.Span
	f.Count = count
	m.made = f
	b.offsets[f] = m.Offset
	_, isRetagged := b.Retags[m.id]
	b.declarations[f] = Declaration{m.id, *tag, isRetagged}
	if tag.If != nil {
		if f.If, err = b.condition(*tag.If, members, i); err != nil {
			return err
		}
	}
	if tag.OmitZero && f.Presence == desc.NotDefault {
		return errors.New("omitzero and default both name the value that is not sent; keep one")
	}
	if tag.OmitZero && f.Presence == desc.Always {
		f.Presence = desc.NotZero
	}
	isKeyedByEncoding := b.Translators[b.goTypes[f.Type]] != nil || desc.Is[*desc.String](f.Type)
	if f.Key && !isKeyedByEncoding && !b.identifies(f.Type) {
		return errors.New("a key cannot hold floats, pointers, slices, maps or interfaces; use an integer or a string")
	}
	if f.Key && f.Count != nil {
		return errors.New("a key must stand on its own, and this one takes its length from another field; remove key, or count")
	}
	if !b.exists(tag.Span) {
		d.Absent = append(d.Absent, f)
		return nil
	}
	if f.Key && slices.ContainsFunc(d.Fields, func(f *desc.Field) bool { return f.Key }) {
		return errors.New("the struct has a key already; keep one, or make one struct of both")
	}
	f.Position, d.Fields = len(d.Fields), append(d.Fields, f)
	return nil
}

func (b *builder) memberField(m *member, s Spec) (*desc.Field, error) {
	switch {
	case m.tag.Pad != nil:
		return b.padding(m, s)
	case m.tag.Const != nil:
		return b.constant(m, s)
	default:
		return b.field(m.Type, s)
	}
}

// hiddenField checks an unexported field that is not tagged "-".
func (b *builder) hiddenField(d *desc.Struct, m *member) error {
	switch {
	case embedsHiddenPointer(m.StructField):
		b.missing[d] = fmt.Sprintf("%s embeds a pointer to the unexported %s; embed it by value, export it, or skip it with `pk:\"-\"`", m.id.Struct, m.Type.Elem())
	case m.Name == "_" && m.tag.Items != nil:
		return errors.New("a field named _ has no value to send; give it const or pad, or remove the tag")
	case m.tag.Items != nil:
		return errors.New("an unexported field is never sent; export it, or remove the tag")
	case d.Layout != desc.Ordinary && m.Name != "_":
		return errors.New("an unexported field is never sent, which would shift a plain layout; export it, name it _ for padding, or skip it with `pk:\"-\"`")
	default:
		b.doubtHidden(m)
	}
	return nil
}

// visible reports whether m is exported, embeds a type with something to send,
// or is a blank field that takes bytes.
func (b *builder) visible(m *member) bool {
	switch t := m.Type; {
	case m.Name == "_":
		return m.tag.Const != nil || m.tag.Pad != nil
	case m.IsExported():
		return true
	case !m.Anonymous:
		return false
	default:
		isStructToSend := t.Kind() == reflect.Struct && (exports(t) || b.hasUserCode(t))
		return isStructToSend || m.tag.Spec.family() == marshalers
	}
}

// exports reports whether the struct t has an exported field, its own or promoted.
func exports(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

// isFolded reports whether m is an embedded struct of an unexported type, whose
// fields count as fields of the struct that holds it.
func (b *builder) isFolded(m *member) bool {
	isOpaque := b.hasUserCode(m.Type) || m.tag.Spec.family() == marshalers
	return m.Anonymous && !m.IsExported() && m.Type.Kind() == reflect.Struct && !isOpaque
}

// anyMember reports whether match accepts a field of t that is not tagged "-",
// or such a field of a struct that is folded into t.
func (b *builder) anyMember(t reflect.Type, match func(*member) bool) bool {
	members, _ := b.members(t) // a tag error is reported where the struct is described
	return slices.ContainsFunc(members, func(m member) bool {
		if !m.tag.Skip && b.isFolded(&m) {
			return b.anyMember(m.Type, match)
		}
		return !m.tag.Skip && match(&m)
	})
}

// sends reports whether the struct t has a field that is sent in some version.
func (b *builder) sends(t reflect.Type) bool {
	return b.anyMember(t, func(m *member) bool { return b.visible(m) || m.tag.Layout != nil })
}

// hidesState reports whether the struct t has unexported state that no tag skips.
func (b *builder) hidesState(t reflect.Type) bool { return b.anyMember(t, b.isPrivateState) }

func (b *builder) isPrivateState(m *member) bool {
	holdsState := m.Name != "_" && m.Type.Size() > 0 && m.Type.PkgPath() != "sync"
	return holdsState && !m.tag.Skip && !b.visible(m)
}

// identifies reports whether values of d can serve as keys.
func (b *builder) identifies(d desc.Type) bool {
	unfit := []reflect.Kind{reflect.Float32, reflect.Float64, reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}
	if slices.Contains(unfit, b.goTypes[d].Kind()) || desc.Is[*desc.Rotation](d) {
		return false
	}
	// An element that is still being described holds itself through some pointer.
	return !slices.ContainsFunc(desc.Children(d), func(f *desc.Field) bool { return f == nil || !b.identifies(f.Type) })
}
