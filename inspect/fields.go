package inspect

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/schema"
)

// A field is one whose tag can be edited, with the scalars that a tag on it
// would reach in the samples.
type field struct {
	id     schema.FieldID
	node   *schema.Node   // of one of those scalars
	mixed  bool           // they are of more than one family
	counts map[string]int // by Go literal
}

type fieldSet struct {
	ordered []*field // inner structs first, so that omitzero is judged on their best form
	byID    map[schema.FieldID]*field
}

// editableFields leaves out the fields of a vector that is given a tag as a
// whole, or that another package declares, as it does image.Point.
func editableFields(s *schema.Schema) fieldSet {
	nodes := s.Root.Node.Reachable()
	home, fixed := "", map[reflect.Type]bool{}
	for _, n := range nodes {
		if n.Kind != schema.Struct {
			continue
		}
		home = cmp.Or(home, packageOf(n.Type))
		if n.Vector || schema.IsVector(n.Type) && packageOf(n.Type) != home {
			fixed[n.Type] = true
		}
	}
	set := fieldSet{byID: map[schema.FieldID]*field{}}
	for _, n := range slices.Backward(nodes) {
		for _, f := range n.Fields {
			if !fixed[n.Type] && set.byID[f.ID] == nil {
				set.byID[f.ID] = &field{id: f.ID, counts: map[string]int{}}
				set.ordered = append(set.ordered, set.byID[f.ID])
			}
		}
	}
	return set
}

func packageOf(t reflect.Type) string { return cmp.Or(t.PkgPath(), "(unnamed)") }

func (set fieldSet) observe(s engine.Span) {
	if s.Node == nil || strings.HasSuffix(s.Shape, "[key]") { // no tag reaches a map's keys
		return
	}
	for _, id := range slices.Backward(s.Within) {
		if f := set.byID[id]; f != nil {
			f.mixed = f.mixed || f.node != nil && familyOf(f.node) != familyOf(s.Node)
			f.node = s.Node
			f.counts[s.Literal]++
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
	whole, item := f.declared().Tag, "pk:"+strconv.Quote(t.String())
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
