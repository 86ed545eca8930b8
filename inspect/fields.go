package inspect

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/schema"
)

// A field is a struct field whose tag can be edited, with the scalars that a tag on it
// would reach in the samples.
type field struct {
	id      schema.FieldID
	own     tag
	scalar  desc.Type       // one of those scalars
	mixed   bool            // they are of more than one family
	counts  map[string]int  // by Go literal
	samples []reflect.Value // of the field itself
}

type fieldSet struct {
	schema  *schema.Schema
	ordered []*field // inner structs first, so that omitzero is judged on their best form
	byDesc  map[*desc.Field]*field
}

// editableFields leaves out the fields of a struct whose source is not the user's.
// It also leaves out those of a vector that is given a tag as a whole, or that
// another package declares, since a tag on the field that holds it does the job.
func editableFields(s *schema.Schema) fieldSet {
	types := desc.Reachable(s.Root.Type)
	home, fixed := "", map[reflect.Type]bool{}
	for _, t := range types {
		if st, ok := t.(*desc.Struct); ok && !st.IsArray {
			goType := s.GoType(t)
			home = cmp.Or(home, packageOf(goType))
			isOthersVector := schema.IsVector(goType) && packageOf(goType) != home
			if st.Vector || isOthersVector || !isEditable(goType.PkgPath(), home) {
				fixed[goType] = true
			}
		}
	}
	set := fieldSet{schema: s, byDesc: map[*desc.Field]*field{}}
	byID := map[schema.FieldID]*field{}
	for _, t := range slices.Backward(types) {
		for _, f := range desc.Children(t) {
			declared, ok := s.Declaration(f)
			if !ok || declared.IsRetagged || fixed[declared.ID.Struct] || f.Blank() {
				continue
			}
			if byID[declared.ID] == nil {
				byID[declared.ID] = &field{id: declared.ID, own: declared.Tag.Items, counts: map[string]int{}}
				set.ordered = append(set.ordered, byID[declared.ID])
			}
			set.byDesc[f] = byID[declared.ID]
		}
	}
	return set
}

// gather gives each field its values in v, which is what f holds.
func (set fieldSet) gather(f *desc.Field, v reflect.Value) {
	if own := set.byDesc[f]; own != nil {
		own.samples = append(own.samples, v)
	}
	if set.schema.Converted(f) != nil {
		return // v is not of the type that f describes
	}
	// What a condition leaves out may be a cycle, or a nil case.
	isEmptyIfZero := f.Presence == desc.NotZero || desc.Is[*desc.Pointer](f.Type) || desc.Is[*desc.Union](f.Type)
	if f.If != nil || isEmptyIfZero && v.IsZero() {
		return
	}
	switch t := f.Type.(type) {
	case *desc.Struct:
		for _, inner := range t.Fields {
			if declared, ok := set.schema.Declaration(inner); ok {
				set.gather(inner, v.Field(declared.ID.Index))
			}
		}
	case *desc.Array, *desc.Slice:
		for i, elem := 0, desc.Children(t)[0]; i < v.Len() && !desc.Is[desc.Leaf](elem.Type); i++ {
			set.gather(elem, v.Index(i))
		}
	case *desc.Map:
		for entries := v.MapRange(); entries.Next(); {
			set.gather(t.Key, entries.Key())
			set.gather(t.Elem, entries.Value())
		}
	case *desc.Pointer:
		set.gather(t.Elem, v.Elem())
	case *desc.Union:
		for i, c := range t.Cases {
			if held := v.Elem(); held.Type() == set.schema.CaseType(t, i) {
				if c.Indirect {
					held = held.Elem()
				}
				set.gather(c.Field, held)
			}
		}
	case desc.Leaf:
	}
}

func packageOf(t reflect.Type) string { return cmp.Or(t.PkgPath(), "(unnamed)") }

func (set fieldSet) observe(part engine.Part) {
	if part.Type == nil || strings.HasSuffix(part.Shape, "[key]") { // no tag reaches a map's keys
		return
	}
	for within := part.Within; within != nil; within = within.Outer {
		if f := set.byDesc[within.Field]; f != nil {
			f.mixed = f.mixed || f.scalar != nil && familyOf(f.scalar) != familyOf(part.Type)
			f.scalar = part.Type
			f.counts[part.Literal]++
			return
		}
	}
}

func (f *field) declared() reflect.StructField { return f.id.Struct.Field(f.id.Index) }

func (f *field) name() string {
	return strings.TrimPrefix(f.id.Struct.Name()+"."+f.declared().Name, ".")
}

// structTag returns the field's whole tag, with t under the key pk.
func (f *field) structTag(t tag) reflect.StructTag {
	whole := f.declared().Tag
	item := "pk:" + strconv.Quote(t.String())
	if old, ok := whole.Lookup("pk"); ok {
		return reflect.StructTag(strings.Replace(string(whole), "pk:"+strconv.Quote(old), item, 1))
	}
	return reflect.StructTag(strings.TrimSpace(string(whole) + " " + item))
}

func (f *field) declaration(t tag) string {
	sf := f.declared()
	text := sf.Type.String()
	if own, _, named := strings.Cut(f.id.Struct.String(), "."); named && f.id.Struct.Name() != "" {
		text = regexp.MustCompile(`\b`+regexp.QuoteMeta(own+".")).ReplaceAllString(text, "")
	}
	if !sf.Anonymous {
		text = sf.Name + " " + text
	}
	return text + " `" + string(f.structTag(t)) + "`"
}
