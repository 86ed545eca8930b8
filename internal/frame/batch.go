package frame

import "sync"

// A Batch is a list of packets in one buffer. A nil *Batch is empty.
//
// Batches come from a pool, so that a connection holds none while it has
// nothing to write.
type Batch struct {
	data    []byte
	ends    []int
	longest int
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// Add appends the packet that is header followed by body. Like append, it
// returns the batch, which is new if b was nil.
func (b *Batch) Add(header, body []byte) *Batch {
	if b == nil {
		b, _ = batches.Get().(*Batch)
	}
	b.data = append(b.data, header...)
	b.data = append(b.data, body...)
	b.ends = append(b.ends, len(b.data))
	b.longest = max(b.longest, len(header)+len(body))
	return b
}

// Len returns the number of packets.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return len(b.ends)
}

// Size returns the bytes of all the packets.
func (b *Batch) Size() int {
	if b == nil {
		return 0
	}
	return len(b.data)
}

// Longest returns the bytes of the longest packet.
func (b *Batch) Longest() int {
	if b == nil {
		return 0
	}
	return b.longest
}

// At returns packet i, which is valid until Release.
func (b *Batch) At(i int) []byte {
	start := 0
	if i > 0 {
		start = b.ends[i-1]
	}
	return b.data[start:b.ends[i]:b.ends[i]]
}

// Release gives b back to the pool. The caller must not use b again.
func (b *Batch) Release() {
	if b == nil {
		return
	}
	// A large buffer stays in the pool only for as long as packets need it.
	isOversized := cap(b.data) > maxKept && len(b.data) < cap(b.data)/8
	if isOversized {
		return
	}
	*b = Batch{data: b.data[:0], ends: b.ends[:0]}
	batches.Put(b)
}
