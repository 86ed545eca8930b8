package delta

import (
	"math"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the tracer's walk through values that hold others.

func (x *tracer) pointer(n *plan.Node, s states) bool {
	if s.areKnown() {
		s = states{mem.Target(s.base), mem.Target(s.now)}
	}
	return x.nested(n.Elem, s)
}

func (x *tracer) union(n *plan.Node, s states) bool {
	isPatched, ok := x.choice("another case", "same case")
	if !isPatched {
		return ok && x.wholeValue(n)
	}
	if !s.areKnown() {
		return x.needsBase()
	}
	held, base := n.Open(s.base)
	_, now := n.Open(s.now)
	return x.nested(held.Place, states{base, now})
}

func (x *tracer) array(n *plan.Node, length int, s states) bool {
	return x.edits(n, uint64(length), s, false)
}

func (x *tracer) slice(n *plan.Node, s states) bool {
	isReshaped, ok := x.choice("same places", "reshaped")
	var length uint64
	switch {
	case !ok:
		return false
	case isReshaped:
		length, ok = x.count(min(n.Length.Max, math.MaxInt))
		if !ok {
			return false
		}
		x.d.Report(engine.Length, strconv.FormatUint(length, 10))
	case !s.areKnown():
		return x.needsBase()
	default:
		length = uint64(mem.ElementsAt(s.now).Len)
	}
	if length == 0 {
		return true
	}
	if s.areKnown() {
		s = states{mem.ElementsAt(s.base).Data, mem.ElementsAt(s.now).Data}
	}
	ok = x.d.Descend() && x.edits(n, length, s, isReshaped)
	x.d.Ascend()
	return ok
}

// edits reads the runs and edits that make length elements. s has the first elements.
func (x *tracer) edits(n *plan.Node, length uint64, s states, isReshaped bool) bool {
	var done, cursor uint64
	for done < length {
		run, ok := x.counted(length-done, 0, "%d unchanged")
		done += run
		cursor += run
		if !ok || done == length {
			return ok
		}

		var isOther, jumps bool
		if isReshaped {
			isOther, ok = x.choice("a patch", "no patch")
		}
		if isOther {
			jumps, ok = x.choice("an insertion", "a jump")
		}
		switch {
		case !ok:
		case jumps:
			var distance uint64
			distance, ok = x.counted(math.MaxInt64, 1, "jump code %d")
			cursor += wire.Unzigzag(distance)
		case isOther:
			var count uint64
			count, ok = x.counted(length-done-1, 1, "%d inserted")
			ok = ok && x.inserted(n, done, count)
			done += count
		default:
			ok = x.element(n, int(done), int(cursor), s)
			done++
			cursor++
		}
		if !ok {
			return false
		}
	}
	return true
}

// element reads the patch that makes element i of the base's element j.
func (x *tracer) element(n *plan.Node, i, j int, s states) bool {
	if s.areKnown() {
		s = states{mem.Index(s.base, j, n.Elem.Size), mem.Index(s.now, i, n.Elem.Size)}
	}
	x.d.Enter(fault.Index(i), "[]")
	if !x.patch(n.Elem.Only(), s) {
		return x.d.In(fault.Index(i))
	}
	x.d.Leave()
	return true
}

func (x *tracer) inserted(n *plan.Node, first, count uint64) bool {
	if !x.d.InputHolds(count, max(n.ElemBits, 1), x.r.Pos) {
		return false
	}
	for i := range count {
		step := fault.Index(int(first + i))
		x.d.Enter(step, "[]")
		p := x.scratch(n.Elem.Only().Node)
		if p == nil || !x.d.Record(n.Elem, p) {
			return x.d.In(step)
		}
		x.d.Leave()
	}
	return true
}

func (x *tracer) mapping(n *plan.Node, s states) bool {
	removed := func(unsafe.Pointer) bool {
		x.d.Report(engine.Value, "(removed)")
		return true
	}
	patched := func(key unsafe.Pointer) bool {
		var entry states
		if s.areKnown() {
			entry = states{entryOf(n, s.base, key), entryOf(n, s.now, key)}
		}
		return x.nested(n.Elem, entry)
	}
	if !x.eachKey(n, "removal", removed) || !x.eachKey(n, "patch", patched) {
		return false
	}
	at := x.r.Pos
	count, ok := x.counted(min(n.Length.Max, math.MaxInt), 0, "%d added")
	isPaidFor := ok && x.d.InputHolds(count, max(n.ElemBits, 1), at) && x.d.Charge(n.MapCost(count), 1)
	return isPaidFor && x.d.Entries(n, reflect.MakeMap(n.Go), count)
}

// eachKey reads a list of keys, and calls visit at the place of each key's entry.
func (x *tracer) eachKey(n *plan.Node, what string, visit func(key unsafe.Pointer) bool) bool {
	key := n.Key.Only().Node.New()
	for {
		hasMore, ok := x.choice("no further "+what, "a "+what)
		if !hasMore {
			return ok
		}
		if !x.d.MapKey(n, key) {
			return false
		}
		step := n.KeyStep(key)
		x.d.Enter(step, "[]")
		if !visit(key) {
			return x.d.In(step)
		}
		x.d.Leave()
	}
}

// entryOf returns a copy of the value that the map at p has for a key.
func entryOf(n *plan.Node, p, key unsafe.Pointer) unsafe.Pointer {
	elem := n.Elem.Only().Node
	value := elem.New()
	elem.At(value).Set(n.At(p).MapIndex(n.Key.Only().Node.At(key)))
	return value
}
