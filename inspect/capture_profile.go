package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// A CaptureProfile is where the bytes of a capture go.
type CaptureProfile struct {
	Connections int
	Duration    time.Duration // from the first record to the last
	Bytes       int64         // of all the packets, in both directions

	// Pipes has the largest first, and their bytes add up to Bytes. The name "(refused)"
	// has all that was refused, and "(no pipe)" has any other bytes that no pipe has.
	Pipes []PipeSpending

	// Fields has the largest first, and their bits add up to Bytes. Each path starts with
	// its pipe. A last step in brackets is no field:
	//
	//   - (code) is the pipe's code, and (unused) fills flag bytes;
	//   - (header) is what a snapshot or a world's packet has before its data;
	//   - (slots) says which entities a world's packet has;
	//   - (leads) says what it does with each, and which fields a learned patch changes;
	//   - (not decoded) is what could not be read, and Notes says why.
	Fields []Spending

	// Notes say what the capture lacks, and what could not be read in it.
	Notes []string
}

// PipeSpending is the traffic of one pipe in a capture.
type PipeSpending struct {
	Name string
	pipe.Traffic
}

func (p PipeSpending) bytes() uint64 { return p.Sent.Bytes + p.Received.Bytes }

// ProfileCapture adds up the bytes of a capture by pipe and by field, inside snapshots and
// worlds too. It takes models as [ListCapture] does.
//
// A capture that is only incomplete gives no error, but a note. Any other error of
// [capture.Read] is returned, along with the profile of all that came before it.
func ProfileCapture(r io.Reader, of *pipe.Protocol, models ...replica.Model) (*CaptureProfile, error) {
	p := profiler{pipes: map[string]*pipeTally{}}
	d := newDissector(of, models)
	for record, err := range capture.Read(r, of) {
		if errors.Is(err, capture.ErrIncomplete) {
			p.Notes = append(p.Notes, printable(err.Error()))
			break
		}
		if err != nil {
			return p.finish(), err
		}
		p.add(d, record)
	}
	return p.finish(), nil
}

// A profiler makes a CaptureProfile.
type profiler struct {
	CaptureProfile
	spent spendings
	pipes map[string]*pipeTally

	records     uint64 // so far, with the present record
	first, last time.Time
	gaps        int
	isSent      bool  // the present packet
	tracedBits  int64 // of the present message
}

type pipeTally struct {
	PipeSpending
	lastRecord uint64

	failures     uint64
	firstFailure error
}

// maxShapes bounds the rows of a profile, since a recursive type has paths without end.
const maxShapes = 10_000

func (p *profiler) add(d *dissector, record capture.Record) {
	if p.records == 0 || record.Time.Before(p.first) {
		p.first = record.Time
	}
	if p.records == 0 || record.Time.After(p.last) {
		p.last = record.Time
	}
	p.records++
	p.Bytes += int64(len(record.Packet))
	p.isSent = record.Kind == pipe.EventSent
	if record.Kind == pipe.EventBegan {
		p.Connections++
	}
	if record.AfterGap {
		p.gaps++
	}
	if record.Kind == pipe.EventRefused {
		p.count("(refused)", len(record.Packet))
		p.spent.of("(refused)").Bits += 8 * int64(len(record.Packet))
		record.Packet = nil // The dissector still has to know of a gap.
	}
	for m := range d.dissect(record, p.addPart) {
		p.endMessage(m)
	}
}

func (p *profiler) addPart(of *protocol.Entry, part engine.Part, bits int) {
	if part.Role == engine.Padding {
		part.Shape = of.Name + ".(unused)"
	}
	if _, isKnown := p.spent.places[part.Shape]; !isKnown && len(p.spent.places) >= maxShapes {
		part.Shape = of.Name + ".(other fields)"
	}
	p.spent.add(part, bits)
	p.tracedBits += int64(bits)
}

func (p *profiler) endMessage(m message) {
	name := "(no pipe)"
	if m.pipe != nil {
		name = m.pipe.Name
	}
	tally := p.count(name, m.size)
	if left := 8*int64(m.size) - p.tracedBits; left > 0 {
		p.spent.of(name + ".(not decoded)").Bits += left
	}
	p.tracedBits = 0
	if m.err != nil {
		tally.failures++
		tally.firstFailure = cmp.Or(tally.firstFailure, m.err)
	}
}

func (p *profiler) count(name string, size int) *pipeTally {
	tally := p.pipes[name]
	if tally == nil {
		tally = &pipeTally{PipeSpending: PipeSpending{Name: name}}
		p.pipes[name] = tally
	}
	counts := &tally.Received
	if p.isSent {
		counts = &tally.Sent
	}
	counts.Messages++
	counts.Bytes += uint64(size)
	if tally.lastRecord != p.records {
		counts.Packets++
		tally.lastRecord = p.records
	}
	return tally
}

func (p *profiler) finish() *CaptureProfile {
	profile := p.CaptureProfile
	profile.Duration = p.last.Sub(p.first)
	profile.Fields = slices.DeleteFunc(p.spent.largestFirst(), func(s Spending) bool { return s.Bits == 0 })
	for _, tally := range p.pipes {
		profile.Pipes = append(profile.Pipes, tally.PipeSpending)
	}
	slices.SortFunc(profile.Pipes, func(a, b PipeSpending) int {
		return cmp.Or(cmp.Compare(b.bytes(), a.bytes()), cmp.Compare(a.Name, b.Name))
	})

	if p.gaps > 0 {
		profile.Notes = append(profile.Notes, fmt.Sprintf("in %d place(s), a connection had earlier packets that the capture lacks", p.gaps))
	}
	for _, spending := range profile.Pipes {
		if tally := p.pipes[spending.Name]; tally.failures > 0 {
			note := fmt.Sprintf("%d of %d messages on %q could not be read in full; the first: %v",
				tally.failures, tally.Sent.Messages+tally.Received.Messages, tally.Name, tally.firstFailure)
			profile.Notes = append(profile.Notes, printable(note))
		}
	}
	return &profile
}

// String returns a table of the pipes, a table of the fields, and the notes.
func (p *CaptureProfile) String() string {
	var pipes, fields table
	pipes.add("Pipe\tMessages\tBytes sent\tBytes received\tShare")
	for _, s := range p.Pipes {
		pipes.add("%s\t%d\t%d\t%d\t%s", printable(s.Name), s.Sent.Messages+s.Received.Messages, s.Sent.Bytes, s.Received.Bytes, percent(int64(s.bytes()), p.Bytes))
	}
	fields.add("Field\tBytes\tShare")
	for _, f := range p.Fields {
		fields.add("%s\t%.1f\t%s", f.Path, float64(f.Bits)/8, percent(f.Bits, 8*p.Bytes))
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", &pipes, &fields)
	fmt.Fprintf(&b, "%d bytes on %d connection(s), in %v\n", p.Bytes, p.Connections, p.Duration.Round(time.Millisecond))
	for _, note := range p.Notes {
		b.WriteString("Note: " + note + "\n")
	}
	return b.String()
}
