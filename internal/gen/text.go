package gen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A File is source text, indented by its brackets.
type File struct {
	Indent string
	Depth  int
	text   strings.Builder
}

// Line prints a line for each of those in format. One that ends with an opening
// bracket indents those that follow, up to one that starts with a closing one.
func (f *File) Line(format string, args ...any) {
	for _, line := range strings.Split(fmt.Sprintf(format, args...), "\n") {
		if strings.IndexAny(line, "}])") == 0 {
			f.Depth--
		}
		if f.Raw(line); line != "" && strings.ContainsAny(line[len(line)-1:], "{[(") {
			f.Depth++
		}
	}
}

// Raw prints one line, whatever it holds.
func (f *File) Raw(line string) {
	if line != "" {
		f.text.WriteString(strings.Repeat(f.Indent, f.Depth) + line)
	}
	f.text.WriteByte('\n')
}

func (f *File) String() string { return f.text.String() }

// Quote returns a string literal of both TypeScript and C#, in ASCII.
func Quote(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '"' || unit == '\\':
			b.WriteString(`\` + string(rune(unit)))
		case unit < ' ' || unit > '~' || unit == '<': // which could end a script element
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteByte(byte(unit))
		}
	}
	return `"` + b.String() + `"`
}

// CommentLines returns the lines of a Go comment, with nothing in them that any
// language takes for the end of a line, or that could hide or reorder text.
func CommentLines(doc string) []string {
	printable := strings.Map(func(r rune) rune {
		if r == '\n' || strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.TrimSpace(doc))
	if printable == "" {
		return nil
	}
	return Map(strings.Split(printable, "\n"), func(line string) string { return strings.TrimRight(line, " ") })
}

// Bare returns an expression without the parentheses that enclose the whole of it.
func Bare(expression string) string {
	depth := 0
	for i, r := range expression {
		if depth += strings.Count("(", string(r)) - strings.Count(")", string(r)); depth == 0 {
			if i > 0 && i == len(expression)-1 {
				return expression[1:i]
			}
			break
		}
	}
	return expression
}

// Map returns the text of each of list.
func Map[T any](list []T, text func(T) string) []string {
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = text(v)
	}
	return texts
}

// Join returns the texts of list, with commas between them.
func Join[T any](list []T, text func(T) string) string { return strings.Join(Map(list, text), ", ") }

// Decimal returns the text of an integer.
func Decimal[T int | byte | uint64](n T) string { return fmt.Sprint(n) }

// Float returns the shortest text for a finite float of 32 or 64 bits.
func Float(v float64, width int) string {
	if magnitude := math.Abs(v); magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e15) {
		return strconv.FormatFloat(v, 'e', -1, width)
	}
	return strconv.FormatFloat(v, 'f', -1, width)
}

// Constants are the objects that a file makes once, such as the grid of a quantised float.
type Constants struct {
	Declarations []string

	names  map[string]string // by what stands before and after the name
	counts map[string]int    // by prefix
}

// Name returns the name that stands between two parts of a declaration: prefix, and a number.
func (c *Constants) Name(before, prefix, after string) string {
	if c.names == nil {
		c.names, c.counts = map[string]string{}, map[string]int{}
	}
	if c.names[before+after] == "" {
		c.counts[prefix]++
		c.names[before+after] = fmt.Sprint(prefix, c.counts[prefix])
		c.Declarations = append(c.Declarations, before+c.names[before+after]+after)
	}
	return c.names[before+after]
}

// Text adds lines that are indented already.
func (f *File) Text(lines string) { f.text.WriteString(lines) }

// Lines prints each of statements.
func (f *File) Lines(statements []string) {
	for _, statement := range statements {
		f.Line("%s", statement)
	}
}
