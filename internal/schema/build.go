package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
)

// maxPassing bounds the containers that one tag passes through. Only a type
// that holds nothing but itself, such as type L []L, gets that far.
const maxPassing = 64

// Build describes t in the given version. It fails on tag errors alone; see
// Schema.Unusable for the rest.
func Build(t reflect.Type, version int, rules *Rules) (*Schema, *fault.Fault) {
	b := newBuilder(t, version, rules)
	root, err := b.describeRoot(t)
	if err != nil {
		return nil, asTagError(err).In(t.Name())
	}
	slices.Sort(b.Changes)
	b.Root = root
	b.Changes = slices.Compact(b.Changes)
	slices.Sort(b.MigratesAt)
	b.MigratesAt = slices.Compact(b.MigratesAt)
	b.Unusable = b.findUnusable()
	if b.Unusable == nil {
		b.Endless, b.Unusable = findEndless(root)
	}
	for _, f := range []*fault.Fault{b.Unusable, b.Doubt, b.Endless} {
		if f != nil {
			f.In(t.Name())
		}
	}
	return b.Schema, nil
}

// describeRoot describes a whole message, and then runs the checks that were left for later.
func (b *builder) describeRoot(t reflect.Type) (*desc.Field, error) {
	root, err := b.field(t, Spec{})
	for i := 0; err == nil && i < len(b.deferred); i++ {
		err = b.deferred[i]()
	}
	return root, err
}

type builder struct {
	*Rules
	*Schema
	version int

	untagged map[untaggedType]desc.Type // entered before they are complete, which closes cycles
	missing  map[desc.Type]string       // why each placeholder has no encoding
	hollow   map[desc.Type]string       // why each struct has nothing to send, which is an error unless it is embedded
	deferred []func() error             // checks that need every type to be complete
	doubts   []Finding                  // all of them; Schema.Doubt is the first
	where    *place                     // of the struct field being described
	passing  int                        // containers that the tag in hand has passed through
}

// An untaggedType is a Go type in a layout. Those two decide the encoding of a value that has no tag.
type untaggedType struct {
	t      reflect.Type
	layout desc.StructLayout
}

func newBuilder(t reflect.Type, version int, rules *Rules) *builder {
	return &builder{
		Rules: rules, version: version,
		untagged: map[untaggedType]desc.Type{}, missing: map[desc.Type]string{}, hollow: map[desc.Type]string{},
		Schema: &Schema{
			Type: t, goTypes: map[desc.Type]reflect.Type{}, offsets: map[*desc.Field]uintptr{},
			declarations: map[*desc.Field]Declaration{}, parts: map[*desc.Rotation][4]part{},
			caseTypes: map[*desc.Field]reflect.Type{}, converted: map[*desc.Field][]reflect.Type{},
		},
	}
}

// A place is a struct's field or a union's case, on the way down from the root.
type place struct {
	outer *place
	step  string
	id    FieldID              // zero for a case
	field *reflect.StructField // nil for a case
}

// isFolded reports whether p is an embedded field with an unexported name, which
// is judged with the struct that holds it. p may be nil.
func (p *place) isFolded() bool {
	return p != nil && p.field != nil && p.field.Anonymous && !p.field.IsExported()
}

// blame returns the fault for an error in the tag at p, which may be nil.
func (p *place) blame(err error) *fault.Fault {
	located := locatedError{error: err, place: p, cause: err}
	if p != nil && p.field != nil {
		located.error = fmt.Errorf("field %s of %s, tagged `%s`: %w", p.field.Name, cmp.Or(p.id.Struct.Name(), "a struct"), p.field.Tag, err)
	}
	f := fault.Typef("%w", located)
	for ; p != nil; p = p.outer {
		f.In(p.step)
	}
	return f
}

// within runs describe at a place, and traces its error to there.
func (b *builder) within(p place, describe func() error) error {
	p.outer, b.where = b.where, &p
	defer func() { b.where = p.outer }()
	err := describe()
	if err != nil && !errors.As(err, new(tagError)) {
		return tagError{p.blame(err)}
	}
	return err
}

// later runs check at the present place, once every type is complete.
func (b *builder) later(check func() error) {
	where := b.where
	b.deferred = append(b.deferred, func() error {
		b.where = where
		err := check()
		if err != nil && !errors.As(err, new(tagError)) {
			return tagError{where.blame(err)}
		}
		return err
	})
}

// A tagError is an error that has been traced to its tag.
type tagError struct{ *fault.Fault }

func (e tagError) Error() string { return e.Err.Error() }

func asTagError(err error) *fault.Fault {
	var traced tagError
	if errors.As(err, &traced) {
		return traced.Fault
	}
	return fault.Typef("%w", err)
}

// enter puts d in the table as the description of t, and returns it. It comes
// before what is inside d is described, since that may be d again.
func enter[D desc.Type](b *builder, d D, t reflect.Type, s Spec) D {
	*d.Origin() = desc.GoName{Name: t.Name(), Package: t.PkgPath(), Text: t.String()}
	b.goTypes[d] = t
	if !s.tagged() {
		b.untagged[untaggedType{t, s.layout}] = d
	}
	return d
}

func (s *Spec) tagged() bool { return s.beyond() != "" || s.Align }

// miss returns a placeholder for a type that has no encoding.
func (b *builder) miss(t reflect.Type, s Spec, format string, args ...any) desc.Type {
	d := enter(b, new(desc.Struct), t, s)
	b.missing[d] = fmt.Sprintf(format, args...)
	return d
}

// field describes a place that holds a t.
func (b *builder) field(t reflect.Type, s Spec) (*desc.Field, error) {
	if b.Conversions[t] != nil {
		return b.convertedField(t, s)
	}
	f := new(desc.Field)
	if t.Kind() == reflect.Struct && s.Align {
		f.Align = true
		s.Align = false
		s.layout = desc.Ordinary
	}
	var err error
	if f.Type, err = b.describe(t, s); err != nil {
		return nil, err
	}
	switch {
	case isFlag(f.Type):
		f.Presence = desc.Flag
	case desc.Is[*desc.Pointer](f.Type) && s.layout == desc.Ordinary:
		f.Presence = desc.NotNil
	case desc.DefaultOf(f.Type) != nil:
		f.Presence = desc.NotDefault
	}
	return f, applyLayout(f, s.layout)
}

func isFlag(t desc.Type) bool {
	if c, ok := t.(*desc.Choice); ok {
		return c.IsFlag
	}
	n, ok := t.(*desc.Number)
	return ok && n.IsFlag
}

// describe picks the encoding of a t: by its tag, its translator, or its kind.
func (b *builder) describe(t reflect.Type, s Spec) (desc.Type, error) {
	b.noteMigrations(t)
	if s.bigEndianUsed && s.beyond("be") == "" && !b.endsInNumbers(t) {
		s.BigEndian = false
		b.doubtByteOrder(t, s)
	}
	if known := b.untagged[untaggedType{t, s.layout}]; known != nil && !s.tagged() {
		return known, nil
	}
	saysNothing := s.beyond() == ""
	if translator := b.Translators[t]; translator != nil {
		if saysNothing {
			return enter(b, &desc.Translated{Translator: *translator}, t, s), s.allow(t.String() + ", which has a translator")
		}
		if onlyChecks(t, s) {
			return nil, fmt.Errorf("%s has a translator, which a check alone would bypass; check in the translator, or add a TYPE", t)
		}
	}
	if builtin, ok := b.Builtin[t]; ok && saysNothing && b.countNumbers(t) > 0 { // it has no numbers once a field is retagged
		builtin.layout = s.layout
		s = builtin
	}
	return b.byKind(t, s)
}

func (b *builder) byKind(t reflect.Type, s Spec) (desc.Type, error) {
	switch goType, isNumber := goTypeOf(t); {
	case s.family() == marshalers && !passesMarshaler(t, s.Type):
		return b.marshaled(t, s)
	case s.family() == rotations && !passesRotation(t):
		return b.rotation(t, s)
	case isNumber:
		return b.number(t, goType, s)
	case t.Kind() == reflect.String, t.Kind() == reflect.Slice && b.isBytes(t, s):
		return b.text(t, s)
	case t.Kind() == reflect.Slice:
		return b.slice(t, s)
	case t.Kind() == reflect.Map:
		return b.mapping(t, s)
	case t.Kind() == reflect.Pointer:
		return b.pointer(t, s)
	case t.Kind() == reflect.Array:
		return b.array(t, s)
	case t.Kind() == reflect.Interface:
		return b.union(t, s)
	case t == reflect.TypeFor[time.Time]():
		return b.time(t, s)
	case t.Kind() == reflect.Struct && s.beyond() != "":
		return b.vector(t, s)
	case t.Kind() == reflect.Struct:
		return b.structure(t, s)
	default:
		return b.miss(t, s, "%s has no encoding; %s", t, waysToSend(t)), s.allow(t.String())
	}
}

// noteMigrations counts the version of each migration of t as one at which the message
// changes. A migration may come with no new tag, as for a change of units, and a save must
// still record whether it was written before that or after.
func (b *builder) noteMigrations(t reflect.Type) {
	b.Changes = append(b.Changes, b.Migrations[t]...)
	b.MigratesAt = append(b.MigratesAt, b.Migrations[t]...)
}

// exists notes the versions that span mentions, and reports whether the one
// being built is in it.
func (b *builder) exists(span desc.Span) bool {
	for _, version := range []int{span.Since, span.Until} {
		if version > 0 {
			b.Changes = append(b.Changes, version)
		}
	}
	return span.Has(b.version)
}

func isContainer(t reflect.Type) bool {
	return slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Array, reflect.Slice, reflect.Map}, t.Kind())
}

// innermost follows t through containers, and stops early where stop says so.
func innermost(t reflect.Type, stop func(reflect.Type) bool) reflect.Type {
	for i := 0; i < maxPassing && !stop(t) && isContainer(t); i++ {
		t = t.Elem()
	}
	return t
}

// endsInNumbers reports whether a tag on t would reach numbers that have no
// translator in the way.
func (b *builder) endsInNumbers(t reflect.Type) bool {
	t = innermost(t, b.hasUserCode)
	for i := 0; i < maxPassing && b.Conversions[t] != nil; i++ {
		t = innermost(b.Conversions[t], b.hasUserCode)
	}
	return !b.hasUserCode(t) && b.countNumbers(t) > 0
}

// onlyChecks reports whether s would leave the bytes of a t as they are.
func onlyChecks(t reflect.Type, s Spec) bool {
	if s.Min != nil && !allFloats(innermost(t, func(reflect.Type) bool { return false })) {
		return false
	}
	return s.beyond("finite", "maxlen", "clamp", "min") == ""
}
