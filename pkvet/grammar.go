package pkvet

import (
	"fmt"
	"go/ast"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/structtag"
	"golang.org/x/tools/go/analysis"

	"github.com/pkwire/pk/internal/schema"
)

// This file is the mistakes that show in a tag's text alone, whatever the field's type.

func (c *checker) checkGrammar(field *ast.Field) {
	if field.Tag == nil {
		return
	}
	text := tagText(field.Tag)
	tag, err := pkRules().ParseTag(reflect.StructTag(text))
	if err != nil {
		c.reportField(field, err)
		return
	}
	if tag.Given {
		return
	}
	key := tag.Mistyped
	if key == nil {
		key = findMisspeltKey(text)
	}
	if key != nil {
		mended := `pk:"` + key.Value + `"`
		message := fmt.Sprintf(`%s is not a pk key, so pk ignores it; write %s, or add pk:"" if it is another library's`, key.Text, mended)
		c.report(field.Tag, message, []analysis.SuggestedFix{retagging(field.Tag, replaceKey(text, key.Text, mended), mended)})
	}
}

// tagText returns the tag that a literal stands for.
func tagText(literal *ast.BasicLit) string {
	text, _ := strconv.Unquote(literal.Value) // the parser has checked it
	return text
}

// replaceKey replaces one key and its value in a tag, and keeps it apart from the key before it.
func replaceKey(tag, old, mended string) string {
	before, after, _ := strings.Cut(tag, old)
	return strings.TrimSpace(strings.TrimRight(before, " ,;") + " " + mended + after)
}

// findMisspeltKey looks for a well-formed key that is a slip of the fingers for pk. At run
// time pk lets such a key pass, since a wrong guess there would stop a program that works.
func findMisspeltKey(text string) *schema.MistypedKey {
	keys, err := structtag.Parse(text)
	if err != nil || keys == nil {
		return nil
	}
	for _, key := range keys.Tags() {
		value := key.Value()
		meant, err := pkRules().ParseTag(reflect.StructTag("pk:" + strconv.Quote(value)))
		if err == nil && isSlipForPk(strings.ToLower(key.Key), meant) {
			quoted := strconv.Quote(value)
			return &schema.MistypedKey{Text: key.Key + ":" + quoted, Value: quoted[1 : len(quoted)-1]}
		}
	}
	return nil
}

// isSlipForPk reports whether a key was meant to be pk, given the tag that its value would make.
func isSlipForPk(key string, meant schema.Tag) bool {
	hasP := strings.Contains(key, "p")
	hasK := strings.Contains(key, "k")
	if hasP && hasK && strings.Trim(key, "pk") == "" { // as in pkk and kp
		return meant.Skip || meant.Items != nil
	}

	// Keys that are one letter away belong to other libraries too, as in pg:"-" and
	// pkl:"text". Their value counts only if it has an option with an equals sign.
	isOneLetterAway := len(key) <= 2 && (hasP || hasK) || len(key) == 3 && hasP && hasK
	hasValue := func(item schema.Item) bool { return strings.Contains(item.Text, "=") }
	return isOneLetterAway && slices.ContainsFunc(meant.Items, hasValue)
}
