package schema

import (
	"slices"
	"strings"
)

// A Rewrite mends a tag. It takes the comma-separated items as they were written, and may change them in place.
type Rewrite func(items []string) []string

// A MendableError is a mistake in a tag, with the ways to mend it that an editor can offer.
type MendableError struct {
	error
	Rewrites []Rewrite
}

// Mendable returns err with the given rewrites.
func Mendable(err error, rewrites ...Rewrite) error { return MendableError{err, rewrites} }

// Removing returns a rewrite that removes the items with the given names.
func Removing(names ...string) Rewrite {
	return func(items []string) []string {
		return slices.DeleteFunc(items, func(item string) bool { return slices.Contains(names, ItemName(item)) })
	}
}

// Renaming returns a rewrite that gives an item another name, and keeps its value.
func Renaming(name, newName string) Rewrite {
	return editing(name, func(item string) string {
		if _, value, hasValue := strings.Cut(item, "="); hasValue {
			return newName + "=" + value
		}
		return newName
	})
}

// replacingInValue returns a rewrite that replaces some text in the value of an item.
func replacingInValue(name, text, newText string) Rewrite {
	return editing(name, func(item string) string {
		written, value, _ := strings.Cut(item, "=")
		return written + "=" + strings.Replace(value, text, newText, 1)
	})
}

func editing(name string, edit func(item string) string) Rewrite {
	return func(items []string) []string {
		for i, item := range items {
			if ItemName(item) == name {
				items[i] = edit(item)
			}
		}
		return items
	}
}

// ItemName returns the name of a TYPE or an option as it is written in a tag, in lower case and with no value.
func ItemName(item string) string {
	name, _, _ := strings.Cut(item, "=")
	return strings.ToLower(strings.TrimSpace(name))
}
