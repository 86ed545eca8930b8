package pkvet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// This file finds the types that a package gives to pk to be sent.

const pkPath = "github.com/pkwire/pk"

// isPk reports whether object is one of the given names in package pk.
func isPk(object types.Object, names ...string) bool {
	return object != nil && object.Pkg() != nil && object.Pkg().Path() == pkPath && slices.Contains(names, object.Name())
}

// fullName returns a name for t that is the same in every package, and for every instance of a generic type.
func fullName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return t.String()
}

// A message is a type that the package gives to pk.
type message struct {
	whole types.Type
	use   ast.Node
}

// findMessages returns the type arguments that the package gives to pk's packages, and
// the types of the values that it gives to pk.Marshal and the like.
func findMessages(pass *analysis.Pass, source *inspector.Inspector) (messages []message) {
	for node := range source.PreorderSeq((*ast.Ident)(nil), (*ast.CallExpr)(nil)) {
		switch node := node.(type) {
		case *ast.Ident:
			instance, isGeneric := pass.TypesInfo.Instances[node]
			if isGeneric && takesMessages(pass.TypesInfo.Uses[node]) {
				for argument := range instance.TypeArgs.Types() {
					messages = append(messages, message{argument, node})
				}
			}
		case *ast.CallExpr:
			callee := typeutil.Callee(pass.TypesInfo, node)
			if isPk(callee, "Marshal", "Append", "Unmarshal", "Consume") {
				messages = append(messages, valueMessages(pass.TypesInfo, node)...)
			}
		}
	}
	return messages
}

// takesMessages reports whether every type argument of a generic function is sent as a message.
func takesMessages(function types.Object) bool {
	_, isFunction := function.(*types.Func)
	if !isFunction || !strings.HasPrefix(function.Pkg().Path()+"/", pkPath+"/") {
		return false
	}
	name := strings.TrimPrefix(function.Name(), "Must")
	return strings.HasPrefix(name, "Compile") || strings.HasPrefix(name, "Define")
}

// valueMessages returns the type of each value that a call passes as any.
func valueMessages(info *types.Info, call *ast.CallExpr) (messages []message) {
	signature, _ := info.TypeOf(call.Fun).(*types.Signature)
	for i := range min(len(call.Args), signature.Params().Len()) {
		if !types.IsInterface(signature.Params().At(i).Type()) {
			continue
		}
		t := info.TypeOf(call.Args[i])
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		messages = append(messages, message{t, call.Args[i]})
	}
	return messages
}
