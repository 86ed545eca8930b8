package replica

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pkwire/pk/internal/wire"
)

// A packer chooses the entries of a packet, and writes them.
type packer[K comparable, T any] struct {
	entries []entry[K, T] // by rising slot number
	weaver  weaver
	ranking []ranked
	chosen  []entry[K, T]
}

// An entry is the change of one slot.
type entry[K comparable, T any] struct {
	slot    *slot[K, T]
	tick    uint64 // of the state, or removal
	body    *wire.Writer
	isPatch bool
	rank    int // among those that are taken, from 1; 0 if it is not
}

type ranked struct {
	waited float64
	index  int // in entries
}

// dataRoom returns the longest Data of a packet whose message takes budget bytes.
func dataRoom(budget int, tick uint32) int {
	const fixed = 4 + 3 + 1 // Sender, Seq, and Back with Coding
	room := budget - fixed - int(wire.Count.Size(uint64(tick))/8)
	return room - int(wire.Count.Size(uint64(room))/8)
}

func (p *packer[K, T]) write(entries []entry[K, T]) (size int) {
	w, next := &p.weaver, 0
	w.reset()
	w.count(len(entries))
	for i := range entries {
		e := &entries[i]
		w.count(int(e.slot.number) - next)
		switch next = int(e.slot.number) + 1; {
		case e.tick == removal:
			w.bits(entryRemove, 2)
		case e.isPatch:
			w.bits(entryPatch, 1)
		default:
			w.bits(entryWhole, 2)
		}
		w.body(e.body)
	}
	return len(w.data)
}

// pack writes as many entries as fit room bytes, and leaves just those. It
// appends to errs the entities that would not fit alone.
func (p *packer[K, T]) pack(room int, errs []error) []error {
	bodies := 0
	for i := range p.entries {
		bodies += len(p.entries[i].body.Buf)
	}
	if bodies <= room && p.write(p.entries) <= room {
		return errs
	}
	taken, errs := p.choose(room, errs)
	// The choice guesses at the gaps between slots, so it may be a little over.
	for ; ; taken-- {
		p.chosen = p.chosen[:0]
		for _, e := range p.entries {
			if e.rank > 0 && e.rank <= taken {
				p.chosen = append(p.chosen, e)
			}
		}
		size := p.write(p.chosen)
		if size <= room {
			break
		}
		taken -= taken * (size - room) / size
	}
	p.entries, p.chosen = p.chosen, p.entries
	return errs
}

// choose ranks the entries that seem to fit: removals, and then those that have
// waited most. The first always does fit.
func (p *packer[K, T]) choose(room int, errs []error) (taken int, _ []error) {
	p.ranking = p.ranking[:0]
	total := 0
	for i := range p.entries {
		e := &p.entries[i]
		if size := len(e.body.Buf) + (countBits(1)+countBits(int(e.slot.number))+2+7)/8; size > room {
			errs = append(errs, &KeyError[K]{e.slot.key, fmt.Errorf("%w: it takes %d bytes, and there is room for %d", ErrTooLarge, size, room)})
			continue
		}
		r := ranked{e.slot.waited, i}
		if total += len(e.body.Buf) + 1; e.tick == removal {
			r.waited = math.Inf(1)
		}
		p.ranking = append(p.ranking, r)
	}
	slices.SortFunc(p.ranking, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.waited, a.waited), a.index-b.index) })
	expected := max(1, min(len(p.ranking), len(p.ranking)*room/max(total, 1)))
	lead, left := countBits(int(p.entries[len(p.entries)-1].slot.number)/expected)+1, 8*room
	for _, r := range p.ranking {
		e := &p.entries[r.index]
		if size := lead + int(e.body.Mark().Bits()); size <= left || taken == 0 {
			taken, left = taken+1, left-size
			e.rank = taken
		}
	}
	return taken, errs
}
