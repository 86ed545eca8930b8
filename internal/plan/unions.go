package plan

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
)

// A Case is one member of a union.
type Case struct {
	desc.Case
	Index int          // in Node.Cases
	Go    reflect.Type // that the union holds; a pointer if the case is Indirect
	Place *Record

	word   unsafe.Pointer // the first word of a union that holds it
	inWord bool           // the value is itself the union's second word
}

// maxScanned is the most cases that are quicker to scan than to look up.
const maxScanned = 8

func (c *compiler) union(n *Node, t *desc.Union) {
	n.Cases = make([]Case, len(t.Cases))
	n.byWord = map[unsafe.Pointer]*Case{}
	for i, described := range t.Cases {
		word, direct := mem.Boxed(n.Go, c.memory.CaseType(t, i))
		n.Cases[i] = Case{described, i, c.memory.CaseType(t, i), c.place(described.Field), word, direct && !described.Indirect}
		n.byWord[word] = &n.Cases[i]
	}
}

// Open returns the case of the union at p, and where its value lies. The case
// is nil if the union is nil, or holds a type that is none of its cases. The
// place is nil for a nil pointer. Unless the case is Indirect, the value must
// not be changed: other interfaces may share it.
func (n *Node) Open(p unsafe.Pointer) (c *Case, value unsafe.Pointer) {
	words := (*mem.Interface)(p)
	if len(n.Cases) > maxScanned {
		c = n.byWord[words.Type]
	} else {
		for i := range n.Cases {
			if n.Cases[i].word == words.Type {
				c = &n.Cases[i]
			}
		}
	}
	if c != nil && c.inWord {
		return c, unsafe.Pointer(&words.Data)
	}
	return c, words.Data
}

// HeldType returns the dynamic type of the union at p, which is not nil.
func (n *Node) HeldType(p unsafe.Pointer) reflect.Type { return n.At(p).Elem().Type() }

// CaseWith returns the case that has a code, or nil.
func (n *Node) CaseWith(code uint64) *Case {
	// Most unions are numbered from 1, with no gap.
	if i := code - 1; i < uint64(len(n.Cases)) && n.Cases[i].Code == code {
		return &n.Cases[i]
	}
	if i, ok := slices.BinarySearchFunc(n.Cases, code, func(c Case, code uint64) int { return cmp.Compare(c.Code, code) }); ok {
		return &n.Cases[i]
	}
	return nil
}

// Prepare returns a value to decode c into, for the union at p. It is the
// target that the union has already, if that fits.
func (c *Case) Prepare(p unsafe.Pointer, arena *mem.Arena) unsafe.Pointer {
	if old := (*mem.Interface)(p); c.Indirect && old.Type == c.word && old.Data != nil {
		return old.Data
	}
	return c.Place.Only().Node.Allocate(arena)
}

// Store makes the union at p hold what Prepare returned.
func (c *Case) Store(p, value unsafe.Pointer) {
	if c.inWord {
		value = mem.Target(value)
	}
	*(*mem.Interface)(p) = mem.Interface{Type: c.word, Data: value}
}
