package schema

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// This file is tags that are registered, for fields whose source is not the user's.

// Retag gives the named field of t a tag. text is what would stand under the key pk.
func (r *Rules) Retag(t reflect.Type, name, text string) error {
	id, err := directField(t, name)
	if err != nil {
		return err
	}
	if _, isRetagged := r.Retags[id]; isRetagged {
		return fmt.Errorf("its field %s has been retagged already; use a separate Registry for another tag", name)
	}
	tag := reflect.StructTag("pk:" + strconv.Quote(text))
	if _, err := r.ParseTag(tag); err != nil {
		return err
	}
	r.Retags[id] = tag
	return nil
}

// directField finds a field that t itself declares.
func directField(t reflect.Type, name string) (FieldID, error) {
	if t.Kind() != reflect.Struct {
		return FieldID{}, errors.New("it is not a struct; name the struct that declares the field")
	}
	for i := range t.NumField() {
		if t.Field(i).Name == name && name != "_" {
			return FieldID{t, i}, nil
		}
	}
	return FieldID{}, fmt.Errorf("it declares no field %q; names are case-sensitive, and a promoted field belongs to the embedded struct", name)
}

// FieldOf returns the i-th field of the struct t, with the tag that it has been given.
func (r *Rules) FieldOf(t reflect.Type, i int) reflect.StructField {
	sf := t.Field(i)
	if tag, ok := r.Retags[FieldID{t, i}]; ok {
		sf.Tag = tag
	}
	return sf
}
