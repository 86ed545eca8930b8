package schema

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

var anyLength = desc.Length{Format: wire.Count, Max: desc.Unbounded}

type (
	binaryPair interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	textPair interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
)

// implements reports whether t has both methods that the TYPE binary or text calls.
func implements(t reflect.Type, name string) bool {
	pair := reflect.TypeFor[binaryPair]()
	if name == "text" {
		pair = reflect.TypeFor[textPair]()
	}
	if source, ok := t.(SourceType); ok {
		return source.PointerImplements(pair)
	}
	return reflect.PointerTo(t).Implements(pair)
}

// marshalerType returns the TYPE that sends t through its own methods, or "".
func marshalerType(t reflect.Type) string {
	for _, name := range []string{"binary", "text"} {
		if implements(t, name) {
			return name
		}
	}
	return ""
}

// waysToSend returns the advice for a type that has no encoding as it stands.
func waysToSend(t reflect.Type) string {
	const usual = "register a translator or a conversion for it, or skip the field with `pk:\"-\"`"
	if name := marshalerType(t); name != "" {
		return fmt.Sprintf("tag the field `pk:%q` to use its own methods, %s", name, usual)
	}
	return usual
}

// passesMarshaler reports whether the TYPE binary or text on t is meant for
// what is inside.
func passesMarshaler(t reflect.Type, name string) bool { return isContainer(t) && !implements(t, name) }

func (b *builder) marshaled(t reflect.Type, s Spec) (_ desc.Type, err error) {
	if !implements(t, s.Type) {
		method := (&desc.Marshaled{IsText: s.Type == "text"}).Method()
		return nil, fmt.Errorf("%s needs the methods Marshal%s and Unmarshal%[2]s, which *%s lacks; add them, or remove the TYPE", s.Type, method, t)
	}
	d := enter(b, &desc.Marshaled{IsText: s.Type == "text"}, t, s)
	b.checkUnmarshaler(d, t)
	if d.Length, err = b.takeLength(&s); err != nil {
		return nil, err
	}
	return d, s.allow("a marshaled value", s.Type)
}

// checkUnmarshaler marks d as having no encoding if t gets its Unmarshal method through
// an embedded pointer or interface. A value is zeroed before it is decoded, so that field
// would be nil, and whatever was encoded could never be read.
func (b *builder) checkUnmarshaler(d *desc.Marshaled, t reflect.Type) {
	if b.Release != CurrentRelease {
		return // their saves open as long as they hold no such value, as behind a nil pointer
	}
	if _, isSource := t.(SourceType); isSource {
		return // Findings does not report what has no encoding
	}
	unmarshal := unmarshalBinary
	if d.IsText {
		unmarshal = unmarshalText
	}
	if _, nilField := provider(t, unmarshal, map[reflect.Type]bool{}); nilField != "" {
		b.missing[d] = fmt.Sprintf("%s gets Unmarshal%s from its embedded %s, which is nil in a value that is being decoded; "+
			"embed a struct by value, give it marshal methods of its own, or register a translator for it", t, d.Method(), nilField)
	}
}

// provider finds the type that gives t a method, by Go's rule that the shallowest wins. It returns
// how deeply that type is embedded, and the first pointer or interface on the way to it, if any.
func provider(t reflect.Type, wanted method, visiting map[reflect.Type]bool) (depth int, nilField string) {
	if t.Kind() != reflect.Struct || declares(t, wanted) {
		return 0, ""
	}
	visiting[t] = true
	defer delete(visiting, t)
	depth = math.MaxInt16
	for i := range t.NumField() {
		sf := t.Field(i)
		embedded := sf.Type
		if embedded.Kind() == reflect.Pointer {
			embedded = embedded.Elem()
		}
		if !promotesMethod(sf, wanted) || visiting[embedded] {
			continue
		}
		innerDepth, innerNil := provider(embedded, wanted, visiting)
		if sf.Type.Kind() == reflect.Pointer || sf.Type.Kind() == reflect.Interface {
			innerNil = sf.Name
		}
		if innerDepth+1 < depth {
			depth = innerDepth + 1
			nilField = innerNil
		}
	}
	return depth, nilField
}

// promotesMethod reports whether sf is embedded, and has the wanted method.
func promotesMethod(sf reflect.StructField, wanted method) bool {
	_, byValue := wanted.find(sf.Type)
	_, byPointer := wanted.find(reflect.PointerTo(sf.Type))
	return sf.Anonymous && (byValue || byPointer)
}

func promotesMarshalBinary(sf reflect.StructField) bool {
	marshaler := reflect.TypeFor[encoding.BinaryMarshaler]()
	if source, ok := sf.Type.(SourceType); ok {
		return sf.Anonymous && (source.Implements(marshaler) || source.PointerImplements(marshaler))
	}
	return sf.Anonymous && (sf.Type.Implements(marshaler) || reflect.PointerTo(sf.Type).Implements(marshaler))
}

// Appends reports whether the Append form of m's method may be called in its
// place. That is not so for one that is promoted past a Marshal method of the
// type's own, which would send the embedded field alone.
func (s *Schema) Appends(m *desc.Marshaled) bool {
	t := s.goTypes[m]
	marshal := marshalBinary
	appender := appendBinary
	if m.IsText {
		marshal = marshalText
		appender = appendText
	}
	found, ok := appender.find(reflect.PointerTo(t))
	signature := reflect.FuncOf([]reflect.Type{reflect.PointerTo(t), reflect.TypeFor[[]byte]()}, []reflect.Type{reflect.TypeFor[[]byte](), reflect.TypeFor[error]()}, false)
	if !ok || found.Type != signature {
		return false
	}
	return t.Kind() != reflect.Struct || declares(t, appender) && declares(t, marshal)
}

// A method is one that pk may call. The names are constants where they are looked
// up, so that the linker can still drop the methods that a program never calls.
type method struct {
	name string
	find func(reflect.Type) (reflect.Method, bool)
}

var (
	marshalBinary   = method{"MarshalBinary", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("MarshalBinary") }}
	marshalText     = method{"MarshalText", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("MarshalText") }}
	unmarshalBinary = method{"UnmarshalBinary", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("UnmarshalBinary") }}
	unmarshalText   = method{"UnmarshalText", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("UnmarshalText") }}
	appendBinary    = method{"AppendBinary", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("AppendBinary") }}
	appendText      = method{"AppendText", func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("AppendText") }}
)

// declares reports whether the struct t has a method of its own, and not a
// promoted one. Package reflect does not tell, but the compiler makes a wrapper
// for each promoted method, and the runtime gives such a wrapper no real file.
func declares(t reflect.Type, wanted method) bool {
	if source, ok := t.(SourceType); ok {
		return source.Declares(wanted.name)
	}
	m, ok := wanted.find(reflect.PointerTo(t))
	embedded := func(sf reflect.StructField) bool { return promotesMethod(sf, wanted) }
	if !ok || !slices.ContainsFunc(reflect.VisibleFields(t), embedded) {
		return ok
	}
	if byValue, ok := wanted.find(t); ok {
		m = byValue // the method of the pointer is then a wrapper in any case
	}
	pc := m.Func.Pointer()
	f := runtime.FuncForPC(pc)
	if f == nil {
		return false
	}
	// The name matters too, since a wrapper may start with inlined code.
	name, _, _ := strings.Cut(t.Name(), "[")
	own := strings.NewReplacer("(*", "", ")", "", "[...]", "").Replace(f.Name())
	file, _ := f.FileLine(pc)
	return file != "<autogenerated>" && strings.HasSuffix(own, "."+name+"."+m.Name)
}
