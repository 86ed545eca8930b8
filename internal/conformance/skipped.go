package conformance

import (
	"reflect"
	"strings"
	"sync"
)

const skippedMark = 77

// markSkipped sets the skipped integers, and takes the skipped locks, that lie in
// the own memory of *v. The function that it returns checks that nothing has
// stored to them since, and undoes the marks.
func (c *trial) markSkipped(v reflect.Value) (unmark func()) {
	fields := appendSkipped(nil, v.Elem())
	for _, field := range fields {
		if lock, isLock := field.Addr().Interface().(*sync.Mutex); isLock {
			lock.Lock()
		} else {
			field.SetInt(skippedMark)
		}
	}
	return func() {
		for _, field := range fields {
			if lock, isLock := field.Addr().Interface().(*sync.Mutex); isLock {
				if lock.TryLock() {
					c.fail("a decoder released a skipped lock")
				}
			} else if field.Int() != skippedMark {
				c.fail("a decoder stored %d in a skipped field", field.Int())
			}
			field.SetZero()
		}
	}
}

// appendSkipped finds the fields by the names that package shapes gives them.
func appendSkipped(fields []reflect.Value, v reflect.Value) []reflect.Value {
	switch v.Kind() {
	case reflect.Array:
		if kind := v.Type().Elem().Kind(); kind != reflect.Struct && kind != reflect.Array {
			return fields
		}
		for i := range v.Len() {
			fields = appendSkipped(fields, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			switch field := v.Type().Field(i); {
			case !field.IsExported():
			case strings.HasPrefix(field.Name, "Skipped") || strings.HasPrefix(field.Name, "Lock"):
				fields = append(fields, v.Field(i))
			default:
				fields = appendSkipped(fields, v.Field(i))
			}
		}
	}
	return fields
}
