package migrate

import (
	"encoding"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// This file copies values that have locks in them. A copy of a lock that is held would never
// be released, so each lock starts anew. But a new lock guards nothing that the copy shares with
// the game. So a marshaled value with a lock is copied by its own methods, which take that lock.

func (c *Chain) hasLock(t reflect.Type) bool {
	cached, _ := c.holdsLock.Load(t)
	holds, known := cached.(bool)
	if !known {
		holds = mem.Holds(t, plan.IsLock)
		c.holdsLock.Store(t, holds)
	}
	return holds
}

// assignUnlocked is a shallow copy of all but the locks of src. dst is zero, and can be set.
func (c *Chain) assignUnlocked(dst, src reflect.Value) {
	t := src.Type()
	if !c.hasLock(t) {
		dst.Set(src)
		return
	}
	if plan.IsLock(t) {
		return
	}
	if !src.CanAddr() { // it is in a map or an interface
		addressable := reflect.New(t).Elem()
		addressable.Set(src)
		src = addressable
	}
	if marshaled := c.locked[t]; marshaled != nil {
		if copyByMethods(marshaled, dst.Addr().Interface(), src.Addr().Interface()) {
			return
		}
		// The value may be one that is not sent. If it is sent, the encoder reports the failure.
		dst.SetZero()
	}
	if t.Kind() == reflect.Array {
		c.assignElements(dst, src)
		return
	}
	for i := range t.NumField() {
		c.assignUnlocked(fieldOf(dst, i), fieldOf(src, i))
	}
}

// assignElements is assignUnlocked for the elements of a slice or an array.
func (c *Chain) assignElements(dst, src reflect.Value) {
	if !c.hasLock(src.Type().Elem()) {
		reflect.Copy(dst, src)
		return
	}
	for i := range src.Len() {
		c.assignUnlocked(dst.Index(i), src.Index(i))
	}
}

// copyByMethods marshals *src and unmarshals that into *dst. It reports whether both worked.
func copyByMethods(t *desc.Marshaled, dst, src any) (ok bool) {
	defer func() { _ = recover() }() // a panic is a failure too
	if t.IsText {
		text, err := src.(encoding.TextMarshaler).MarshalText()
		return err == nil && dst.(encoding.TextUnmarshaler).UnmarshalText(slices.Clone(text)) == nil
	}
	data, err := src.(encoding.BinaryMarshaler).MarshalBinary()
	return err == nil && dst.(encoding.BinaryUnmarshaler).UnmarshalBinary(slices.Clone(data)) == nil
}
