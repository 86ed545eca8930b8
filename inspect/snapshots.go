package inspect

import (
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/snapshot"
)

// seqMask is the greatest number of an update, or of a world's packet.
const seqMask = 1<<24 - 1

// A snapshotFeed reads updates. Each names its base, so both ends of a connection read them alike.
type snapshotFeed struct {
	binding *bind.Binding
	memory  share
	states  []snapshotState // in the order of their updates
}

type snapshotState struct {
	seq    uint32
	value  any
	weight uint64
}

func (f *snapshotFeed) read(m feedMessage) error {
	seq, back := m.number("Seq"), m.number("Back")
	baseSeq := (seq - back) & seqMask
	var state any
	var err error
	if back == 0 {
		state, err = f.readWhole(m)
	} else {
		watcher := delta.Watcher{Root: engine.Place{Path: m.pipe, Shape: m.pipe}, Emit: m.emitTraced}
		state, err = f.binding.TraceDelta(m.data, f.find(baseSeq), watcher)
	}
	if m.isRefused {
		return err
	}

	// A state with this update's number is from an earlier sender, or is this update again.
	// A sender never goes back to an earlier base, so the states before the base go too.
	f.drop(func(s snapshotState) bool { return s.seq == seq || (back > 0 && isEarlier(s.seq, baseSeq)) })
	if err == nil && state != nil {
		f.keep(seq, state)
	}
	return err
}

func (f *snapshotFeed) readWhole(m feedMessage) (state any, err error) {
	if _, err := f.binding.Trace(m.data, m.pipe, m.emitTraced); err != nil {
		return nil, err
	}
	state = reflect.New(f.binding.Type()).Interface()
	return state, f.binding.Unmarshal(m.data, state)
}

func isEarlier(seq, other uint32) bool { return seq != other && (other-seq)&seqMask <= seqMask/2 }

// find returns the state that has a number, or nil.
func (f *snapshotFeed) find(seq uint32) any {
	for _, s := range f.states {
		if s.seq == seq {
			return s.value
		}
	}
	return nil
}

func (f *snapshotFeed) keep(seq uint32, state any) {
	if len(f.states) > snapshot.History {
		oldest := f.states[0].seq
		f.drop(func(s snapshotState) bool { return s.seq == oldest })
	}
	weight := weightOf(f.binding, state)
	if hasRoom := f.memory.take(weight); hasRoom {
		f.states = append(f.states, snapshotState{seq, state, weight})
	}
}

func (f *snapshotFeed) drop(isObsolete func(snapshotState) bool) {
	for _, s := range f.states {
		if isObsolete(s) {
			f.memory.give(s.weight)
		}
	}
	f.states = slices.DeleteFunc(f.states, isObsolete)
}

func (f *snapshotFeed) forget() {
	f.states = nil
	f.memory.giveAll()
}
