package mem

import (
	"reflect"
	"sync"
	"unsafe"
)

// An Interface is the two words of a value of any interface type.
type Interface struct{ Type, Data unsafe.Pointer }

// WordsOf returns the words of v.
func WordsOf(v any) Interface { return *(*Interface)(unsafe.Pointer(&v)) }

// TypeID returns a number that identifies the dynamic type of v, and is 0 for nil.
func TypeID(v any) uintptr { return uintptr(WordsOf(v).Type) }

// Boxed says how the interface type holder holds a t. word is then its first
// word, and direct reports whether the second is the value itself.
func Boxed(holder, t reflect.Type) (word unsafe.Pointer, direct bool) {
	box := reflect.New(holder)
	box.Elem().Set(reflect.Zero(t))
	words := *(*Interface)(box.UnsafePointer())
	return words.Type, words.Data == nil // a value that is pointed to has an address, even if it is zero
}

// A Type makes, copies and clears values of one Go type.
type Type struct {
	Go          reflect.Type
	Size        uintptr
	PointerFree bool
	Immutable   bool // a copy by assignment shares nothing that can change

	pointerWord unsafe.Pointer // the first word of an any that holds a pointer to one
	spare       sync.Pool      // of zero values
}

// TypeOf returns the Type of t.
func TypeOf(t reflect.Type) *Type {
	return &Type{
		Go: t, Size: t.Size(),
		PointerFree: !Holds(t, holdsPointer),
		Immutable:   !Holds(t, func(t reflect.Type) bool { return holdsPointer(t) && t.Kind() != reflect.String }),
		pointerWord: WordsOf(reflect.Zero(reflect.PointerTo(t)).Interface()).Type,
	}
}

func holdsPointer(t reflect.Type) bool {
	kind := t.Kind()
	return kind > reflect.Complex128 && kind != reflect.Array && kind != reflect.Struct
}

// Holds reports whether match accepts t, or an array element or struct field in it.
func Holds(t reflect.Type, match func(reflect.Type) bool) bool {
	if match(t) || t.Kind() == reflect.Array && Holds(t.Elem(), match) {
		return true
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if Holds(t.Field(i).Type, match) {
			return true
		}
	}
	return false
}

// PointerWord returns the first word of an any that points to a value of t.
func (t *Type) PointerWord() unsafe.Pointer { return t.pointerWord }

// Pointer returns p as a pointer to a value of t.
func (t *Type) Pointer(p unsafe.Pointer) (v any) {
	*(*Interface)(unsafe.Pointer(&v)) = Interface{t.pointerWord, p}
	return v
}

// At returns the value at p, which reflect can set.
func (t *Type) At(p unsafe.Pointer) reflect.Value { return reflect.ValueOf(t.Pointer(p)).Elem() }

// New returns a new zero value.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// Borrow returns a zero value, to stand in for one that has no address.
func (t *Type) Borrow() unsafe.Pointer {
	if p, ok := t.spare.Get().(unsafe.Pointer); ok {
		return p
	}
	return t.New()
}

// GiveBack takes what Borrow returned.
func (t *Type) GiveBack(p unsafe.Pointer) {
	t.Wipe(p)
	t.spare.Put(p)
}

// Wipe zeroes all of a value.
func (t *Type) Wipe(p unsafe.Pointer) {
	if t.PointerFree {
		clear(Bytes(p, t.Size))
	} else {
		t.At(p).SetZero()
	}
}

// Assign copies all of a value, as Go's = does.
func (t *Type) Assign(dst, src unsafe.Pointer) {
	switch {
	case t.PointerFree:
		copy(Bytes(dst, t.Size), Bytes(src, t.Size))
	case t.Go.Kind() == reflect.String:
		*(*string)(dst) = *(*string)(src)
	default:
		t.At(dst).Set(t.At(src))
	}
}
