package capture_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

// These bodies are worked out from docs/formats/captures.md, and add a refusal to its example. The capture starts one second after 1970.
var (
	startBody = "70 6b 63 61 70  01  40 42 0f 00 00 00 00 00  00 00 00 00"
	roster    = fmt.Sprintf("01  01 %x 04 6e 6f 74 65", binary.LittleEndian.AppendUint64(nil, must(pk.Compile[uint8]()).Fingerprint()))
	beganBody = "01 04 01 00  01 00 " + roster
	stopBody  = "07 00"

	worked = []string{
		startBody,
		beganBody,
		"03 00 01 d0 0f  01 07",
		"02 01 01 a0 1f  01 08",
		"04 00 01 01  02 6e 6f  09",
		"05 00 01 f0 2e  00",
		stopBody,
	}
	workedLines = []string{"1 began", "1 received 0107", "1 sent 0108 by datagram", "1 refused 09: no", "1 ended"}
)

func TestTheWorkedCaptureIsWritten(t *testing.T) {
	start := time.Unix(1, 0)
	var file bytes.Buffer
	w := capture.NewWriterAt(&file, 1024, start)
	conn := must(pipe.Open(background, nowhere{}, minimal, pipe.Config{NoCheck: true, AsServer: true}))
	defer conn.Close()
	see := w.Watch(conn)
	see(pipe.Event{Kind: pipe.EventBegan, Time: start})
	see(pipe.Event{Kind: pipe.EventReceived, Time: start.Add(time.Millisecond), Packet: []byte{1, 7}})
	see(pipe.Event{Kind: pipe.EventSent, Time: start.Add(2 * time.Millisecond), Packet: []byte{1, 8}, Datagram: true})
	see(pipe.Event{Kind: pipe.EventRefused, Time: start.Add(-time.Microsecond), Packet: []byte{9}, Err: errors.New("no")})
	see(pipe.Event{Kind: pipe.EventEnded, Time: start.Add(3 * time.Millisecond)})
	require.NoError(t, w.Close())
	require.Equal(t, blocks(worked...), file.Bytes())
	require.Equal(t, capture.Stats{Bytes: uint64(file.Len())}, w.Stats())
}

// nowhere is a transport with no address.
type nowhere struct{}

func (nowhere) ReadPacket(int) ([]byte, error) { return nil, io.EOF }
func (nowhere) WritePacket([]byte) error       { return nil }
func (nowhere) Close() error                   { return nil }
func (nowhere) Mode() pipe.Mode                { return pipe.Frames }

func TestTheWorkedCaptureIsRead(t *testing.T) {
	records, err := readAll(iotest.OneByteReader(bytes.NewReader(blocks(worked...))), minimal)
	require.NoError(t, err)
	require.Equal(t, workedLines, lines(records))
	for i, micros := range []int64{0, 1000, 2000, -1, 3000} {
		require.Equal(t, 1_000_000+micros, records[i].Time.UnixMicro())
		require.Same(t, records[0].Conn, records[i].Conn)
	}
	require.Equal(t, 1, records[0].Conn.Version)
	require.True(t, records[0].Conn.IsServer)
}

// wholeIn returns the lines of the worked capture's records that end within size bytes.
func wholeIn(size int) (lines []string) {
	for i, line := range workedLines {
		if len(blocks(worked[:i+2]...)) <= size {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestATornCaptureGivesAllThatIsWhole(t *testing.T) {
	file := blocks(worked...)
	for size := range file {
		records, err := readAll(bytes.NewReader(file[:size]), minimal)
		require.ErrorIs(t, err, capture.ErrIncomplete, size)
		require.NotErrorIs(t, err, pk.ErrInvalid, size)
		require.Equal(t, wholeIn(size), lines(records), size)
	}
}

func TestNoFlippedBitIsMisread(t *testing.T) {
	for bit := range 8 * len(blocks(worked...)) {
		file := blocks(worked...)
		file[bit/8] ^= 1 << (bit % 8)
		records, err := readAll(bytes.NewReader(file), minimal)
		require.Error(t, err, bit)
		require.Equal(t, wholeIn(bit/8), lines(records), bit)
	}
}

func TestForgeries(t *testing.T) {
	for text, file := range map[string][]byte{
		"does not start as a capture": []byte("GIF89a"),
		"it has format 2":             []byte("\x12pkcap\x02 and anything"),
		"claims 0 bytes":              append(blocks(startBody), 0, 0, 0, 0, 0),
		"claims more than":            append(blocks(startBody), 0xff, 0xff, 0xff, 0xff, 0xff),
		"connection 2 is not open":    blocks(startBody, beganBody, "02 00 02 00 01 07"),
		"connection 1 is not open":    blocks(startBody, beganBody, "05 00 01 00 00", "02 00 01 00 01 07"),
		"a block follows the last":    blocks(startBody, stopBody, beganBody),
		"another capture starts":      blocks(startBody, stopBody, startBody),
		"stop block has no known":     blocks(startBody, "07 03"),
		"has no known reason":         blocks(startBody, "07"),
		"eventHead.Conn":              blocks(startBody, "02 00"),
		"beginning.Pipes":             blocks(startBody, "01 00 01 00  01 00 ff ff ff 7f"),
		"reason.Text":                 blocks(startBody, beganBody, "05 00 01 00 ff ff 03"),
		"damaged from byte 23 on":     blocks(startBody, "06"),
	} {
		_, err := readAll(bytes.NewReader(file), minimal)
		require.ErrorIs(t, err, pk.ErrInvalid, text)
		require.NotErrorIs(t, err, capture.ErrIncomplete, text)
		require.ErrorContains(t, err, text)
	}
}

func TestWhatALaterReleaseMayAddIsPassedOver(t *testing.T) {
	file := blocks(startBody, "40 01 02", beganBody+"aa", "02 80 01 00 01 07", "05 00 01 00 00 bb", stopBody+"cc")
	records, err := readAll(bytes.NewReader(file), minimal)
	require.NoError(t, err)
	require.Equal(t, []string{"1 began", "1 sent 0107", "1 ended"}, lines(records))
}

func TestTheErrorOfTheInputIsPassedOn(t *testing.T) {
	failure := errors.New("the disk is on fire")
	for _, size := range []int{0, 30} {
		_, err := readAll(io.MultiReader(bytes.NewReader(blocks(worked...)[:size]), iotest.ErrReader(failure)), minimal)
		require.ErrorIs(t, err, failure)
		require.NotErrorIs(t, err, capture.ErrIncomplete)
	}
}

func TestTheLongestBlock(t *testing.T) {
	withBody := func(size int) io.Reader {
		body := append(testutil.Hex("02 00 01 00"), make([]byte, size-4)...)
		return bytes.NewReader(append(appendBlock(blocks(startBody, beganBody), body), blocks(stopBody)...))
	}
	_, err := readAll(withBody(capture.MaxBody), minimal)
	require.NoError(t, err)
	_, err = readAll(withBody(capture.MaxBody+1), minimal)
	require.ErrorIs(t, err, pk.ErrInvalid)

	claim := binary.AppendUvarint(blocks(startBody), capture.MaxBody)
	allocated := testutil.Allocated(func() { _, err = readAll(bytes.NewReader(claim), minimal) })
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.Less(t, allocated, uint64(capture.MaxBody/8), "a claim alone takes no memory")
}

func TestAReaderHoldsOnlySoManyConnections(t *testing.T) {
	file := blocks(startBody)
	for id := range uint64(capture.MaxOpen + 1) {
		file = append(file, blocks(fmt.Sprintf("01 00 %x 00 01 00 %s", binary.AppendUvarint(nil, id), roster))...)
	}
	records, err := readAll(bytes.NewReader(file), minimal)
	require.ErrorIs(t, err, pk.ErrInvalid)
	require.Len(t, records, capture.MaxOpen)
}

func TestTheProtocolMustBeThatOfTheCapture(t *testing.T) {
	read := func(file []byte, pipes ...pipe.Declarer) error {
		_, err := readAll(bytes.NewReader(file), pipe.MustProtocol(pipe.List(pipes...)))
		return err
	}
	file, other := blocks(worked...), pipe.Define[uint8]("other", 2)
	require.NoError(t, read(file, pipe.Define[uint8]("renamed", 1)))
	require.NoError(t, read(file, notes, other.Since(2)))
	for text, err := range map[string]error{
		`"note" (code 1) carries another type`: read(file, pipe.Define[uint16]("note", 1)),
		`"note" has code 1 in the capture`:     read(file, pipe.Define[uint8]("note", 2)),
		`the protocol lacks "note"`:            read(file, other),
		`the capture lacks "other"`:            read(file, notes, other),
		"speaks version 2":                     read(blocks(startBody, "01 04 01 00 02 00"+roster), notes),
	} {
		require.ErrorIs(t, err, pipe.ErrMismatch)
		require.ErrorContains(t, err, text)
	}
}

// FuzzRead tries its input as a file, and also as bodies that are given right checksums.
func FuzzRead(f *testing.F) {
	var bodies []byte
	for _, body := range worked[1:] {
		bodies = append(bodies, byte(len(testutil.Hex(body))))
		bodies = append(bodies, testutil.Hex(body)...)
	}
	f.Add(bodies)
	f.Add(blocks(worked...))
	mux := pipe.NewMux[int](minimal)
	f.Fuzz(func(t *testing.T, data []byte) {
		forged := blocks(startBody)
		for rest := data; len(rest) > 0; {
			size := min(int(rest[0]), len(rest)-1)
			forged = appendBlock(forged, rest[1:1+size])
			rest = rest[1+size:]
		}
		for _, file := range [][]byte{data, forged} {
			var records []capture.Record
			var err error
			allocated := testutil.Allocated(func() { records, err = readAll(bytes.NewReader(file), minimal) })
			require.Less(t, allocated, uint64(1<<20+1000*len(file)))
			isKnown := func(kind error) bool { return errors.Is(err, kind) }
			require.True(t, slices.ContainsFunc([]error{nil, capture.ErrIncomplete, pk.ErrInvalid, pipe.ErrMismatch}, isKnown), err)

			replayed := 0
			for _, err := range capture.Replay(bytes.NewReader(file), minimal, mux, func(*pipe.Conn, capture.Record) (int, error) { return 0, nil }) {
				if err == nil {
					replayed++
				}
			}
			require.Len(t, records, replayed)
		}
	})
}
