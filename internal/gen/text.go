package gen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A File is source text that is indented by its brackets.
type File struct {
	Indent string
	Depth  int
	text   strings.Builder
}

// Line formats its arguments, and prints each line of the result. A line that ends with an
// opening bracket indents the lines after it, up to a line that starts with a closing bracket.
func (f *File) Line(format string, args ...any) {
	for _, line := range strings.Split(fmt.Sprintf(format, args...), "\n") {
		if strings.IndexAny(line, "}])") == 0 {
			f.Depth--
		}
		f.Raw(line)
		if line != "" && strings.ContainsAny(line[len(line)-1:], "{[(") {
			f.Depth++
		}
	}
}

// Lines prints each of statements as Line does.
func (f *File) Lines(statements []string) {
	for _, statement := range statements {
		f.Line("%s", statement)
	}
}

// Raw prints one line, and takes no notice of its brackets.
func (f *File) Raw(line string) {
	if line != "" {
		f.text.WriteString(strings.Repeat(f.Indent, f.Depth) + line)
	}
	f.text.WriteByte('\n')
}

// Text adds lines that are indented already.
func (f *File) Text(lines string) { f.text.WriteString(lines) }

func (f *File) String() string { return f.text.String() }

// Quote returns a string literal that is valid in both TypeScript and C#, and is all ASCII.
func Quote(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		isPrintableASCII := unit >= ' ' && unit <= '~'
		switch {
		case unit == '"' || unit == '\\':
			b.WriteString(`\` + string(rune(unit)))
		case !isPrintableASCII || unit == '<': // a < could end an HTML script element
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteByte(byte(unit))
		}
	}
	return `"` + b.String() + `"`
}

// CommentLines returns the lines of a Go comment. They have nothing that any language
// takes for the end of a line, and nothing that could hide or reorder text.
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

// SpellOutLetters replaces each letter or digit that Go allows in a name, and a client's
// language does not, by its number: "𠀀" becomes "_20000". Literals are all ASCII, and
// comments from Go have lines of their own, which are left alone.
func SpellOutLetters(source string, isForbidden func(rune) bool) string {
	var b strings.Builder
	for _, line := range strings.SplitAfter(source, "\n") {
		isComment := strings.IndexAny(strings.TrimLeft(line, " "), "/*") == 0
		for _, r := range line {
			if !isComment && isForbidden(r) && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				fmt.Fprintf(&b, "_%X", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

// Bare returns an expression without the parentheses that enclose the whole of it.
func Bare(expression string) string {
	if !strings.HasPrefix(expression, "(") {
		return expression
	}
	depth := 0
	for i, r := range expression {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && i == len(expression)-1 {
			return expression[1:i]
		}
		if depth == 0 {
			break // the first parenthesis encloses only a part
		}
	}
	return expression
}

// Map returns the text of each element of list.
func Map[T any](list []T, text func(T) string) []string {
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = text(v)
	}
	return texts
}

// Join returns the text of each element of list, with commas between them.
func Join[T any](list []T, text func(T) string) string { return strings.Join(Map(list, text), ", ") }

// Decimal returns the text of an integer.
func Decimal[T int | byte | uint64](n T) string { return fmt.Sprint(n) }

// Float returns the shortest text for a finite float of 32 or 64 bits.
func Float(v float64, width int) string {
	magnitude := math.Abs(v)
	if magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e15) {
		return strconv.FormatFloat(v, 'e', -1, width)
	}
	return strconv.FormatFloat(v, 'f', -1, width)
}

// WordSet returns the set of the words in text.
func WordSet(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(text) {
		set[word] = true
	}
	return set
}
