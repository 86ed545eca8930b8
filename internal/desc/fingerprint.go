package desc

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
)

// Fingerprint returns the first 8 bytes of the SHA-256 of Canonical.
func (m *Message) Fingerprint() uint64 {
	sum := sha256.Sum256([]byte(m.Canonical()))
	return binary.BigEndian.Uint64(sum[:])
}

// Canonical describes the type without a name in it.
func (m *Message) Canonical() string {
	class := classify(Reachable(m.Root.Type))
	numbers := map[int]int{} // by class, in the order first written
	var b strings.Builder
	var write func(*Field)
	write = func(f *Field) {
		children := Children(f.Type)
		if number, ok := numbers[class[f.Type]]; ok {
			b.WriteString(strings.Join(append([]string{fmt.Sprint("#", number)}, f.placement()...), ","))
			return
		}
		b.WriteString(strings.Join(f.Items(), ","))
		if len(children) == 0 {
			return
		}
		numbers[class[f.Type]] = len(numbers)
		b.WriteByte('{')
		for i, child := range children {
			if i > 0 {
				b.WriteByte(';')
			}
			write(child)
		}
		b.WriteByte('}')
	}
	write(m.Root)
	return b.String()
}

// classify gives the same class to types that no depth of description tells
// apart. Back-references go to classes, so it does not matter whether two
// fields share one Go type or have two alike.
func classify(types []Type) map[Type]int {
	class := map[Type]int{}
	for count := 0; ; {
		ids, next := map[string]int{}, map[Type]int{}
		for _, t := range types {
			key := items(t)
			for _, f := range Children(t) {
				key = append(key, fmt.Sprint(f.placement(), class[f.Type]))
			}
			text := strings.Join(key, ",")
			if _, ok := ids[text]; !ok {
				ids[text] = len(ids)
			}
			next[t] = ids[text]
		}
		class = next
		if len(ids) == count {
			return class
		}
		count = len(ids)
	}
}
