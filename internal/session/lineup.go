package session

import (
	"slices"

	"github.com/pkwire/pk/internal/frame"
)

// A Lineup holds what is to go by the stream, in the order in which it was sent:
// unreliable messages, and the reliable frames that came after them.
//
// While the peer is behind, the Window is shut and unreliable messages wait
// here. A newer flush of the same pipe then replaces them. A reliable frame is
// never replaced, and never overtakes a message.
type Lineup struct {
	Window Window

	items []item
	data  []byte // the bytes of the items, one after another
	due   int    // how many of the items have been flushed, and should go

	flushes       uint64  // that have ended
	flushBytes    int     // added since the last flush ended
	reliableBytes int     // among the items
	inFlush       codeSet // the pipes with messages in the current flush
	inEarlier     codeSet // the pipes that may have items from an earlier flush
}

// An item is one unreliable message, or one reliable frame.
type item struct {
	size  int
	flush uint64 // counted from 1; 0 for a reliable frame
	code  byte
}

func (i item) isReliable() bool { return i.flush == 0 }

// A codeSet has a bit for each code of a pipe.
type codeSet [4]uint64

func (s *codeSet) add(code byte)      { s[code/64] |= 1 << (code % 64) }
func (s *codeSet) remove(code byte)   { s[code/64] &^= 1 << (code % 64) }
func (s *codeSet) has(code byte) bool { return s[code/64]&(1<<(code%64)) != 0 }

// A Sink takes what leaves a Lineup. It must not keep the bytes, or use the lineup.
type Sink interface {
	// SendReliable takes a whole frame.
	SendReliable(frame []byte)
	// CountUnreliable is called for each message of the next SendUnreliable.
	CountUnreliable(code byte, size int)
	// SendUnreliable takes the packet of a frame.
	SendUnreliable(packet []byte)
}

const (
	// maxHeldReliable is the reliable bytes that may wait behind a shut window.
	maxHeldReliable = 16 << 10

	// maxKeptItems bounds the memory that an empty lineup keeps.
	maxKeptItems = 1024
)

// IsEmpty reports whether a reliable frame may pass the lineup by.
func (l *Lineup) IsEmpty() bool { return len(l.items) == 0 }

// HoldsReliable reports whether a reliable frame is waiting.
func (l *Lineup) HoldsReliable() bool { return l.reliableBytes > 0 }

// InFlush reports whether the current flush has a message of the pipe.
func (l *Lineup) InFlush(code byte) bool { return l.inFlush.has(code) }

// FlushBytes returns the bytes of unreliable messages in the current flush.
func (l *Lineup) FlushBytes() int { return l.flushBytes }

// AddReliable adds a copy of a reliable frame.
func (l *Lineup) AddReliable(frame []byte) {
	l.items = append(l.items, item{size: len(frame)})
	l.data = append(l.data, frame...)
	l.reliableBytes += len(frame)
}

// AddUnreliable adds a copy of a message, which starts with the code of its pipe.
func (l *Lineup) AddUnreliable(message []byte) {
	l.items = append(l.items, item{size: len(message), flush: l.flushes + 1, code: message[0]})
	l.data = append(l.data, message...)
	l.flushBytes += len(message)
	l.inFlush.add(message[0])
}

// Supersede drops the messages of a pipe that are left from earlier flushes, and
// returns how many there were. Call it before each new message of the pipe.
func (l *Lineup) Supersede(code byte) (dropped int) {
	if !l.inEarlier.has(code) {
		return 0
	}
	l.inEarlier.remove(code)

	rest := l.data
	keptItems := l.items[:0]
	keptData := l.data[:0]
	for _, it := range l.items {
		isStale := !it.isReliable() && it.code == code
		if isStale {
			dropped++
		} else {
			keptItems = append(keptItems, it)
			keptData = append(keptData, rest[:it.size]...)
		}
		rest = rest[it.size:]
	}
	l.items = keptItems
	l.data = keptData
	l.due -= dropped // Every item of an earlier flush was due.
	return dropped
}

// Push sends as much as the window allows, in packets of at most room bytes. The
// current flush goes on.
func (l *Lineup) Push(sink Sink, room int) {
	l.due = len(l.items)
	l.Resume(sink, room)
	if l.reliableBytes > maxHeldReliable {
		l.ForceReliable(sink, room)
	}
}

// Flush is Push, and ends the current flush.
func (l *Lineup) Flush(sink Sink, room int) {
	l.Push(sink, room)
	for i := range l.inFlush {
		l.inEarlier[i] |= l.inFlush[i]
	}
	l.inFlush = codeSet{}
	l.flushBytes = 0
	l.flushes++
}

// Resume sends what the window has held back, as far as the window now allows.
func (l *Lineup) Resume(sink Sink, room int) {
	if l.due == 0 {
		return
	}
	count := l.due
	if !l.Window.IsOpen() {
		// Once a part of a flush has gone, the rest follows, so that it arrives whole.
		mustWait := func(it item) bool { return !it.isReliable() && it.flush != l.Window.lastFlush }
		if first := slices.IndexFunc(l.items[:count], mustWait); first >= 0 {
			count = first
		}
	}
	l.send(count, sink, room)
}

// ForceReliable sends every reliable frame that is due, and the messages ahead
// of it, even if the window is shut.
func (l *Lineup) ForceReliable(sink Sink, room int) {
	count := l.due
	for count > 0 && !l.items[count-1].isReliable() {
		count--
	}
	l.send(count, sink, room)
}

// ForceAll sends everything, even if the window is shut.
func (l *Lineup) ForceAll(sink Sink, room int) {
	l.due = len(l.items)
	l.send(l.due, sink, room)
}

// send gives the first count items to sink.
func (l *Lineup) send(count int, sink Sink, room int) {
	if count == 0 {
		return
	}
	rest := l.data
	for items := l.items[:count]; len(items) > 0; {
		first := items[0]
		if first.isReliable() {
			sink.SendReliable(rest[:first.size])
			l.reliableBytes -= first.size
			rest = rest[first.size:]
			items = items[1:]
			continue
		}
		// A message that is longer than room travels alone.
		size := 0
		for len(items) > 0 && !items[0].isReliable() && (size == 0 || size+items[0].size <= room) {
			sink.CountUnreliable(items[0].code, items[0].size)
			size += items[0].size
			items = items[1:]
		}
		l.Window.spend(first.flush, size)
		sink.SendUnreliable(rest[:size])
		rest = rest[size:]
	}

	l.due -= count
	l.items = slices.Delete(l.items, 0, count)
	l.data = append(frame.Recycle(l.data), rest...)
	if len(l.items) == 0 && cap(l.items) > maxKeptItems {
		l.items = nil
	}
}
