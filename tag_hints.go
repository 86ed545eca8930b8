package pk

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/schema"
)

// This file guesses what a bad tag was meant to say.

// wrongSeparators matches what people write in place of a comma.
var wrongSeparators = regexp.MustCompile(`[\s\p{Zs};]+`)

// findMissingComma returns an error if the items make a valid tag once their
// spaces and semicolons are commas, and otherwise nil.
func findMissingComma(items []string) error {
	var mended []string
	for _, item := range items {
		mended = append(mended, wrongSeparators.Split(strings.Trim(item, " ;"), -1)...)
	}
	if _, err := parseItems(mended); err == nil && len(mended) > len(items) {
		err := fmt.Errorf("items are separated by commas; write %q", strings.Join(mended, ","))
		return schema.Mendable(err, func([]string) []string { return mended })
	}
	return nil
}

// synonyms are the words of Go and of other libraries for items that pk has.
var synonyms = map[string]string{"omitempty": "omitzero", "int": "varint", "uint": "uvarint", "float": "float32", "half": "float16"}

// unknownItem returns an error that names what was most likely meant.
func unknownItem(name string, options []string) error {
	types := schema.TypeNames()
	switch {
	case name == "":
		return schema.Mendable(errors.New("an item is empty; remove the stray comma"), schema.Removing(""))
	case slices.Contains(types, name):
		return fmt.Errorf("%s is a TYPE; give just one, first, and with no value", name)
	}
	likely := nearestNames(name, slices.Concat(options, types))
	if synonym, ok := synonyms[name]; ok {
		likely = []string{synonym}
	}
	if likely == nil {
		return fmt.Errorf("unknown item %q; give a TYPE (%s) or an option (%s)", name, strings.Join(types, ", "), strings.Join(options, ", "))
	}
	var rewrites []schema.Rewrite
	for _, meant := range likely {
		rewrites = append(rewrites, schema.Renaming(name, meant))
	}
	return schema.Mendable(fmt.Errorf(`unknown item %q; did you mean "%s"?`, name, strings.Join(likely, `" or "`)), rewrites...)
}

// nearestNames returns the candidates that are the fewest edits from name, unless all
// are far from it. It returns every one of a tie, since to pick int8 over uint8 would mislead.
func nearestNames(name string, candidates []string) (nearest []string) {
	const longestName = 32
	if len(name) >= longestName {
		return nil
	}
	least := len(name)/3 + 1
	for _, candidate := range candidates {
		distance := editDistance(name, candidate)
		if distance < least {
			least = distance
			nearest = nil
		}
		if distance == least {
			nearest = append(nearest, candidate)
		}
	}
	return nearest
}

// editDistance counts the edits that make b of a. An edit adds, drops or changes a
// byte, or swaps two neighbours.
func editDistance(a, b string) int {
	// distance[i][j] is between the first i bytes of a and the first j bytes of b.
	distance := make([][]int, len(a)+1)
	for i := range distance {
		distance[i] = make([]int, len(b)+1)
		for j := range distance[i] {
			if i == 0 || j == 0 {
				distance[i][j] = i + j
				continue
			}
			changed := distance[i-1][j-1]
			if a[i-1] != b[j-1] {
				changed++
			}
			distance[i][j] = min(changed, distance[i-1][j]+1, distance[i][j-1]+1)
			swapped := i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]
			if swapped {
				distance[i][j] = min(distance[i][j], distance[i-2][j-2]+1)
			}
		}
	}
	return distance[len(a)][len(b)]
}
