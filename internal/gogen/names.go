package gogen

import (
	"fmt"
	"go/token"
	"go/types"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A namer gives names to types, packages and the file's own declarations.
type namer struct {
	own      *goPackage
	packages map[string]*goPackage // the others, by import path
	err      error                 // the first failure to load one

	imports map[string]string // the name of each, by import path
	taken   map[string]bool   // the names that the file has given
	aliases map[reflect.Type]string
	decls   []string // of aliases and variables

	// suffix ends each name that the file declares, so that several files can share a package.
	suffix string
}

// localName matches the names of parameters and variables in the printed functions.
var localName = regexp.MustCompile(`^(at|b|depth|err|ok|r|raw|size|v|w|word|[a-z]\w*\d)$`)

// qualifiedName matches a type's name within the name of a generic instance.
var qualifiedName = regexp.MustCompile(`([\w./~%+-]+)\.([\pL\pN_]+)`)

func (m *namer) packageAt(path string) *goPackage {
	if m.own.isAt(path) {
		return m.own
	}
	if m.packages[path] == nil {
		p, err := loadPackage(m.own.Dir, path, false)
		if err != nil {
			p = new(goPackage)
			m.err = err
		}
		m.packages[path] = p
	}
	return m.packages[path]
}

// unique returns name, with a number if the package has that name already.
func (m *namer) unique(name string) string {
	own := name
	for i := 2; m.taken[own] || m.own.declared[own]; i++ {
		own = fmt.Sprint(name, "_", i)
	}
	m.taken[own] = true
	return own
}

// importOf returns what the file calls a package, whose own name is given.
func (m *namer) importOf(path, name string) string {
	if m.imports[path] == "" {
		if localName.MatchString(name) || types.Universe.Lookup(name) != nil {
			name += "pkg"
		}
		m.imports[path] = m.unique(name)
	}
	return m.imports[path]
}

// whyUnnamed returns the reason why the file cannot write the type t, or "".
func (m *namer) whyUnnamed(t reflect.Type) string {
	if t.Name() != "" {
		if t.PkgPath() == "" {
			return ""
		}
		if why := m.whyUndeclared(t.PkgPath(), t.Name()); why != "" {
			return fmt.Sprintf("%s cannot be named here, since %s", shortName(t), why)
		}
		return ""
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return m.whyUnnamed(t.Elem())
	case reflect.Map:
		if why := m.whyUnnamed(t.Key()); why != "" {
			return why
		}
		return m.whyUnnamed(t.Elem())
	case reflect.Struct:
		return m.whyFieldsUnnamed(t)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return ""
		}
	}
	return fmt.Sprintf("it has a type of kind %s with no name", t.Kind())
}

// whyFieldsUnnamed is whyUnnamed for a struct with the same fields as t.
func (m *namer) whyFieldsUnnamed(t reflect.Type) string {
	for i := range t.NumField() {
		field := t.Field(i)
		if !field.IsExported() && !m.own.isAt(field.PkgPath) {
			return fmt.Sprintf("its field %s is not exported", field.Name)
		}
		if field.Anonymous && !strings.HasPrefix(strings.TrimLeft(nameOf(field.Type), "*")+"[", field.Name+"[") {
			return fmt.Sprintf("it embeds %s through an alias", field.Name)
		}
		if why := m.whyUnnamed(field.Type); why != "" {
			return why
		}
	}
	return ""
}

// nameOf returns the name of an embedded type.
func nameOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return t.Elem().Name()
	}
	return t.Name()
}

// whyUndeclared is whyUnnamed for a declared type, which may be a generic instance.
func (m *namer) whyUndeclared(path, name string) string {
	name, arguments, _ := strings.Cut(name, "[")
	p := m.packageAt(path)
	if p != m.own {
		if !token.IsExported(name) {
			return name + " is not exported"
		}
		if why := m.own.whyNotImported(p); why != "" {
			return why
		}
	}
	if p.conditional[name] {
		return "the file that declares " + name + " is not in every build"
	}
	// Package reflect gives the arguments only as text, in which a dot marks a type of a function.
	if !p.types[name] || strings.Contains(arguments, "·") {
		return "it needs a type that is declared in a function or a test"
	}
	if strings.ContainsAny(strings.ReplaceAll(arguments, "interface {}", ""), "{(") {
		return "an argument of it has no name"
	}
	for _, match := range qualifiedName.FindAllStringSubmatch(arguments, -1) {
		if why := m.whyUndeclared(unescaped(match[1]), match[2]); why != "" {
			return why
		}
	}
	return ""
}

// unescaped undoes what the compiler does to a dot in the last part of an import path.
func unescaped(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

// typeName returns the type t as the file writes it. whyUnnamed must have accepted t.
func (m *namer) typeName(t reflect.Type) string {
	if t.Name() != "" {
		return m.unhiddenName(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + m.typeName(t.Elem())
	case reflect.Slice:
		return "[]" + m.typeName(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), m.typeName(t.Elem()))
	case reflect.Map:
		return fmt.Sprintf("map[%s]%s", m.typeName(t.Key()), m.typeName(t.Elem()))
	case reflect.Struct:
		return m.structLike(t)
	default:
		return "any"
	}
}

func (m *namer) declaredName(t reflect.Type) string {
	if t.PkgPath() == "" {
		return t.Name()
	}
	name, arguments, isGeneric := strings.Cut(t.Name(), "[")
	name = m.qualified(t.PkgPath(), name)
	if isGeneric {
		name += "[" + qualifiedName.ReplaceAllStringFunc(arguments, func(argument string) string {
			match := qualifiedName.FindStringSubmatch(argument)
			return m.qualified(unescaped(match[1]), match[2])
		})
	}
	return name
}

// unhiddenName is declaredName for use within a function. It returns an alias if a variable could hide the name.
func (m *namer) unhiddenName(t reflect.Type) string {
	name := m.declaredName(t)
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune("[]*, ", c) })
	for _, word := range words {
		if m.own.types[word] && localName.MatchString(word) {
			return m.alias(t, func() string { return name })
		}
	}
	return name
}

func (m *namer) qualified(path, name string) string {
	p := m.packageAt(path)
	if p == m.own {
		return name
	}
	return m.importOf(path, p.Name) + "." + name
}

// structLike returns the name of a struct that has the fields of t, and no methods.
func (m *namer) structLike(t reflect.Type) string {
	return m.alias(t, func() string {
		var b strings.Builder
		for i := range t.NumField() {
			field := t.Field(i)
			b.WriteString(m.fieldText(field))
			if tag := string(field.Tag); strconv.CanBackquote(tag) && tag != "" {
				b.WriteString(" `" + tag + "`")
			} else if tag != "" {
				b.WriteString(" " + strconv.Quote(tag))
			}
			b.WriteString("\n")
		}
		return "struct {\n" + b.String() + "}"
	})
}

// fieldText returns the declaration of a field, without its tag. An embedded
// field is named after its type, so no alias may stand for that.
func (m *namer) fieldText(field reflect.StructField) string {
	switch {
	case !field.Anonymous:
		return field.Name + " " + m.typeName(field.Type)
	case field.Type.Kind() == reflect.Pointer:
		return "*" + m.declaredName(field.Type.Elem())
	default:
		return m.declaredName(field.Type)
	}
}

func (m *namer) alias(t reflect.Type, definition func() string) string {
	if m.aliases[t] == "" {
		text := definition()
		m.aliases[t] = m.unique("pkType" + title(t) + m.suffix)
		m.decls = append(m.decls, fmt.Sprintf("type %s = %s", m.aliases[t], text))
	}
	return m.aliases[t]
}

// shortName returns the name of t for people, with no import paths.
func shortName(t reflect.Type) string {
	if t.Name() == "" && len(t.String()) > 60 {
		return "a " + t.Kind().String()
	}
	return qualifiedName.ReplaceAllString(t.String(), "$2")
}

// title returns a word for t, to make names of.
func title(t reflect.Type) string {
	if t.Name() != "" {
		return capitalized(shortName(t))
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return title(t.Elem()) + capitalized(t.Kind().String())
	default:
		return capitalized(t.Kind().String())
	}
}

// capitalized joins the words of text, each with a capital letter.
func capitalized(text string) string {
	var b strings.Builder
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		letters := []rune(word)
		letters[0] = unicode.ToUpper(letters[0])
		b.WriteString(string(letters))
	}
	return b.String()
}
