package inspect

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/congestion"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/replica"
)

// A worldFeed reads the packets of a world.
//
// The base of a patch depends on which earlier packets the receiver applied, and a sender's
// capture also has the packets that were lost. So each packet is read twice: at once, to report
// its parts, and again to apply it, if an acknowledgement says that the receiver did. No packet
// builds on a packet that is not acknowledged, so this works at both ends of a connection.
type worldFeed struct {
	decoder entries.Decoder

	view     entries.View[heldEntity] // has the packets that were acknowledged
	firstSeq uint32                   // of the first packet in view
	pending  []worldPacket            // not acknowledged yet, oldest first
	memory   share                    // for view and pending

	// After a gap, the view lacks states of the sender that was under way. The next packet
	// tells which sender that may be. A later sender starts from nothing, and so lacks none.
	isAfterGap    bool
	partialSender uint32

	findModel modelFinder
}

// A modelFinder returns the model that has an ID, compiled for a decoder.
type modelFinder func(id uint32, decoder *entries.Decoder) (*learn.Model, error)

type worldPacket struct {
	entries.Header
	data []byte
}

func (p worldPacket) weight() uint64 { return stateOverhead + uint64(len(p.data)) }

// A heldEntity is what a worldFeed keeps with each slot.
type heldEntity struct {
	key      string
	heaviest uint64 // the weight of its heaviest state so far
	weight   uint64 // at least that of all its states
}

var errLearnedAfterGap = errors.New("a learned packet builds on earlier packets, which the capture lacks")

func newWorldFeed(binding *bind.Binding, findModel modelFinder, of *memory, isAfterGap bool) *worldFeed {
	newEntity := func() any { return reflect.New(binding.Type()).Interface() }
	return &worldFeed{
		decoder:   entries.Decoder{Binding: binding, New: newEntity, PassesUnknownBases: true},
		memory:    share{of: of},
		findModel: findModel, isAfterGap: isAfterGap,
	}
}

func (f *worldFeed) read(m feedMessage) error {
	p := worldPacket{data: m.data, Header: entries.Header{
		Sender: m.number("Sender"), Seq: m.number("Seq"), Tick: m.number("Tick"),
		Back: uint8(m.number("Back")), Coding: uint8(m.number("Coding")),
	}}
	if err := p.Check(); err != nil {
		return err
	}
	if !m.isRefused {
		f.hold(p)
	}

	reporter := entityReporter{binding: f.decoder.Binding, message: m}
	f.decoder.Trace = reporter.take
	view, _ := f.viewFor(p.Header)
	_, err := f.decode(&view, p, reporter.endEntry)
	f.decoder.Trace = nil
	return errors.Join(err, reporter.flush(""))
}

// hold keeps a packet until an acknowledgement settles it.
func (f *worldFeed) hold(p worldPacket) {
	if f.isAfterGap {
		f.partialSender = p.Sender
		f.isAfterGap = false
	}
	// A sender gives up on a packet that is this old, and builds on nothing that it brought.
	if len(f.pending) > congestion.MaxFlights {
		f.release(1)
	}
	if hasRoom := f.memory.take(p.weight()); !hasRoom {
		f.forget()
		return
	}
	f.pending = append(f.pending, p)
}

// release drops the oldest of the pending packets.
func (f *worldFeed) release(count int) {
	for _, p := range f.pending[:count] {
		f.memory.give(p.weight())
	}
	f.pending = slices.Delete(f.pending, 0, count)
}

// viewFor returns the view in which to read a packet. That is an empty view, unless the packet
// goes on from the feed's view.
func (f *worldFeed) viewFor(h entries.Header) (view entries.View[heldEntity], goesOn bool) {
	if h.Sender == f.view.Sender && !f.view.IsLate(h) {
		view = f.view.After(h)
		isBaseApplied := h.Back == 0 || view.Missed>>(h.Back-1)&1 == 0
		isBaseBeforeView := uint32(h.Back) > (h.Seq-f.firstSeq)&seqMask
		if isBaseApplied || isBaseBeforeView {
			return view, true
		}
	}
	return new(entries.View[heldEntity]).After(h), false
}

// decode reads a packet, and gives each of its entries to accept.
func (f *worldFeed) decode(view *entries.View[heldEntity], p worldPacket, accept func(*entries.Entry[heldEntity]) error) (packet entries.Packet[heldEntity], err error) {
	f.decoder.LacksEarlier = f.isAfterGap || p.Sender == f.partialSender
	if p.Coding == entries.NamedModel && len(p.data) >= 4 {
		model, err := f.findModel(binary.LittleEndian.Uint32(p.data), &f.decoder)
		if err != nil {
			return packet, err
		}
		f.decoder.UseCompiled(model)
	}
	decoded := share{of: f.memory.of}
	defer decoded.giveAll()
	packet, err = entries.Read(&f.decoder, view, p.data, func(e *entries.Entry[heldEntity], _ int) error {
		if hasRoom := decoded.take(2 * weightOf(f.decoder.Binding, e.Value)); !hasRoom {
			return errNoMemory
		}
		return accept(e)
	})
	if p.Coding != entries.Ordinary && f.decoder.LacksEarlier && errors.Is(err, pk.ErrInvalid) {
		return packet, errLearnedAfterGap
	}
	return packet, err
}

// acknowledge settles the packet that ack names, and all earlier packets.
func (f *worldFeed) acknowledge(ack replica.Ack) {
	named := slices.IndexFunc(f.pending, func(p worldPacket) bool { return p.Sender == ack.Sender && p.Seq == ack.Seq })
	if named < 0 {
		return
	}
	settled := slices.Clone(f.pending[:named+1])
	f.release(named + 1)
	for _, p := range settled {
		behind := (ack.Seq - p.Seq) & seqMask
		isApplied := behind == 0 || (behind <= entries.Window && ack.Missed>>(behind-1)&1 == 0)
		isRepeat := p.Sender == f.view.Sender && f.view.IsLate(p.Header)
		if p.Sender != ack.Sender || !isApplied || isRepeat {
			continue
		}
		if err := f.apply(p); err != nil {
			// The receiver now has states that the view lacks. The packet's own entry has shown the error.
			f.forgetView()
			f.partialSender = p.Sender
		}
	}
	if f.view.Sender == ack.Sender && f.view.Seq == ack.Seq {
		f.compareWithReceiver(ack)
	}
}

// compareWithReceiver finds out whether the view lacks states, from the acknowledgement of its last packet.
func (f *worldFeed) compareWithReceiver(ack replica.Ack) {
	lacking := f.view.Missed &^ ack.Missed // The receiver has applied these packets, and the view has not.
	lacksAnySince := func(seq uint32) bool { return lacking&(1<<min((ack.Seq-seq)&seqMask, entries.Window)-1) != 0 }
	// The window then reaches far past packet 1, so that a Seq which has wrapped does not pass for a young one.
	isSenderYoung := f.firstSeq <= ack.Seq && ack.Seq <= entries.Window/2
	switch {
	case lacksAnySince(f.firstSeq): // A state in the view may be stale.
		f.forgetView()
		f.partialSender = ack.Sender
	case lacksAnySince(1):
		f.partialSender = ack.Sender
	case lacking == 0 && isSenderYoung && f.partialSender == ack.Sender:
		f.partialSender = 0 // The gap was before the sender's first packet.
	}
}

func (f *worldFeed) apply(p worldPacket) error {
	view, goesOn := f.viewFor(p.Header)
	if !goesOn {
		f.forgetView()
		f.firstSeq = p.Seq
		if p.Back > 0 {
			f.partialSender = p.Sender
		}
	}
	packet, err := f.decode(&view, p, func(*entries.Entry[heldEntity]) error { return nil })
	if err != nil {
		return err
	}
	f.view = view
	f.view.Apply(packet)
	for _, e := range packet.Entries {
		if e.Slot == nil {
			continue
		}
		held := &e.Slot.Held
		f.memory.give(held.weight)
		held.weight = 0
		if e.Value == nil {
			continue
		}
		held.key = keyOf(f.decoder.Binding, e.Value)
		held.heaviest = max(held.heaviest, weightOf(f.decoder.Binding, e.Value))
		weight := held.heaviest * uint64(e.Slot.States())
		if hasRoom := f.memory.take(weight); !hasRoom {
			return errNoMemory
		}
		held.weight = weight
	}
	return nil
}

func (f *worldFeed) forgetView() {
	f.view = entries.View[heldEntity]{}
	var pending uint64
	for _, p := range f.pending {
		pending += p.weight()
	}
	f.memory.give(f.memory.held - pending)
}

func (f *worldFeed) forget() {
	f.pending = nil
	f.forgetView()
	f.isAfterGap = true
}
