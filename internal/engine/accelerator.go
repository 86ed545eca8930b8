package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// An Accelerator is a quicker way to write and read some parts of one plan. The
// zero Accelerator takes no part.
//
// This is the whole contract, and package conformance tests it:
//
//   - Each call does all of its work, or declines. The work gives exactly the bytes,
//     the value and the use of memory and depth that the general path would give.
//   - A call declines whatever the general path would refuse. It builds no error:
//     the general path does the work again, and says what is wrong.
//   - After a decline, the writer or reader is as it was. The value that was being
//     decoded may have been changed, but is safe to decode into again. It has lost no element
//     or target that the whole message would reuse, since their skipped fields must stay.
//   - It calls no translator and no marshal method. After a decline that code would
//     be called twice, and if it called pk in turn, the cost of a forged message
//     would double at each level. Only a CallingCoder is exempt.
//   - It never waits for input. It declines a part of a stream that has not all arrived.
//   - It neither loads from nor stores to a skipped field.
type Accelerator struct {
	// Message does a whole message with no Encoder or Decoder. It may be nil.
	Message MessageCoder

	// Calling stands in for Message where the message has marshaled values. It may be nil.
	Calling CallingCoder

	// Records has a coder for each record that the accelerator takes whole, by the
	// record's ID. It is nil for the others.
	Records []RecordCoder

	// Runs has the runs of fields that it takes from other records, by the ID of
	// each run's first field.
	Runs []*Run

	// CopySize is not zero if a message is just the first so many bytes of its value's memory.
	CopySize int
}

// A MessageCoder writes and reads whole messages.
type MessageCoder interface {
	// Append appends the message of the value at p, which may nest depth levels deep.
	Append(dst []byte, p unsafe.Pointer, depth int) (out []byte, ok bool)

	// Consume decodes the message at the start of data into the value at p. It returns
	// the message's length, or Declined, and how much of memory is left.
	Consume(data []byte, p unsafe.Pointer, depth int, memory uint64) (length int, memoryLeft uint64)
}

// Declined is the length that stands for a decline.
const Declined = -1

// A RecordCoder writes and reads records within a message. The count is 1 or more,
// and the records lie one after another from p on.
type RecordCoder interface {
	Put(w *wire.Writer, p unsafe.Pointer, count int, a Allowance) (ok bool)
	Get(r *wire.Reader, p unsafe.Pointer, count int, a Allowance) (memoryLeft uint64, ok bool)
}

// A Run is some neighbouring fields of a record. The engine writes and reads the
// record's header, and the run's coder does the bodies of these fields.
type Run struct {
	Coder      RunCoder
	Fields     int  // how many fields the run has
	HeaderBits uint // how many of them have a header bit; at most 64
}

// A RunCoder does the fields of a Run. Its count is 1, and p is the whole record.
type RunCoder interface {
	RecordCoder

	// HeaderBits returns the header bits of the run's fields, lowest first, for
	// a record that Put has accepted.
	HeaderBits(p unsafe.Pointer) uint64
}

// An Allowance is what a RecordCoder may use, and what it must know of the message around it.
type Allowance struct {
	Depth int    // levels of nesting that are left
	Count uint64 // the length of a counted string or slice that comes first

	// These are only for reading.
	Memory uint64 // bytes that may be allocated
	Owed   uint64 // bits of the input that the unread elements of enclosing counts need
	Header uint64 // the header bits of a run's fields
}

// mayAccelerate reports whether the accelerator may be offered some fields.
func (w *walk) mayAccelerate(fields []*plan.Field) bool {
	// A delta refuses a repeated key, and only the general path looks for one.
	mustCheckKeys := w.keys != nil && w.running.keyed.HasAny(fields)
	return !w.declined && !mustCheckKeys
}

// coderOf returns the accelerator's coder for r, or nil.
func (w *walk) coderOf(r *plan.Record) RecordCoder {
	records := w.running.Accelerator.Records
	if r.ID >= len(records) || records[r.ID] == nil || !w.mayAccelerate(r.Fields) {
		return nil
	}
	return records[r.ID]
}

// runAt returns the accelerator's run that starts with the first of fields, or nil.
func (w *walk) runAt(fields []*plan.Field) *Run {
	runs, id := w.running.Accelerator.Runs, fields[0].ID
	if id >= len(runs) || runs[id] == nil || !w.mayAccelerate(fields[:runs[id].Fields]) {
		return nil
	}
	return runs[id]
}

func (w *walk) allowance() Allowance {
	return Allowance{Depth: w.env.Limits.Depth - int(w.depth), Count: w.count}
}

// get offers count records to coder, and reports whether it has read them.
func (d *Decoder) get(coder RecordCoder, p unsafe.Pointer, count int, header uint64) bool {
	a := d.allowanceToRead()
	a.Header = header
	awaited := d.r.ShowArrived()
	memoryLeft, ok := coder.Get(&d.r, p, count, a)
	d.r.HideUnread(awaited)
	if ok {
		d.budget = memoryLeft
	}
	return ok
}

func (d *Decoder) allowanceToRead() Allowance {
	a := d.allowance()
	a.Memory = d.budget
	a.Owed = d.owed
	return a
}

// afterDecline runs general, which is the work that the accelerator has just declined.
// No part of it is offered again: a decline at each level would take quadratic time.
func (w *walk) afterDecline(general func() bool) bool {
	w.declined = true
	ok := general()
	w.declined = false
	return ok
}
