package pkvet

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/pkwire/pk/internal/schema"
)

// checkRetags checks each call of Retag or RetagIn whose field and tag are constants.
func (c *checker) checkRetags(source *inspector.Inspector) {
	info := c.pass.TypesInfo
	for call := range inspector.All[*ast.CallExpr](source) {
		indexed, isIndexed := ast.Unparen(call.Fun).(*ast.IndexExpr)
		if !isIndexed || !isPk(typeutil.Callee(info, call), "Retag", "RetagIn") || len(call.Args) < 2 {
			continue
		}
		fieldSyntax, tagSyntax := call.Args[len(call.Args)-2], call.Args[len(call.Args)-1]
		field, tag := info.Types[fieldSyntax].Value, info.Types[tagSyntax].Value
		t := info.TypeOf(indexed.Index)
		if field == nil || tag == nil || mentions(t, isTypeParameter) {
			continue
		}
		if err := c.mistakeInRetag(t, constant.StringVal(field), constant.StringVal(tag)); err != nil {
			c.report(tagSyntax, err.Error(), nil)
		}
	}
}

// mistakeInRetag returns what is wrong with giving a tag to the named field of t, or nil.
func (c *checker) mistakeInRetag(t types.Type, name, tag string) error {
	standIn := c.standIns.of(t)
	rules := c.standIns.asRegistered
	rules.Retags = map[schema.FieldID]reflect.StructTag{}
	if err := rules.Retag(standIn, name, tag); err != nil {
		return err
	}
	id := slices.Collect(maps.Keys(rules.Retags))[0]
	fields, _ := t.Underlying().(*types.Struct)
	if mentions(fields.Field(id.Index).Type(), c.standIns.mayBeConverted) {
		return nil
	}

	// Everywhere else t passes for translated, so that its declared tags are not read.
	rules.Translators = maps.Clone(rules.Translators)
	delete(rules.Translators, standIn)
	for _, finding := range schema.Findings(standIn, rules) {
		if slices.Equal(finding.Fields, []schema.FieldID{id}) && (*strict || !finding.IsDoubt) {
			return finding.Err
		}
	}
	return nil
}
