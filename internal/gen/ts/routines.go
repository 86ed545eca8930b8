package ts

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
)

// This file prints the functions of each routine.

// function prints one whose body is what print prints. A parameter that is not used gets an underscore.
func (p *printer) function(name string, parameters []string, result string, print func()) {
	outer := p.out
	body := p.section(func() {
		p.out.Depth = 1
		print()
	})
	used := identifiersIn(body)
	for i, parameter := range parameters {
		if own, _, _ := strings.Cut(parameter, ":"); !slices.Contains(used, own) {
			parameters[i] = "_" + parameter
		}
	}
	p.out = outer
	p.out.Raw(fmt.Sprintf("function %s(%s): %s {\n%s}\n", name, strings.Join(parameters, ", "), result, body))
}

func countParameter(parameters []string, t desc.Type) []string {
	if gen.IsCounted(t) {
		return append(parameters, "count: number")
	}
	return parameters
}

// traced prints a block that adds step to the path of any error. Depth is counted in
// a type that can hold itself. cursor is "r" or "w".
func (p *printer) traced(t desc.Type, cursor, step string, print func()) {
	deep := gen.CountsDepth(t)
	if p.out.Line("try {"); deep {
		p.out.Line("enter(%s);", cursor)
	}
	print()
	kind := map[string]string{"r": `, "invalid"`}[cursor]
	if p.out.Line("} catch (error) {\nthrow within(error, %s%s);", step, kind); deep {
		p.out.Line("} finally {\n%s.depth--;", cursor)
	}
	p.out.Line("}")
}

func (p *printer) printWrite(name string, t desc.Type) {
	kind := p.typeOf(t)
	p.function(name, countParameter([]string{"w: PkOutput", "v: " + kind}, t), "void", func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.writeStruct(t)
		case *desc.Array:
			p.out.Line("fitLength(v.length, %d, %[1]d);", t.Len)
			p.writeElements(t, "v", "element", func() { p.out.Lines(p.writeAlone(t.Elem, "element")) })
		case *desc.Slice:
			p.writeLength(&t.Length, "v.length")
			p.writeElements(t, "v", "element", func() { p.out.Lines(p.writeAlone(t.Elem, "element")) })
		case *desc.Map:
			p.writeMap(t)
		case *desc.Pointer:
			p.out.Line("if (v === null) return;")
			p.traced(t, "w", `""`, func() { p.out.Lines(p.writeAlone(t.Elem, target(t, "v"))) })
		case *desc.Union:
			p.writeUnion(t)
		case desc.Leaf:
			p.writeText(t)
		}
	})
}

func (p *printer) printRead(name string, t desc.Type) {
	p.function(name, countParameter([]string{"r: PkInput"}, t), p.typeOf(t), func() {
		switch t := t.(type) {
		case *desc.Struct:
			p.readStruct(t)
		case *desc.Array:
			p.readElements(t, fmt.Sprint(t.Len), "[]", "list.push("+p.readAlone(t.Elem)+");")
		case *desc.Slice:
			p.readElements(t, counted(t), "[]", "list.push("+p.readAlone(t.Elem)+");")
		case *desc.Map:
			p.out.Line("const seen = new Set<string>();")
			entry := fmt.Sprintf("getKey(r, seen, %s), %s", p.reader(t.Key), p.readAlone(t.Elem))
			p.readElements(t, counted(t), p.zero(t, false), map[bool]string{true: "list.set(" + entry + ");", false: "list.push([" + entry + "]);"}[gen.IsPrimitive(t.Key.Type)])
		case *desc.Pointer:
			value := p.readAlone(t.Elem)
			if gen.IsNilable(t.Elem.Type) {
				value = "{ value: " + value + " }"
			}
			p.traced(t, "r", `""`, func() { p.out.Line("r.charge(%d);\nreturn %s;", gen.Weight(t.Elem.Type), value) })
		case *desc.Union:
			p.readUnion(t)
		case desc.Leaf:
			r, _ := t.(*desc.Rotation)
			p.out.Line("const q = %s.get(r);\nreturn %s;", p.rotation(r), p.rotationOf(r, [4]string{"q.x", "q.y", "q.z", "q.w"}))
		}
	})
}

func (p *printer) writeLength(l *desc.Length, length string) {
	switch l.Extent {
	case desc.Prefixed:
		p.out.Line("%s", putCode(l.Format, fmt.Sprintf("fitLength(%s, 0, %d)", length, gen.MaxLength(l))))
	case desc.Counted:
		p.out.Line("fitLength(fitLength(%s, count, count), 0, %d);", length, gen.MaxLength(l))
	case desc.Fixed:
		p.out.Line("fitLength(%s, %d, %[2]d);", length, l.Max)
	case desc.Terminated, desc.Rest:
	}
}

func (p *printer) writeText(t desc.Type) {
	p.out.Line("const bytes = %s(v);", map[bool]string{true: "asBytes", false: "toUtf8"}[gen.IsBytes(t)])
	s, _ := t.(*desc.String)
	switch l := desc.LengthOf(t); {
	case l.Extent == desc.Terminated:
		p.out.Line("putZeroed(w, bytes, fitLength(bytes.length, 0, %d) + 1);", gen.MaxLength(l))
	case s != nil && s.Padded():
		p.out.Line("fitLength(bytes.length, 0, %d);\nputZeroed(w, bytes, %[1]d);", l.Max)
	default:
		p.writeLength(l, "bytes.length")
		p.out.Line("w.bytes(bytes);")
	}
}

// element prints the body of a loop, and the check that a translated element takes a bit.
func (p *printer) element(t desc.Type, cursor string, print func()) {
	if !gen.MayTakeNoBits(t) {
		print()
		return
	}
	p.out.Line("const before = 8 * %s.pos - %[1]s.free;", cursor)
	print()
	p.out.Line("advanced(%s, before);", cursor)
}

func (p *printer) writeElements(t desc.Type, list, element string, print func()) {
	p.out.Line("let i = 0;")
	p.traced(t, "w", "`[${i}]`", func() {
		p.out.Line("for (const %s of %s) {", element, list)
		p.element(t, "w", print)
		p.out.Line("i++;\n}")
	})
}

func (p *printer) writeMap(t *desc.Map) {
	sorted := fmt.Sprintf("byBytes(v, keyBytes<%s>(%s))", p.typeOf(t.Key.Type), p.writer(t.Key))
	if gen.IsPrimitive(t.Key.Type) && t.Order == desc.ByText {
		sorted = "byBytes(v, toUtf8)"
	} else if gen.IsPrimitive(t.Key.Type) && t.Order != desc.ByEncoding {
		sorted = "byNumber(v)"
	}
	p.out.Line("const entries = %s;", sorted)
	p.writeLength(&t.Length, "entries.length")
	p.writeElements(t, "entries", "[key, value]", func() { p.out.Lines(append(p.writeAlone(t.Key, "key"), p.writeAlone(t.Elem, "value")...)) })
}

// counted returns the count of a slice or map, checked against the input and the memory.
func counted(t desc.Type) string {
	return fmt.Sprintf("r.count(%s, %d, %d)", length(desc.LengthOf(t), "count"), gen.LeastBits(t), gen.ElementWeight(t))
}

func (p *printer) readElements(t desc.Type, count, empty, statement string) {
	p.out.Line("const length = %s;\nconst list: %s = %s;\nlet i = 0;", count, p.typeOf(t), empty)
	p.traced(t, "r", "`[${i}]`", func() {
		p.out.Line("for (; i < length; i++) {")
		p.element(t, "r", func() { p.out.Line("%s", statement) })
		p.out.Line("}\nreturn list;")
	})
}

func (p *printer) writeUnion(t *desc.Union) {
	if t.Nilable {
		p.out.Line("if (v === null) return w.uint8(0);")
	}
	p.traced(t, "w", "`.(${v?.kind})`", func() {
		for _, c := range t.Cases {
			p.out.Line("if (v?.kind === %s) {\nputCode(w, %q, %d, %dn);", gen.Quote(p.Member(t, c.Field)), gen.Form(t.Format), t.Format.Width, c.Code)
			p.out.Lines(p.writeAlone(c.Field, "v.value"))
			p.out.Line("return;\n}")
		}
		p.out.Line(`fail("range", "this is no case of the union");`)
	})
}

func (p *printer) readUnion(t *desc.Union) {
	if p.out.Line("const code = getCode(r, %q, %d);", gen.Form(t.Format), t.Format.Width); t.Nilable {
		p.out.Line("if (code === 0n) return null;")
	}
	p.traced(t, "r", "`.(${code})`", func() {
		for _, c := range t.Cases {
			p.out.Line("if (code === %dn) {\nr.charge(%d);\nreturn { kind: %s, value: %s };\n}", c.Code, gen.Weight(c.Field.Type), gen.Quote(p.Member(t, c.Field)), p.readAlone(c.Field))
		}
		p.out.Line(`return fail("invalid", "no case of the union has this code");`)
	})
}

var generatedNames = regexp.MustCompile(`^(r|w|v|at|error|(header|bits|grid|list|float|rotation)\d+|(has|read|write|isZero|encode|decode|given)[^a-z].*|.*Value)$`)

// local returns the variable for the field f of s.
func (p *printer) local(s *desc.Struct, f *desc.Field) string {
	if p.Decl(s) == nil || !gen.HasValue(s, f) {
		return fmt.Sprint("part", f.Position, "Value")
	}
	if name := gen.Camel(p.Member(s, f)); !generatedNames.MatchString(name) && name != p.Member(s, f) {
		return free(name, "Value")
	}
	return gen.Camel(p.Member(s, f)) + "Value"
}

func (p *printer) step(s *desc.Struct, f *desc.Field) string {
	return "at = " + gen.Quote(strings.TrimSuffix(cmp.Or(p.member(s, f, ""), f.Step), "!")) + ";"
}

// due returns the condition of f, on the variables of earlier fields.
func (p *printer) due(s *desc.Struct, f *desc.Field) string {
	subject, n := p.local(s, f.If.Field), desc.NumberOf(f.If.Field.Type)
	switch {
	case f.If.Test == desc.AnyBit:
		return fmt.Sprintf("(BigInt(%s) & %dn) !== 0n", subject, f.If.Values[0])
	case n.Go.Family == quant.Bool && len(f.If.Values) == 1:
		return map[bool]string{true: "", false: "!"}[f.If.Holds(1)] + subject
	}
	return fmt.Sprintf("%s[%s].includes(%s)", map[bool]string{true: "!"}[f.If.Test == desc.NoneOf], gen.Join(f.If.Values, func(raw uint64) string { return p.literal(n, raw) }), subject)
}

func (p *printer) count(s *desc.Struct, f *desc.Field) string {
	return "product(" + gen.Join(f.Count, func(factor *desc.Field) string { return p.local(s, factor) }) + ")"
}

func (p *printer) readStruct(s *desc.Struct) {
	p.out.Line(`%s at = "";`, map[bool]string{true: "const", false: "let"}[len(s.Fields) == 0])
	p.traced(s, "r", "at", func() {
		marks := map[*desc.Field]string{}
		for i, group := range gen.Header(s) {
			p.out.Line("const header%d = r.bits(%d);", i+1, len(group))
			for bit, f := range group {
				marks[f] = fmt.Sprintf("(header%d & %#x) !== 0", i+1, 1<<bit)
			}
		}
		for i, run := range gen.Runs(s, gen.MaxMerged) {
			shift := uint(0)
			for _, f := range run.Fields {
				var value string
				p.out.Line("%s", p.step(s, f))
				switch n := desc.NumberOf(f.Type); {
				case len(run.Fields) > 1 && !slices.ContainsFunc(run.Fields, func(f *desc.Field) bool { return p.isWide(desc.NumberOf(f.Type)) }):
					if shift == 0 {
						p.out.Line("const bits%d = r.bits(%d);", i+1, run.Width)
					}
					value, shift = p.value(n, fmt.Sprintf("((bits%d >> %d) & %#x)", i+1, shift, 1<<n.Format.Width-1)), shift+n.Format.Width
				case f.If != nil:
					value = fmt.Sprintf("%s ? (%s) : %s", p.due(s, f), p.readField(f, "r.bool()", p.count(s, f)), p.zero(f.Type, true))
				default:
					value = p.readField(f, marks[f], p.count(s, f))
				}
				p.keep(s, f, value)
			}
		}
		p.out.Line("return %s;", p.compose(s, func(f *desc.Field) string { return p.local(s, f) }))
	})
}

// keep prints the statement that reads a field.
func (p *printer) keep(s *desc.Struct, f *desc.Field, value string) {
	switch {
	case gen.HasValue(s, f) && (f.If != nil || f.Presence != desc.Always || desc.Is[*desc.Const](f.Type)):
		p.out.Line("const %s: %s = %s;", p.local(s, f), p.typeOf(f.Type), value)
	case gen.HasValue(s, f):
		p.out.Line("const %s = %s;", p.local(s, f), value)
	default:
		p.out.Line("void (%s);", value)
	}
}

// subject prints the variable of a field that a later one depends on, as it will decode.
func (p *printer) subject(s *desc.Struct, f *desc.Field) {
	if !gen.IsSubject(s, f) {
		return
	}
	n, x := desc.NumberOf(f.Type), p.member(s, f, "v")
	value := x
	switch {
	case desc.Is[*desc.Const](f.Type):
		value = p.literal(n, n.Default.Raw)
	case n.Clamp && f.Presence == desc.NotZero:
		value = fmt.Sprintf("%s ? %s : %s", p.isZero(n, x), x, p.allowed(n, x))
	case n.Clamp:
		value = p.allowed(n, x)
	}
	if f.If != nil {
		value = fmt.Sprintf("%s ? (%s) : %s", p.due(s, f), value, p.zero(f.Type, true))
	}
	p.out.Line("const %s: %s = %s;", p.local(s, f), p.numberType(n), value)
}

func (p *printer) writeStruct(s *desc.Struct) {
	if s.IsArray {
		p.out.Line("fitLength(v.length, %d, %[1]d);", len(s.Fields))
	}
	p.out.Line(`%s at = "";`, map[bool]string{true: "const", false: "let"}[len(s.Fields) == 0])
	p.traced(s, "w", "at", func() {
		has := func(f *desc.Field) string { return "has" + gen.Pascal(p.local(s, f)) }
		for _, group := range gen.Header(s) {
			var bits []string
			for bit, f := range group {
				p.out.Line("%s\nconst %s = %s;", p.step(s, f), has(f), p.marked(f, p.member(s, f, "v")))
				bits = append(bits, fmt.Sprintf("(%s ? %#x : 0)", has(f), 1<<bit))
			}
			p.out.Line("w.bits(%s, %d);", strings.Join(bits, " | "), len(group))
		}
		for _, f := range gen.Written(s) {
			x := p.member(s, f, "v")
			statements := p.writeBody(f, x, has(f), p.count(s, f))
			if f.If != nil {
				statements = when(p.due(s, f), p.writeAlone(f, x, p.count(s, f)))
			}
			if statements != nil {
				p.out.Lines(append([]string{p.step(s, f)}, statements...))
			}
			p.subject(s, f)
		}
	})
}

func (p *printer) printIsZero(name string, t desc.Type) {
	s, _ := t.(*desc.Struct)
	p.function(name, []string{"v: " + p.typeOf(t)}, "boolean", func() {
		var tests []string
		for _, f := range s.Fields {
			if gen.IsTested(s, f) {
				p.subject(s, f)
			}
			if !gen.HasValue(s, f) || desc.Is[*desc.Const](f.Type) {
				continue
			}
			if test := p.isZero(f.Type, p.member(s, f, "v")); f.If != nil {
				tests = append(tests, fmt.Sprintf("(!(%s) || (%s))", p.due(s, f), test))
			} else {
				tests = append(tests, test)
			}
		}
		p.out.Line("return %s;", cmp.Or(strings.Join(tests, " && "), "true"))
	})
}
