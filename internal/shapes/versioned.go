package shapes

import (
	"fmt"

	"pgregory.net/rapid"
)

// Versioned returns a struct whose fields, at any depth, come and go in versions 1 to 3.
// What a value decodes to depends on the version, so any result agrees.
func Versioned(t *rapid.T, depth int) Shape {
	// One field is in every version, so that the struct always takes a bit.
	members := []member{named("Always", small[uint8](""))}
	for i := range between(t, 1, 5) {
		s := versionedPart(t, depth-1)
		if span := pick(t, "", "since=2", "since=3", "until=2", "until=3", "since=2,until=3", "until=1"); span != "" {
			s = withOption(s, span)
		}
		field := structField(t, fmt.Sprint("F", i), &s)
		members = append(members, member{field, s})
	}
	s := record(members...)
	s.Agrees = alwaysAgrees
	return s
}

func versionedPart(t *rapid.T, depth int) Shape {
	if depth == 0 {
		return anyShape(t, 1)
	}
	switch between(t, 0, 6) {
	case 1:
		return Versioned(t, depth)
	case 2:
		return containerShape(t, Versioned(t, depth))
	case 3:
		return keyedShape(t, Versioned(t, depth))
	case 4:
		return conditionalShape(t, Versioned(t, depth))
	default:
		return anyShape(t, depth)
	}
}
