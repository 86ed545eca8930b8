package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
)

// This file finds the conditions that check something, and the mutants of each.

// A mutant is one small bug in one condition.
type mutant struct {
	number    int // in the sample, from 1
	file      *sourceFile
	condition ast.Expr

	// Either the condition is a comparison whose boundary moves by one, or else it
	// always comes out as forced, which lets everything pass the check.
	movesBoundary bool
	forced        bool
}

type sourceFile struct {
	path, name string // name is the short form for reports
	text       []byte
	positions  *token.File
	syntax     *ast.File
}

// boundaries has the comparisons that have a boundary, with the operator of the
// mutant and the function of package probe that chooses between the two.
var boundaries = map[token.Token]struct {
	moved    token.Token
	function string
}{
	token.LSS: {token.LEQ, "Less"},
	token.LEQ: {token.LSS, "LessOrEqual"},
	token.GTR: {token.GEQ, "Greater"},
	token.GEQ: {token.GTR, "GreaterOrEqual"},
}

func (m *mutant) String() string {
	place := fmt.Sprintf("%s:%d", m.file.name, m.file.positions.Line(m.condition.Pos()))
	if m.movesBoundary {
		return fmt.Sprintf("%s: %s with %s", place, types.ExprString(m.condition), boundaries[m.condition.(*ast.BinaryExpr).Op].moved)
	}
	return fmt.Sprintf("%s: %s always %t", place, types.ExprString(m.condition), m.forced)
}

var (
	// refusalName matches what a function returns or calls in order to refuse.
	refusalName = regexp.MustCompile(`(?i)^(err|declin|fail|refus|reject|wrong|bad|too|short$|in$|invalid)`)

	// newError matches a call that makes an error.
	newError = regexp.MustCompile(`^(errors|fault)\.New\(`)

	// checkName matches the functions whose error is a verdict on their input.
	checkName = regexp.MustCompile(`(?i)^(check|verify|open$|validate)`)
)

// findMutants returns all the mutants of one Go file.
func findMutants(path, name string, text []byte) ([]*mutant, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	f := &finder{file: &sourceFile{path, name, text, files.File(syntax.Pos()), syntax}}
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			f.statements(node.List)
		case *ast.CaseClause:
			f.statements(node.Body)
		case *ast.CommClause:
			f.statements(node.Body)
		}
		return true
	})
	return f.mutants, nil
}

type finder struct {
	file    *sourceFile
	mutants []*mutant
}

func (f *finder) statements(list []ast.Stmt) {
	var previous ast.Stmt
	for _, statement := range list {
		switch s := statement.(type) {
		case *ast.IfStmt:
			for branch := s; branch != nil; branch, _ = branch.Else.(*ast.IfStmt) {
				f.guard(branch.Cond, branch.Body.List, callsCheck(branch.Init) || callsCheck(previous))
			}
		case *ast.SwitchStmt:
			for _, clause := range s.Body.List {
				if clause := clause.(*ast.CaseClause); s.Tag == nil && len(clause.List) == 1 {
					f.guard(clause.List[0], clause.Body, callsCheck(s.Init))
				}
			}
		case *ast.ReturnStmt:
			f.verdicts(s.Results)
		case *ast.AssignStmt:
			f.verdicts(s.Rhs)
		}
		previous = statement
	}
}

// guard adds the mutants of a condition under which body runs. Any part of the
// condition is a check if the body refuses. A comparison is one if the body leaves.
func (f *finder) guard(condition ast.Expr, body []ast.Stmt, errIsVerdict bool) {
	leaves, refuses := ending(body)
	eachOperand(condition, false, func(operand ast.Expr, passing bool) {
		if leaves && hasBoundary(operand) {
			f.addBoundary(operand)
			f.addForced(operand, passing)
		} else if refuses && (errIsVerdict || !testsErr(operand)) {
			f.addForced(operand, passing)
		}
	})
}

// verdicts adds the mutants of values such as `n <= most || d.Fail(…)` and
// `d.Descend() && d.Record(…)`, which are true if all is well.
func (f *finder) verdicts(values []ast.Expr) {
	for _, value := range values {
		var operands []ast.Expr
		eachOperand(value, true, func(operand ast.Expr, _ bool) { operands = append(operands, operand) })
		last := operands[len(operands)-1]
		endsInRefusal := isCall(last) && isRefusal(last)
		isChainOfSteps := isCall(last) && isOperator(value, token.LAND)
		eachOperand(value, true, func(operand ast.Expr, passing bool) {
			if hasBoundary(operand) {
				f.addBoundary(operand)
			}
			isCheck := endsInRefusal || isChainOfSteps && isCall(operand)
			if operand != last && isCheck && !isRefusal(operand) {
				f.addForced(operand, passing)
			}
		})
	}
}

func (f *finder) addBoundary(comparison ast.Expr) {
	f.mutants = append(f.mutants, &mutant{file: f.file, condition: comparison, movesBoundary: true})
}

func (f *finder) addForced(condition ast.Expr, forced bool) {
	f.mutants = append(f.mutants, &mutant{file: f.file, condition: condition, forced: forced})
}

// eachOperand visits the operands of the &&, || and ! in e. It gives visit the
// value of each operand that helps e to come out as wanted.
func eachOperand(e ast.Expr, wanted bool, visit func(operand ast.Expr, helping bool)) {
	e = ast.Unparen(e)
	if not, ok := e.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		eachOperand(not.X, !wanted, visit)
	} else if isOperator(e, token.LAND) || isOperator(e, token.LOR) {
		eachOperand(e.(*ast.BinaryExpr).X, wanted, visit)
		eachOperand(e.(*ast.BinaryExpr).Y, wanted, visit)
	} else {
		visit(e, wanted)
	}
}

// ending reports whether body ends by leaving, and whether that is a refusal. To
// return nothing, or to go on to the next round of a loop, drops the input.
func ending(body []ast.Stmt) (leaves, refuses bool) {
	if len(body) == 0 {
		return false, false
	}
	switch last := body[len(body)-1].(type) {
	case *ast.BranchStmt:
		return true, last.Tok == token.GOTO || last.Tok == token.CONTINUE
	case *ast.ReturnStmt:
		return true, len(last.Results) == 0 || slices.ContainsFunc(last.Results, isRefusal)
	}
	return false, false
}

func isRefusal(e ast.Expr) bool {
	if isOperator(e, token.LOR) { // as in `d.Short(at) || d.In(path)`
		return isRefusal(e.(*ast.BinaryExpr).X)
	}
	text := types.ExprString(e)
	return text == "false" || text == "-1" || refusalName.MatchString(nameOf(e)) || newError.MatchString(text)
}

// nameOf returns the last name of an identifier, a selector or a called function.
func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.CallExpr:
		return nameOf(e.Fun)
	}
	return ""
}

func callsCheck(s ast.Stmt) bool {
	assignment, ok := s.(*ast.AssignStmt)
	return ok && isCall(assignment.Rhs[0]) && checkName.MatchString(nameOf(assignment.Rhs[0]))
}

// testsErr reports whether e is `err != nil` or the like, which mostly passes an
// error on and checks nothing.
func testsErr(e ast.Expr) bool {
	comparison, ok := e.(*ast.BinaryExpr)
	return ok && nameOf(comparison.X) == "err" && nameOf(comparison.Y) == "nil"
}

func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok
}

func isOperator(e ast.Expr, operator token.Token) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && binary.Op == operator
}

func hasBoundary(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	if ok {
		_, ok = boundaries[binary.Op]
	}
	return ok
}
