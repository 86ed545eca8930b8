package schemalock

import (
	"fmt"
	"slices"
	"strings"
)

// Most versions change few fields. If each block listed all of its fields, a lock would
// grow with the number of versions times the number of fields. So a long stretch of lines
// that the block before has too is written as one line that refers to it.

const (
	repeatLine = "  (lines %d to %d of the block before)"

	// minRepeat is the fewest lines that are replaced. Short blocks stay whole, and easy to read.
	minRepeat = 16
)

// abridge returns lines, with a reference in place of each long stretch of previous.
func abridge(lines, previous []string) (abridged []string) {
	starts := map[string]int{} // where each stretch of minRepeat lines first starts in previous
	for i := len(previous) - minRepeat; i >= 0; i-- {
		starts[stretchAt(previous, i)] = i
	}
	for len(lines) > 0 {
		start, found := starts[stretchAt(lines, 0)]
		if !found {
			abridged = append(abridged, lines[0])
			lines = lines[1:]
			continue
		}
		length := minRepeat
		for length < len(lines) && start+length < len(previous) && lines[length] == previous[start+length] {
			length++
		}
		abridged = append(abridged, fmt.Sprintf(repeatLine, start+1, start+length))
		lines = lines[length:]
	}
	return abridged
}

func stretchAt(lines []string, start int) string {
	return strings.Join(lines[start:min(start+minRepeat, len(lines))], "\n")
}

// expand returns the lines that one line of a block stands for. It returns
// nil for a reference to lines that previous does not have.
func expand(line string, previous []string) []string {
	var first, last int
	if _, err := fmt.Sscanf(line+"\n", repeatLine+"\n", &first, &last); err != nil {
		return []string{line}
	}
	if first < 1 || first > last || last > len(previous) {
		return nil
	}
	return slices.Clip(previous[first-1 : last])
}
