package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
)

const probePath = "github.com/pkwire/pk/internal/mutate/probe"

// writeOverlay writes to dir a copy of each file that has mutants, with all of
// those in it. It returns the name of a file for the -overlay flag of go test.
func writeOverlay(dir string, mutants []*mutant) (string, error) {
	byFile := map[*sourceFile][]*mutant{}
	for _, m := range mutants {
		byFile[m.file] = append(byFile[m.file], m)
	}
	replacements := map[string]string{}
	for file, own := range byFile {
		name := filepath.Join(dir, fmt.Sprintf("source%d.go", len(replacements)))
		if err := os.WriteFile(name, instrument(file, own), 0o600); err != nil {
			return "", err
		}
		replacements[file.path] = name
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	return name, os.WriteFile(name, overlay, 0o600)
}

// An edit replaces length bytes at a place with text.
type edit struct {
	at     token.Pos
	length int
	text   string

	// Calls that start at one place open from the outermost in, which is by rising order.
	order int
}

// instrument returns the text of file, with a call of package probe around the
// condition of each mutant. Every line keeps its number.
func instrument(file *sourceFile, mutants []*mutant) []byte {
	edits := []edit{{at: file.syntax.Name.End(), text: fmt.Sprintf("; import mutationProbe %q", probePath)}}
	for _, m := range mutants {
		start, end := m.condition.Pos(), m.condition.End()
		opening := edit{at: start, order: -2 * int(end)}
		if m.movesBoundary {
			comparison := m.condition.(*ast.BinaryExpr)
			opening.text = fmt.Sprintf("mutationProbe.%s(%d, ", boundaries[comparison.Op].function, m.number)
			opening.order++ // inside any other mutant of the same condition
			edits = append(edits, edit{at: comparison.OpPos, length: len(comparison.Op.String()), text: ",", order: 1})
		} else {
			opening.text = fmt.Sprintf("mutationProbe.Choose(%d, %t, ", m.number, m.forced)
		}
		edits = append(edits, opening, edit{at: end, text: ")"})
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })

	var text []byte
	copied := 0
	for _, e := range edits {
		offset := file.positions.Offset(e.at)
		text = append(text, file.text[copied:offset]...)
		text = append(text, e.text...)
		copied = offset + e.length
	}
	return append(text, file.text[copied:]...)
}
