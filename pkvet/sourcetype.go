package pkvet

import (
	"go/token"
	"go/types"
	"iter"
	"reflect"

	"github.com/pkwire/pk/internal/schema"
)

// A sourceType is a type of package types, which answers the questions that schema asks of a reflect.Type.
type sourceType struct {
	reflect.Type // some type of the same kind, which also gives the size of all but arrays and structs

	source    types.Type
	key, elem reflect.Type
	fields    []reflect.StructField
}

var _ schema.SourceType = (*sourceType)(nil)

var basicTypes = map[types.BasicKind]reflect.Type{
	types.Bool:       reflect.TypeFor[bool](),
	types.Int:        reflect.TypeFor[int](),
	types.Int8:       reflect.TypeFor[int8](),
	types.Int16:      reflect.TypeFor[int16](),
	types.Int32:      reflect.TypeFor[int32](),
	types.Int64:      reflect.TypeFor[int64](),
	types.Uint:       reflect.TypeFor[uint](),
	types.Uint8:      reflect.TypeFor[uint8](),
	types.Uint16:     reflect.TypeFor[uint16](),
	types.Uint32:     reflect.TypeFor[uint32](),
	types.Uint64:     reflect.TypeFor[uint64](),
	types.Uintptr:    reflect.TypeFor[uintptr](),
	types.Float32:    reflect.TypeFor[float32](),
	types.Float64:    reflect.TypeFor[float64](),
	types.Complex64:  reflect.TypeFor[complex64](),
	types.Complex128: reflect.TypeFor[complex128](),
	types.String:     reflect.TypeFor[string](),
}

// sameKind returns a run-time type of the same kind as t.
func sameKind(t types.Type) reflect.Type {
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		if basic, ok := basicTypes[underlying.Kind()]; ok {
			return basic
		}
	case *types.Pointer:
		return reflect.TypeFor[*byte]()
	case *types.Array:
		return reflect.TypeFor[[0]byte]()
	case *types.Slice:
		return reflect.TypeFor[[]byte]()
	case *types.Map:
		return reflect.TypeFor[map[byte]byte]()
	case *types.Struct:
		return reflect.TypeFor[struct{}]()
	case *types.Interface:
		return reflect.TypeFor[any]()
	}
	return reflect.TypeFor[func()]() // pk treats alike all kinds that have no encoding
}

// sourceField returns the declaration of a field, or nil if its struct is no sourceType.
func sourceField(id schema.FieldID) *types.Var {
	t, ok := id.Struct.(*sourceType)
	if !ok {
		return nil
	}
	fields, _ := t.source.Underlying().(*types.Struct)
	return fields.Field(id.Index).Origin()
}

func (t *sourceType) Key() reflect.Type               { return t.key }
func (t *sourceType) Elem() reflect.Type              { return t.elem }
func (t *sourceType) NumField() int                   { return len(t.fields) }
func (t *sourceType) Field(i int) reflect.StructField { return t.fields[i] }
func (t *sourceType) String() string                  { return types.TypeString(t.source, (*types.Package).Name) }

func (t *sourceType) Name() string {
	if named, ok := t.source.(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

func (t *sourceType) PkgPath() string {
	if named, ok := t.source.(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path()
	}
	return ""
}

func (t *sourceType) Len() int {
	array, _ := t.source.Underlying().(*types.Array)
	return int(array.Len())
}

// Size leaves out the gaps in a struct. For an array or a struct, schema asks only whether it is zero.
func (t *sourceType) Size() (size uintptr) {
	switch t.Kind() {
	case reflect.Array:
		return uintptr(t.Len()) * t.elem.Size()
	case reflect.Struct:
		for _, field := range t.fields {
			size += field.Type.Size()
		}
		return size
	default:
		return t.Type.Size()
	}
}

func (t *sourceType) Implements(methods reflect.Type) bool {
	return types.Implements(t.source, sourceInterface(methods))
}

func (t *sourceType) PointerImplements(methods reflect.Type) bool {
	return types.Implements(types.NewPointer(t.source), sourceInterface(methods))
}

func (t *sourceType) Declares(name string) bool {
	found, path, _ := types.LookupFieldOrMethod(t.source, true, nil, name)
	_, isMethod := found.(*types.Func)
	return isMethod && len(path) == 1
}

// sourceInterface converts an interface whose methods take and return only []byte and error.
func sourceInterface(t reflect.Type) *types.Interface {
	var methods []*types.Func
	for method := range t.Methods() {
		signature := types.NewSignatureType(nil, nil, nil, sourceTuple(method.Type.Ins()), sourceTuple(method.Type.Outs()), false)
		methods = append(methods, types.NewFunc(token.NoPos, nil, method.Name, signature))
	}
	return types.NewInterfaceType(methods, nil).Complete()
}

func sourceTuple(parameters iter.Seq[reflect.Type]) *types.Tuple {
	var converted []*types.Var
	for parameter := range parameters {
		t := types.Universe.Lookup("error").Type()
		if parameter.Kind() == reflect.Slice {
			t = types.NewSlice(types.Typ[types.Byte])
		}
		converted = append(converted, types.NewParam(token.NoPos, nil, "", t))
	}
	return types.NewTuple(converted...)
}
