package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/snapshot"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// A recording is a capture of one connection, whose events a test makes up.
type recording struct {
	conn   *pipe.Conn
	file   *bytes.Buffer
	writer *capture.Writer
	see    func(pipe.Event)
}

func newRecording(t testing.TB, of *pipe.Protocol, version int) *recording {
	link := pipetest.NewLink(1, pipetest.Conditions{})
	t.Cleanup(link.Close)
	_, server, err := link.Connect(context.Background(), of, pipe.Config{MaxVersion: version, Timeout: time.Minute})
	check(err)
	file := new(bytes.Buffer)
	empty := recording{conn: server, file: file, writer: must(capture.NewWriter(file, 1<<30))}
	return empty.another()
}

// another begins a further connection in the same capture.
func (r *recording) another() *recording {
	next := *r
	next.see = r.writer.Watch(r.conn)
	next.add(pipe.EventBegan, nil)
	return &next
}

func (r *recording) add(kind pipe.EventKind, packet []byte) {
	r.see(pipe.Event{Kind: kind, Packet: packet, Time: time.Now()})
}

func (r *recording) gap() {
	r.see(pipe.Event{Kind: pipe.EventReceived, AfterGap: true, Time: time.Now()})
}

func (r *recording) end() []byte {
	r.add(pipe.EventEnded, nil)
	check(r.writer.Close())
	return r.file.Bytes()
}

// packetOf returns a packet with one message.
func packetOf[T any](code byte, v T) []byte {
	return append([]byte{code}, must(pk.Marshal(&v))...)
}

// messagesIn lists the messages of a capture, and checks that their parts, and the profile, account for every bit.
func messagesIn(t testing.TB, file []byte, of *pipe.Protocol) (entries []*inspect.Entry, profile *inspect.CaptureProfile) {
	t.Helper()
	var listed int64
	for e, err := range inspect.ListCapture(bytes.NewReader(file), of) {
		require.NoError(t, err)
		bits := 0
		for _, part := range e.Parts {
			bits += part.Bits
		}
		require.Equal(t, 8*e.Bytes, bits)
		listed += int64(e.Bytes)
		if e.Bytes > 0 {
			entries = append(entries, e)
		}
	}
	profile = must(inspect.ProfileCapture(bytes.NewReader(file), of))
	var bits, pipeBytes int64
	for _, f := range profile.Fields {
		bits += f.Bits
	}
	for _, p := range profile.Pipes {
		pipeBytes += int64(p.Sent.Bytes + p.Received.Bytes)
	}
	require.Equal(t, []int64{listed, listed, 8 * listed}, []int64{profile.Bytes, pipeBytes, bits})
	return entries, profile
}

// linesOf returns the lines of entries, from their kinds on.
func linesOf(entries []*inspect.Entry) (lines []string) {
	for _, e := range entries {
		_, line, _ := strings.Cut(e.String(), " #1 ")
		lines = append(lines, line)
	}
	return lines
}

func bitsByField(p *inspect.CaptureProfile) map[string]int64 {
	bits := map[string]int64{}
	for _, f := range p.Fields {
		bits[f.Path] = f.Bits
	}
	return bits
}

type (
	step struct {
		X    uint8 `pk:"bits=5"`
		Runs bool  `pk:"since=2"`
	}
	kit struct {
		Serial     uint64
		Ammunition uint8
		Items      []uint16
	}
	tree struct{ Left, Right *tree }
)

var small = pipe.MustProtocol(pipe.List(
	pipe.Define[string]("chat", 1),
	pipe.Define[step]("step", 2),
	pipe.DefineCall[step, uint8]("jump", 3, 4),
	snapshot.Define[kit]("kit", 5, 6),
	pipe.Define[map[string]uint8]("scores", 7),
	pipe.Define[[]bool]("flags", 8),
	pipe.Define[tree]("tree", 9),
))

func TestACaptureIsListedAndProfiled(t *testing.T) {
	r := newRecording(t, small, 0)
	r.add(pipe.EventReceived, unhex("01 02 68 69  02 0f  02 10"))
	r.add(pipe.EventReceived, unhex("03 02 01 12  03 03 02 12 ff  02 02")) // The second request has a byte too many.
	r.add(pipe.EventSent, unhex("04 03 01 00 2a  04 05 02 01 02 6e 6f"))
	r.see(pipe.Event{Kind: pipe.EventRefused, Packet: unhex("02 02 63 00"), Err: errors.New("malformed")})
	entries, profile := messagesIn(t, r.end(), small)

	require.Equal(t, []string{
		`received chat 4B "hi"`, "received step 2B Runs=true X=7", "received step 2B Runs=false X=8",
		"received jump 4B Size=2 ID=1 Value.Runs=false Value.X=9",
	}, linesOf(entries[:4]))
	require.ErrorContains(t, entries[4].Stopped, "left over")
	require.Equal(t, []string{
		"received step 2B Runs=false X=1",
		"sent jump.reply 5B Size=3 ID=1 Code=0 Value=42", `sent jump.reply 7B Size=5 ID=2 Code=1 Text="no"`,
		"refused step 2B Runs=false X=1 (reason: malformed)",
	}, linesOf(entries[5:9]))
	require.ErrorContains(t, entries[9].Stopped, "no pipe has code 99")
	require.Equal(t, unhex("01 02 68 69  02 0f  02 10"), entries[2].Packet)

	require.Contains(t, profile.Pipes, inspect.PipeSpending{Name: "step", Traffic: pipe.Traffic{Received: pipe.Counts{Messages: 3, Packets: 2, Bytes: 6}}})
	require.Equal(t, inspect.PipeSpending{Name: "jump.reply", Traffic: pipe.Traffic{Sent: pipe.Counts{Messages: 2, Packets: 1, Bytes: 12}}}, profile.Pipes[0])
	require.Subset(t, bitsByField(profile), map[string]int64{
		"chat": 24, "step.(code)": 24, "step.X": 15, "step.Runs": 3, "step.(unused)": 6, "jump.Value.X": 10, "jump.(not decoded)": 8, "(refused)": 32,
	})
	require.Len(t, profile.Notes, 1)
	require.Contains(t, profile.String(), `Note: 1 of 2 messages on "jump" could not be read in full`)
}

func TestAConnectionIsReadInItsOwnVersion(t *testing.T) {
	r := newRecording(t, small, 1)
	r.add(pipe.EventReceived, unhex("02 07"))
	file := r.end()
	entries, profile := messagesIn(t, file, small)
	require.Equal(t, []string{"received step 2B X=7"}, linesOf(entries))
	require.Equal(t, map[string]int64{"step.(code)": 8, "step.X": 5, "step.(unused)": 3}, bitsByField(profile))
	for e, err := range inspect.ListCapture(bytes.NewReader(file), small) {
		require.NoError(t, err)
		require.Contains(t, e.String(), "#1 began as server in version 1")
		break
	}
}

func TestStrangersTextStaysTextInACapture(t *testing.T) {
	const hostile = "\x1b[2J\n\r\t\u202e\u009b"
	r := newRecording(t, small, 0)
	r.add(pipe.EventReceived, slices.Concat(packetOf(1, hostile), packetOf(7, map[string]uint8{hostile: 1})))
	r.add(pipe.EventReceived, packetOf(7, map[string]uint8{hostile: 1})[:3+len(hostile)]) // Its error names the key.
	r.see(pipe.Event{Kind: pipe.EventRefused, Packet: []byte{0}, Err: errors.New(hostile + "\xff")})
	entries, profile := messagesIn(t, r.end(), small)

	require.Len(t, entries, 4)
	texts := slices.Concat(profile.Notes, strings.Split(profile.String(), "\n"))
	for _, e := range entries {
		require.Contains(t, e.String(), `\x1b[2J\n`)
		texts = append(texts, e.String())
		for _, part := range e.Parts {
			texts = append(texts, part.Path, part.Value)
		}
	}
	for _, text := range texts {
		require.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }), "%q", text)
	}
}

func TestATornCaptureHasANoteAndADamagedOneAnError(t *testing.T) {
	r := newRecording(t, small, 0)
	r.add(pipe.EventReceived, unhex("02 07"))
	r.add(pipe.EventReceived, packetOf(1, "a line that is cut"))
	file := r.end()
	cut := bytes.Index(file, []byte("is cut"))

	profile, err := inspect.ProfileCapture(bytes.NewReader(file[:cut]), small)
	require.NoError(t, err)
	require.EqualValues(t, 2, profile.Bytes)
	require.Contains(t, profile.String(), "it is torn")

	file[cut]++
	profile, err = inspect.ProfileCapture(bytes.NewReader(file), small)
	require.ErrorIs(t, err, pk.ErrInvalid)
	require.EqualValues(t, 2, profile.Bytes)
	var errs []error
	for _, err := range inspect.ListCapture(bytes.NewReader(file), small) {
		errs = append(errs, err)
	}
	require.Equal(t, []error{nil, nil, err}, errs)
}

// sendKits records the updates of some kits. The third update is lost, and the capture lacks those before from.
func sendKits(t testing.TB, from int, kits ...kit) []byte {
	r := newRecording(t, small, 0)
	sender, receiver := must(snapshot.NewSender[kit]()), must(snapshot.NewReceiver[kit]())
	for i := range kits {
		update := must(sender.Next(&kits[i]))
		if i >= from {
			r.add(pipe.EventSent, packetOf(5, update))
		}
		if i != 2 {
			must(receiver.Receive(update))
			sender.Ack(receiver.Ack())
		}
	}
	return r.end()
}

var kits = []kit{{1, 30, []uint16{4, 5}}, {1, 29, []uint16{4, 5}}, {1, 28, []uint16{4, 5}}, {1, 29, []uint16{4, 6}}}

func TestInsideSnapshots(t *testing.T) {
	entries, profile := messagesIn(t, sendKits(t, 0, kits...), small)
	require.Equal(t, []string{
		"sent kit 20B (Seq)=1 (Back)=0 Serial=1 Ammunition=30 Items[0]=4 Items[1]=5",
		"sent kit 7B (Seq)=2 (Back)=1 Ammunition=29",
		"sent kit 7B (Seq)=3 (Back)=1 Ammunition=28",
		"sent kit 8B (Seq)=4 (Back)=2 Items[1]=6",
	}, linesOf(entries))
	// Each delta has a bit for each field. A difference of −1 takes 3 bits.
	require.Subset(t, bitsByField(profile), map[string]int64{"kit.(header)": 4 * 40, "kit.Serial": 64 + 3, "kit.Ammunition": 8 + 3 + 2*3})
	require.Empty(t, profile.Notes)
}

func TestSnapshotsWithNoBase(t *testing.T) {
	entries, profile := messagesIn(t, sendKits(t, 2, kits...), small)
	require.Equal(t, "sent kit 7B (Seq)=3 (Back)=1 Ammunition=(code -1)", linesOf(entries)[0])
	require.ErrorContains(t, entries[1].Stopped, "kit.Items")
	require.Contains(t, profile.String(), "cannot be read without its base")

	inspect.LimitMemory(t, 1100) // This is room for the feed, and for no state.
	entries, _ = messagesIn(t, sendKits(t, 0, kits...), small)
	require.Equal(t, "sent kit 7B (Seq)=2 (Back)=1 Ammunition=(code -1)", linesOf(entries)[1])
	require.ErrorContains(t, entries[3].Stopped, "more states than fit in memory")
}

func TestAnEntryListsOnlySoManyParts(t *testing.T) {
	partsOf := func(flags int) []inspect.Part {
		r := newRecording(t, small, 0)
		r.add(pipe.EventReceived, packetOf(8, make([]bool, flags)))
		entries, _ := messagesIn(t, r.end(), small)
		return entries[0].Parts
	}
	// Beside the flags there are the code, the length and the unused bits.
	require.Equal(t, inspect.Part{Value: "unused", Bits: 3}, partsOf(inspect.MaxParts - 3)[inspect.MaxParts-1])
	require.Equal(t, []inspect.Part{{Value: "further parts", Bits: 10}}, partsOf(inspect.MaxParts + 8)[inspect.MaxParts:])
}

func TestAProfileHasOnlySoManyRows(t *testing.T) {
	var grow func(depth int) *tree
	grow = func(depth int) *tree {
		if depth == 0 {
			return nil
		}
		return &tree{grow(depth - 1), grow(depth - 1)}
	}
	r := newRecording(t, small, 0)
	r.add(pipe.EventReceived, packetOf(9, *grow(13)))
	_, profile := messagesIn(t, r.end(), small)
	require.Len(t, profile.Fields, inspect.MaxShapes+1)
	require.Equal(t, "tree.(other fields)", profile.Fields[0].Path)
}
