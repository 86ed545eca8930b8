package pkvet

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/schema"
)

// standIns makes the types that package schema is given for those in the source,
// and the rules by which it is to read them.
type standIns struct {
	registered *registrations
	made       typeutil.Map // of reflect.Type

	// asRegistered has the translators that this package and its imports register.
	asRegistered schema.Rules

	// allTranslated supposes that some other package gives a translator or a conversion to every type that might have one.
	allTranslated schema.Rules
}

func newStandIns(registered *registrations) *standIns {
	// The maps of the rules are filled as stand-ins are made.
	shared := pkRules()
	shared.Unions = map[reflect.Type][]schema.CaseSpec{}

	s := &standIns{registered: registered, asRegistered: shared, allTranslated: shared}
	s.asRegistered.Translators = maps.Clone(shared.Translators)
	s.allTranslated.Translators = maps.Clone(shared.Translators)
	s.asRegistered.Tags = map[schema.FieldID]reflect.StructTag{}
	s.allTranslated.Tags = map[schema.FieldID]reflect.StructTag{}
	return s
}

// knownToPk has the types that pk recognises by identity, which therefore stand for themselves.
var knownToPk = map[string]reflect.Type{
	"time.Time":            reflect.TypeFor[time.Time](),
	"time.Duration":        reflect.TypeFor[time.Duration](),
	pkPath + ".Vector2":    reflect.TypeFor[pk.Vector2](),
	pkPath + ".Vector3":    reflect.TypeFor[pk.Vector3](),
	pkPath + ".Quaternion": reflect.TypeFor[pk.Quaternion](),
}

// of returns the stand-in for t. Identical types get the same one.
func (s *standIns) of(t types.Type) reflect.Type {
	t = types.Unalias(t)
	if made, ok := s.made.At(t).(reflect.Type); ok {
		return made
	}
	if isTypeParameter(t) {
		return reflect.TypeFor[int64]() // any type will do, since a field that mentions it is unknown
	}
	if _, isBasic := t.(*types.Basic); isBasic {
		return sameKind(t)
	}

	made, isKnown := knownToPk[fullName(t)]
	if isKnown {
		s.made.Set(t, made)
	} else {
		// It is entered before its parts are made, since one of those may be itself.
		source := &sourceType{Type: sameKind(t), source: t}
		made = source
		s.made.Set(t, made)
		s.makeParts(source)
	}

	if made.Kind() == reflect.Interface {
		s.asRegistered.Unions[made] = nil // it has cases, though no tag depends on which
	}
	isRegistered := s.registered.Translated[fullName(t)] || s.isReshaped(t)
	if isRegistered {
		s.asRegistered.Translators[made] = new(desc.Translator)
	}
	if isRegistered || mayGainByTranslator(t) {
		s.allTranslated.Translators[made] = new(desc.Translator)
	}
	return made
}

func (s *standIns) isReshaped(t types.Type) bool { return s.registered.Reshaped[fullName(t)] }

// mayBeConverted reports whether t has a conversion, or is presumed to. It then takes any
// tag, since the tag is for a stand-in. Nothing is presumed of the types that tags are made for.
func (s *standIns) mayBeConverted(t types.Type) bool {
	return s.isReshaped(t) || mayGainByTranslator(t) && !isMadeOfNumbers(t) && fullName(t) != "time.Time"
}

// isMadeOfNumbers reports whether t is a number, or a struct or array of nothing but exported
// numbers. An array of bytes does not count, since it is mostly an identifier, such as a UUID.
func isMadeOfNumbers(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsInteger|types.IsFloat) != 0
	case *types.Array:
		return isMadeOfNumbers(t.Elem()) && sameKind(t.Elem()).Kind() != reflect.Uint8
	case *types.Struct:
		isOther := func(field *types.Var) bool { return !field.Exported() || !isMadeOfNumbers(field.Type()) }
		return t.NumFields() > 0 && !slices.ContainsFunc(slices.Collect(t.Fields()), isOther)
	default:
		return false
	}
}

// mayGainByTranslator reports whether some tag is refused only because t has no translator.
// That is never so for an integer, a bool or a string. A struct with pk tags is taken at its word.
func mayGainByTranslator(t types.Type) bool {
	if _, isNamed := t.(*types.Named); !isNamed {
		return false
	}
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		return underlying.Info()&(types.IsInteger|types.IsBoolean|types.IsString) == 0
	case *types.Struct:
		return !hasPkTag(underlying)
	default:
		return true
	}
}

func (s *standIns) makeParts(t *sourceType) {
	switch underlying := t.source.Underlying().(type) {
	case *types.Struct:
		s.makeFields(t, underlying)
	case *types.Map:
		t.key = s.of(underlying.Key())
		t.elem = s.of(underlying.Elem())
	case interface{ Elem() types.Type }:
		t.elem = s.of(underlying.Elem())
	}
}

func (s *standIns) makeFields(t *sourceType, source *types.Struct) {
	var unknownNames []string
	for i := range source.NumFields() {
		declared := source.Field(i)
		field := reflect.StructField{
			Name:      declared.Name(),
			Type:      s.of(declared.Type()),
			Tag:       reflect.StructTag(source.Tag(i)),
			Index:     []int{i},
			Anonymous: declared.Embedded(),
		}
		if !declared.Exported() {
			field.PkgPath = declared.Pkg().Path()
		}
		t.fields = append(t.fields, field)

		// Only the grammar of an unknown field's tag is checked, so schema is not shown that tag.
		tag, _ := pkRules().ParseTag(field.Tag)
		isUnknown := mentions(declared.Type(), isTypeParameter) || namesAny(tag, unknownNames)
		isUnknown = isUnknown || tag.Items != nil && mentions(declared.Type(), s.isReshaped)
		id := schema.FieldID{Struct: t, Index: i}
		if isUnknown && !tag.Skip {
			unknownNames = append(unknownNames, field.Name)
			s.asRegistered.Tags[id] = `pk:""`
			s.allTranslated.Tags[id] = `pk:""`
		}
		if tag.Items != nil && mentions(declared.Type(), s.mayBeConverted) {
			s.allTranslated.Tags[id] = `pk:""`
		}
	}
}

// isUnknown reports whether the source does not tell what a field's tag would apply to.
func (s *standIns) isUnknown(field schema.FieldID) bool {
	_, isHidden := s.asRegistered.Tags[field]
	return isHidden
}

// namesAny reports whether a tag's condition or count may name one of the given fields.
func namesAny(tag schema.Tag, fields []string) bool {
	for _, text := range []*string{tag.If, tag.Spec.Count} {
		for _, field := range fields {
			if text != nil && strings.Contains(*text, field) {
				return true
			}
		}
	}
	return false
}

func isTypeParameter(t types.Type) bool {
	_, ok := t.(*types.TypeParam)
	return ok
}

// mentions reports whether match accepts t, or a type that is written within t.
func mentions(t types.Type, match func(types.Type) bool) bool {
	t = types.Unalias(t)
	var parts []types.Type
	switch t := t.(type) {
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	}
	return match(t) || slices.ContainsFunc(parts, func(part types.Type) bool { return mentions(part, match) })
}
