package main

import (
	"math/rand/v2"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/snapshot"
)

func (b *bench) deltas() {
	t := table{{"Stream", "Whole bytes", "Delta bytes", "Encode whole ns", "Encode delta ns", "Ratio", "Allocations", "Decode delta ns", "Decode ÷ encode", "Receiver ns"}}
	name := "Real match"
	if b.data == "" {
		name = "Generated match"
	}
	frames := b.match()
	deltaRow(b, &t, name+", 1 frame back", frames, 1)
	deltaRow(b, &t, name+", 6 frames back", frames, 6)
	deltaRow(b, &t, "Quantised Snapshot, a quarter moving", evolve(newQuantisedSnapshot, func(s quantisedSnapshot, r *rand.Rand) quantisedSnapshot {
		s.Entities = slices.Clone(s.Entities)
		for i := range s.Entities {
			if e := &s.Entities[i]; percent(r, 25) {
				e.Position.X, e.Position.Y, e.Rotation.X = e.Position.X*0.999, e.Position.Y*0.999, e.Rotation.X+0.01
			}
		}
		return s
	}), 1)
	deltaRow(b, &t, "Snapshot, a quarter moving", evolve(newSnapshot, func(s Snapshot, r *rand.Rand) Snapshot {
		s.Entities = slices.Clone(s.Entities)
		for i := range s.Entities {
			if e := &s.Entities[i]; percent(r, 25) {
				e.Position.X, e.Position.Y, e.Yaw = e.Position.X*0.999, e.Position.Y*0.999, e.Yaw+1
			}
		}
		return s
	}), 1)
	t.print(b.out, "Deltas")
}

func evolve[T any](first func(*rand.Rand) T, next func(T, *rand.Rand) T) []T {
	state := pool(1, first)[0]
	return pool(largePool, func(r *rand.Rand) T {
		state = next(state, r)
		return state
	})
}

func deltaRow[T any](b *bench, t *table, name string, frames []T, back int) {
	codec, count := pk.MustCompile[T](), len(frames)-back
	received, deltas := make([]T, len(frames)), make([][]byte, count)
	var wholeBytes, deltaBytes int
	var got T
	for i := range frames {
		whole := must(codec.Append(nil, &frames[i]))
		check(codec.Unmarshal(whole, &received[i]))
		if j := i - back; j >= 0 {
			deltas[j] = must(codec.AppendDelta(nil, &frames[j], &frames[i]))
			if check(codec.UnmarshalDelta(deltas[j], &received[j], &got)); !equalValues(&received[i], &got) {
				check(errBad)
			}
			wholeBytes, deltaBytes = wholeBytes+len(whole), deltaBytes+len(deltas[j])
		}
	}
	buffer := make([]byte, 0, 1<<16)
	c := race(b.rounds,
		each(count, func(i int) { must(codec.Append(buffer, &frames[i+back])) }),
		each(count, func(i int) { must(codec.AppendDelta(buffer, &frames[i], &frames[i+back])) }),
		each(count, func(i int) { check(codec.UnmarshalDelta(deltas[i], &received[i], &got)) }),
		receiving(frames, back))
	t.add("%s|%.1f|%.1f|%.0f|%.0f|%.2f|%.1f|%.0f|%.2f|%.0f", name, float64(wholeBytes)/float64(count), float64(deltaBytes)/float64(count),
		c[0].ns, c[1].ns, c[1].ns/c[0].ns, c[1].allocs, c[2].ns, c[2].ns/c[1].ns, c[3].ns)
}

// receiving returns the work of a snapshot.Receiver whose acknowledgements are back frames late.
func receiving[T any](frames []T, back int) work {
	sender, updates := must(snapshot.NewSender[T]()), make([]snapshot.Update[T], len(frames))
	for i := range frames {
		updates[i] = must(sender.Next(&frames[i]))
		sender.Ack(snapshot.Ack{Seq: uint32(max(i+2-back, 0))})
	}
	var receiver *snapshot.Receiver[T]
	return each(len(updates), func(i int) {
		if i == 0 {
			receiver = must(snapshot.NewReceiver[T]())
		}
		must(receiver.Receive(updates[i]))
	})
}
