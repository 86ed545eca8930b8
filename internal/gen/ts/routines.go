package ts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the functions that read and write containers, text and rotations.

// function prints a function whose body is what print prints.
func (p *printer) function(name string, parameters []string, result string, print func()) {
	body := p.section(func() {
		p.out.Depth = 1
		print()
	})
	// The compiler allows a parameter to be unused if its name starts with an underscore.
	used := identifiersIn(body)
	for i, parameter := range parameters {
		if variable, _, _ := strings.Cut(parameter, ":"); !slices.Contains(used, variable) {
			parameters[i] = "_" + parameter
		}
	}
	p.out.Raw(fmt.Sprintf("function %s(%s): %s {\n%s}\n", name, strings.Join(parameters, ", "), result, body))
}

func withCountParameter(t desc.Type, parameters ...string) []string {
	if gen.IsCounted(t) {
		return append(parameters, "count: number")
	}
	return parameters
}

// traced prints a block that adds step to the path of any error, and counts a level of
// depth if t needs that. cursor is "r" or "w".
func (p *printer) traced(t desc.Type, cursor, step string, print func()) {
	countsDepth := p.CountsDepth(t)
	p.out.Line("try {")
	if countsDepth {
		p.out.Line("enter(%s);", cursor)
	}
	print()
	p.out.Line("} catch (error) {")
	if cursor == "r" {
		p.out.Line(`throw within(error, %s, "invalid");`, step)
	} else {
		p.out.Line("throw within(error, %s);", step)
	}
	if countsDepth {
		p.out.Line("} finally {\n%s.depth--;", cursor)
	}
	p.out.Line("}")
}

// element prints the statements for one element of t, with the check that it takes enough bits.
func (p *printer) element(t desc.Type, cursor string, statements []string) {
	if gen.BitsToCheck(t) == 0 {
		p.out.Lines(statements)
		return
	}
	p.out.Line("const before = 8 * %s.pos - %[1]s.free;", cursor)
	p.out.Lines(statements)
	p.out.Line("advanced(%s, before, %d);", cursor, gen.BitsToCheck(t))
}

func (p *printer) printWrite(name string, t desc.Type) {
	p.function(name, withCountParameter(t, "w: PkOutput", "v: "+p.typeOf(t)), "void", func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.writeStruct(t)
		case *desc.Array:
			p.out.Line("fitLength(v.length, %d, %[1]d);", t.Len)
			p.writeElements(t, "element of v", p.walker.WriteAlone(alone(t.Elem, "element")))
		case *desc.Slice:
			p.out.Lines(p.walker.WriteLength(&t.Length, "v.length", "count"))
			p.writeElements(t, "element of v", p.walker.WriteAlone(alone(t.Elem, "element")))
		case *desc.Map:
			p.writeMap(t)
		case *desc.Pointer:
			p.out.Line("if (v === null) return;")
			p.traced(t, "w", `""`, func() { p.out.Lines(p.walker.WriteAlone(alone(t.Elem, target(t, "v")))) })
		case *desc.Union:
			p.writeUnion(t)
		case desc.Leaf:
			p.writeText(t) // other leaves are written where they are met
		}
	})
}

func (p *printer) writeText(t desc.Type) {
	if gen.IsBytes(t) {
		p.out.Line("const bytes = asBytes(v);")
	} else {
		p.out.Line("const bytes = toUtf8(v);")
	}
	length := desc.LengthOf(t)
	switch {
	case length.Extent == desc.Terminated:
		p.out.Line("putZeroed(w, bytes, fitLength(bytes.length, 0, %d) + 1);", gen.MaxLength(length))
	case gen.IsPadded(t):
		p.out.Line("fitLength(bytes.length, 0, %d);\nputZeroed(w, bytes, %[1]d);", length.Max)
	default:
		p.out.Lines(p.walker.WriteLength(length, "bytes.length", "count"))
		p.out.Line("w.bytes(bytes);")
	}
}

// writeElements prints a loop over the container t. each is what follows "for (const".
func (p *printer) writeElements(t desc.Type, each string, statements []string) {
	p.out.Line("let i = 0;")
	p.traced(t, "w", "`[${i}]`", func() {
		p.out.Line("for (const %s) {", each)
		p.element(t, "w", statements)
		p.out.Line("i++;\n}")
	})
}

func (p *printer) writeMap(t *desc.Map) {
	switch {
	case !isNativeMap(t) || t.Order == desc.ByEncoding:
		p.out.Line("const entries = byBytes(v, keyBytes<%s>(%s));", p.typeOf(t.Key.Type), p.layoutWriter(t.Key))
	case t.Order == desc.ByText:
		p.out.Line("const entries = byBytes(v, toUtf8);")
	default:
		p.out.Line("const entries = byNumber(v);")
	}
	p.out.Lines(p.walker.WriteLength(&t.Length, "entries.length", "count"))
	writeKey := p.walker.WriteAlone(alone(t.Key, "key"))
	writeValue := p.walker.WriteAlone(alone(t.Elem, "value"))
	p.writeElements(t, "[key, value] of entries", slices.Concat(writeKey, writeValue))
}

func (p *printer) writeUnion(t *desc.Union) {
	if t.Nilable {
		p.out.Line("if (v === null) return w.uint8(0);")
	}
	p.traced(t, "w", "`.(${v?.kind})`", func() {
		for _, c := range t.Cases {
			p.out.Line("if (v?.kind === %s) {", gen.Quote(p.Member(t, c.Field)))
			p.out.Line("%s", writeWideCode(t.Format, fmt.Sprint(c.Code, "n")))
			p.out.Lines(p.walker.WriteAlone(alone(c.Field, "v.value")))
			p.out.Line("return;\n}")
		}
		for _, c := range p.AbsentCases(t) {
			p.out.Line(`if (v?.kind === %s) fail("range", "the version in use does not have this case");`, gen.Quote(p.Member(t, c.Field)))
		}
		p.out.Line(`fail("range", "this is no case of the union");`)
	})
}

func (p *printer) printRead(name string, t desc.Type) {
	p.function(name, withCountParameter(t, "r: PkInput"), p.typeOf(t), func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.readStruct(t)
		case *desc.Array:
			p.readElements(t, fmt.Sprint(t.Len), "[]", "list.push("+p.readAlone(t.Elem)+");")
		case *desc.Slice:
			p.readSlice(t)
		case *desc.Map:
			p.readMap(t)
		case *desc.Pointer:
			p.readPointer(t)
		case *desc.Union:
			p.readUnion(t)
		case desc.Leaf:
			rotation, _ := t.(*desc.Rotation) // other leaves are read where they are met
			p.out.Line("const q = %s.get(r);", p.rotation(rotation))
			p.out.Line("return %s;", p.rotationOf(rotation, [4]string{"q.x", "q.y", "q.z", "q.w"}))
		}
	})
}

func (p *printer) readAlone(f *desc.Field) string { return p.walker.ReadAlone(alone(f, "")) }

// readCount returns the count of a slice or map, checked against the input and the memory limit.
func (p *printer) readCount(t desc.Type) string {
	return fmt.Sprintf("r.count(%s, %d, %d)", p.walker.ReadLength(desc.LengthOf(t), "count"), gen.LeastBits(t), p.ElementWeight(t))
}

// readElements prints a loop in which the statement add adds one element to list.
func (p *printer) readElements(t desc.Type, count, empty, add string) {
	p.out.Line("const length = %s;\nconst list: %s = %s;\nlet i = 0;", count, p.typeOf(t), empty)
	p.traced(t, "r", "`[${i}]`", func() {
		p.out.Line("for (; i < length; i++) {")
		p.element(t, "r", []string{add})
		p.out.Line("}\nreturn list;")
	})
}

func (p *printer) readSlice(t *desc.Slice) {
	add := "list.push(" + p.readAlone(t.Elem) + ");"
	if !gen.TakesRest(t) {
		p.readElements(t, p.readCount(t), "[]", add)
		return
	}
	p.out.Line("const list: %s = [];", p.typeOf(t))
	p.traced(t, "r", "`[${list.length}]`", func() {
		p.out.Line("while (%s > 0) {", p.BytesLeft())
		p.out.Line("%s;\nr.charge(%d);", p.AtMost("list.length + 1", gen.MaxLength(&t.Length)), p.ElementWeight(t))
		p.element(t, "r", []string{add})
		p.out.Line("}\nreturn list;")
	})
}

func (p *printer) readMap(t *desc.Map) {
	entry := fmt.Sprintf("getKey(r, seen, %s), %s", p.layoutReader(t.Key), p.readAlone(t.Elem))
	add := "list.push([" + entry + "]);"
	if isNativeMap(t) {
		add = "list.set(" + entry + ");"
	}
	p.out.Line("const seen = new Set<string>();")
	p.readElements(t, p.readCount(t), p.Zero(t, false, ""), add)
}

func (p *printer) readPointer(t *desc.Pointer) {
	value := p.readAlone(t.Elem)
	if gen.IsNilable(t.Elem.Type) {
		value = "{ value: " + value + " }"
	}
	p.traced(t, "r", `""`, func() { p.out.Line("r.charge(%d);\nreturn %s;", p.Weight(t.Elem.Type), value) })
}

func (p *printer) readUnion(t *desc.Union) {
	p.out.Line("const code = %s;", readWideCode(t.Format))
	if t.Nilable {
		p.out.Line("if (code === 0n) return null;")
	}
	p.traced(t, "r", "`.(${code})`", func() {
		for _, c := range t.Cases {
			p.out.Line("if (code === %dn) {\nr.charge(%d);", c.Code, p.Weight(c.Field.Type))
			p.out.Line("return { kind: %s, value: %s };\n}", gen.Quote(p.Member(t, c.Field)), p.readAlone(c.Field))
		}
		p.out.Line(`return fail("invalid", "no case of the union has this code");`)
	})
}
