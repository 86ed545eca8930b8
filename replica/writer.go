package replica

import (
	"encoding/binary"

	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

const (
	idBits = 32

	// maxModelOverhead is the most bytes that a model adds to a packet of one entry or
	// none: its ID, and a longer lead.
	maxModelOverhead = (idBits + learn.MaxLength + 7) / 8

	// maxSlotBytes is the most bytes that it takes to list one slot.
	maxSlotBytes = 7
)

// A packetWriter writes the data of a packet, in any coding.
type packetWriter struct {
	out    weave.Writer
	coding uint8
	model  *learn.Model // nil in the ordinary coding

	ackedSlots []int32 // from which the list may differ, in the coding SameModel

	// These are scratch.
	list, differing []int32
}

// start chooses the coding of a packet with the given model, which may be nil.
func (w *packetWriter) start(model, ackedModel *learn.Model, ackedSlots []int32) {
	w.model = model
	w.ackedSlots = ackedSlots
	switch model {
	case nil:
		w.coding = entries.Ordinary
	case ackedModel:
		w.coding = entries.SameModel
	default:
		w.coding = entries.NamedModel
	}
}

// ordinaryLeads has the bits of each lead in the ordinary coding. The lowest is written first.
var ordinaryLeads = [...]struct {
	code uint64
	size uint
}{learn.Ordinary: {0b0, 1}, learn.Whole: {0b01, 2}, learn.Removal: {0b11, 2}}

// leadBits returns the size of a lead that is not among the bits of its body. The model may be nil.
func leadBits(model *learn.Model, lead learn.Lead) int {
	switch {
	case lead == learn.AnyMask:
		return 0
	case model == nil:
		return int(ordinaryLeads[lead].size)
	}
	_, size := model.Word(lead)
	return int(size)
}

// bitsOf returns the size of an entry, without its slot.
func (w *packetWriter) bitsOf(b *body) int { return leadBits(w.model, b.lead) + b.size() }

// headBits returns the size of what comes before the count of slots.
func (w *packetWriter) headBits() int {
	switch w.coding {
	case entries.NamedModel:
		return idBits
	case entries.SameModel:
		return 1
	}
	return 0
}

// sizeAlone returns the most bytes that the data of a packet takes, if e is its only entry.
func (w *packetWriter) sizeAlone(e entry) int {
	bits := w.headBits() + weave.CountBits(1) + weave.CountBits(int(e.slot)) + leadBits(w.model, e.body.lead) + int(e.body.learnedBits)
	return (bits+7)/8 + len(e.body.bytes())
}

// write makes all the packet's data, and returns its size.
func (w *packetWriter) write(all []entry) (size int) {
	w.out.Reset()
	if w.model == nil {
		w.writeOrdinary(all)
	} else {
		w.writeLearned(all)
	}
	return len(w.out.Data)
}

func (w *packetWriter) writeOrdinary(all []entry) {
	w.out.Count(len(all))
	nextSlot := int32(0)
	for _, e := range all {
		gap, gapSize := weave.CountCode(int(e.slot - nextSlot))
		nextSlot = e.slot + 1
		lead := ordinaryLeads[e.body.lead]
		w.out.Bits(gap|lead.code<<gapSize, gapSize+lead.size)
		w.out.Body(e.body.data, int(e.body.flag), uint(e.body.free))
	}
}

func (w *packetWriter) writeLearned(all []entry) {
	w.writeSlots(all)
	for _, e := range all {
		if e.body.lead == learn.AnyMask {
			w.writeLearnedBits(e.body)
		} else {
			w.out.Bits(w.model.Word(e.body.lead))
		}
		if bytes := e.body.bytes(); len(bytes) > 0 {
			w.out.Body(bytes, int(e.body.flag), uint(e.body.free))
		}
	}
}

// writeSlots writes all that comes before the first lead.
func (w *packetWriter) writeSlots(all []entry) {
	w.list = w.list[:0]
	for _, e := range all {
		w.list = append(w.list, e.slot)
	}
	list := w.list
	if w.coding == entries.NamedModel {
		w.out.Bits(uint64(w.model.ID), idBits)
	} else {
		w.differing = entries.Difference(w.differing[:0], w.ackedSlots, list)
		var isDifference uint64
		if listBits(w.differing) < listBits(list) {
			list = w.differing
			isDifference = 1
		}
		w.out.Bits(isDifference, 1)
	}
	w.out.Count(len(list))
	nextSlot := int32(0)
	for _, slot := range list {
		w.out.Count(int(slot - nextSlot))
		nextSlot = slot + 1
	}
}

// listBits returns the size of a list of rising slots.
func listBits(list []int32) int {
	bits, nextSlot := weave.CountBits(len(list)), int32(0)
	for _, slot := range list {
		bits += weave.CountBits(int(slot - nextSlot))
		nextSlot = slot + 1
	}
	return bits
}

func (w *packetWriter) writeLearnedBits(b *body) {
	for done := uint(0); done < uint(b.learnedBits); done += weave.MaxBits {
		var next [8]byte
		copy(next[:], b.data[done/8:])
		size := min(uint(b.learnedBits)-done, weave.MaxBits)
		w.out.Bits(binary.LittleEndian.Uint64(next[:])&wire.Mask(size), size)
	}
}
