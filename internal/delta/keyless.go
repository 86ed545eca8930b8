package delta

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// This file matches the elements of a keyed slice that have no key themselves: nil
// pointers, and union cases with no key field. Any matching gives a correct delta,
// as long as it uses each old element once. A good matching gives a short one.

// A keylessMatcher fills in the matches of one slice.
type keylessMatcher struct {
	keys     *keyTable
	elem     *plan.Node
	old, now mem.Elements
	matches  []int // for each element of now, its source in old, or -1
	free     []int // for each element of old, 1 if it has no key and is no source yet
}

// matchKeyless adds to matches, which has the sources of the elements with keys.
func (t *keyTable) matchKeyless(n *plan.Node, old, now mem.Elements, matches []int) {
	m := keylessMatcher{keys: t, elem: n.Elem.Only().Node, old: old, now: now, matches: matches}
	top := len(t.matches)
	for j := range old.Len {
		t.matches = append(t.matches, 0)
		if m.isKeyless(old, j) {
			t.matches[top+j] = 1
		}
	}
	m.free = t.matches[top:]
	if t.coder.nodes[n.ID].unique {
		m.matchInPlace() // they are nil pointers, which cost more to move than to send
	} else {
		m.matchUnchanged()
		m.matchSuccessors()
		m.matchLeftOvers()
	}
	t.matches = t.matches[:top]
}

func (m *keylessMatcher) at(list mem.Elements, i int) unsafe.Pointer {
	return mem.Index(list.Data, i, m.elem.Size)
}

func (m *keylessMatcher) isKeyless(list mem.Elements, i int) bool {
	key, _, _ := m.keys.find(m.elem, m.at(list, i))
	return key == nil
}

func (m *keylessMatcher) needsSource(i int) bool { return m.matches[i] < 0 && m.isKeyless(m.now, i) }

func (m *keylessMatcher) isFree(j int) bool { return j < m.old.Len && m.free[j] != 0 }

// nextFree returns the first free element of old from j on, or the length of old.
func (m *keylessMatcher) nextFree(j int) int {
	for j < m.old.Len && !m.isFree(j) {
		j++
	}
	return j
}

func (m *keylessMatcher) pair(i, j int) {
	m.matches[i] = j
	m.free[j] = 0
}

func (m *keylessMatcher) matchInPlace() {
	for i := range m.matches {
		if m.isFree(i) && m.needsSource(i) {
			m.pair(i, i)
		}
	}
}

// matchUnchanged tries two sources for each element, and takes one that looks the same.
// The first follows the source of the element before, which is right when keyless
// elements have come or gone. The second is the next keyless element of old, which is
// right when elements with keys have come, gone or moved.
func (m *keylessMatcher) matchUnchanged() {
	successor, inOrder := 0, 0
	for i := range m.matches {
		if m.matches[i] >= 0 {
			successor = m.matches[i] + 1
			continue
		}
		if !m.isKeyless(m.now, i) {
			continue
		}
		inOrder = m.nextFree(inOrder)
		for _, j := range [...]int{successor, inOrder} {
			if m.isFree(j) && looksSame(m.elem, m.at(m.old, j), m.at(m.now, i), maxHops) {
				m.pair(i, j)
				successor = j
				inOrder = max(inOrder, j) // never back, so that the search stays linear
				break
			}
		}
		successor++
		inOrder++
	}
}

// matchSuccessors gives an element the one that followed its predecessor's source.
func (m *keylessMatcher) matchSuccessors() {
	successor := 0
	for i := range m.matches {
		if m.isFree(successor) && m.needsSource(i) {
			m.pair(i, successor)
		}
		if m.matches[i] >= 0 {
			successor = m.matches[i] + 1
		}
	}
}

// matchLeftOvers pairs the rest in order.
func (m *keylessMatcher) matchLeftOvers() {
	j := 0
	for i := range m.matches {
		j = m.nextFree(j)
		if m.isFree(j) && m.needsSource(i) {
			m.pair(i, j)
		}
	}
}

// looksSame compares the numbers and strings of two values, through at most hops
// pointers and unions. It is a cheap guess, which compares slices only by length.
func looksSame(n *plan.Node, a, b unsafe.Pointer, hops int) bool {
	switch t := n.Desc.(type) {
	case *desc.Number:
		return mem.Load(a, n.Size) == mem.Load(b, n.Size)
	case *desc.String, *desc.Choice:
		return mem.TextAt(a) == mem.TextAt(b)
	case *desc.Slice:
		return mem.ElementsAt(a).Len == mem.ElementsAt(b).Len
	case *desc.Struct:
		for _, f := range n.Fields.Fields {
			// Only the way to the element's own struct is followed, or a tree would be compared at each level.
			if !looksSame(f.Node, unsafe.Add(a, f.Offset), unsafe.Add(b, f.Offset), 0) {
				return false
			}
		}
	case *desc.Array:
		for i := range t.Len {
			if !looksSame(n.Elem.Only().Node, mem.Index(a, i, n.Elem.Size), mem.Index(b, i, n.Elem.Size), 0) {
				return false
			}
		}
	case *desc.Pointer:
		return targetsLookSame(n.Elem, mem.Target(a), mem.Target(b), hops)
	case *desc.Union:
		caseA, valueA := n.Open(a)
		caseB, valueB := n.Open(b)
		return caseA == caseB && (caseA == nil || targetsLookSame(caseA.Place, valueA, valueB, hops))
	case *desc.Rotation, *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque, *desc.Map:
	}
	return true
}

func targetsLookSame(place *plan.Record, a, b unsafe.Pointer, hops int) bool {
	if a == nil || b == nil {
		return a == b
	}
	return hops == 0 || looksSame(place.Only().Node, a, b, hops-1)
}
