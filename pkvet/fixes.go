package pkvet

import (
	"errors"
	"go/ast"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/pkwire/pk/internal/schema"
)

// pkKey matches the pk key of a well-formed tag, with its value.
var pkKey = regexp.MustCompile(`(^| )pk:"(?:[^"\\]|\\.)*"`)

// fixesFor returns a fix for each way in which pk says that a mistake can be mended.
func fixesFor(literal *ast.BasicLit, err error) (fixes []analysis.SuggestedFix) {
	var mendable schema.MendableError
	if !errors.As(err, &mendable) {
		return nil
	}
	tag := tagText(literal)
	for _, rewrite := range mendable.Rewrites {
		items := strings.Split(reflect.StructTag(tag).Get("pk"), ",")
		mended := "pk:" + strconv.Quote(strings.Join(rewrite(items), ","))
		fixes = append(fixes, retagging(literal, replaceKey(tag, pkKey.FindString(tag), mended), mended))
	}
	return fixes
}

// retagging returns the fix that replaces a whole tag. Its message shows the pk key alone.
func retagging(literal *ast.BasicLit, tag, mendedKey string) analysis.SuggestedFix {
	source := strconv.Quote(tag)
	if strconv.CanBackquote(tag) {
		source = "`" + tag + "`"
	}
	return analysis.SuggestedFix{
		Message:   "Write " + mendedKey,
		TextEdits: []analysis.TextEdit{{Pos: literal.Pos(), End: literal.End(), NewText: []byte(source)}},
	}
}
