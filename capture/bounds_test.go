package capture_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
)

// captureOf returns a capture of one connection with one more event, and the error of its Close.
func captureOf(t *testing.T, limit int, e pipe.Event) (*bytes.Buffer, error) {
	var file bytes.Buffer
	w := capture.NewWriterAt(&file, int64(limit), time.Time{})
	begin(t, w)(e)
	return &file, w.Close()
}

func TestAPacketMayTakeAllThatIsNotReserved(t *testing.T) {
	const longestLostBlock = 16
	packet := sent(make([]byte, 2000)...)
	whole, err := captureOf(t, 1<<20, packet)
	require.NoError(t, err)

	_, err = captureOf(t, whole.Len()+longestLostBlock, packet)
	require.NoError(t, err)
	_, err = captureOf(t, whole.Len()+longestLostBlock-1, packet)
	require.ErrorIs(t, err, capture.ErrIncomplete)
}

// A packet starts a new part only if it would fit there behind the longest heads.
func TestTheLongestPacketThatStartsANewPart(t *testing.T) {
	// These are sizes from the format. The head of an event with no time takes 11 bytes.
	const (
		part, start, stop, longestLostBlock = 1024, 23, 7, 16
		longestOverhead                     = 4 + 22 + 4 // a block's length, head and checksum
		beganOverhead, packetOverhead       = 1 + 11 + 4, 2 + 11 + 4
	)
	var bare bytes.Buffer
	w := must(capture.NewWriter(&bare, part))
	begin(t, w)
	require.NoError(t, w.Close())
	beginning := bare.Len() - start - beganOverhead - stop
	longest := part - start - beginning - packetOverhead - 2*longestOverhead - longestLostBlock - stop

	roll := func(size int) (path string, err error) {
		path = filepath.Join(t.TempDir(), "game.pkcap")
		w := must(capture.CreateRolling(path, 2*part))
		see := begin(t, w)
		see(sent(make([]byte, part/2)...))
		see(sent(make([]byte, size)...))
		return path, w.Close()
	}
	path, err := roll(longest)
	require.NoError(t, err)
	require.FileExists(t, path+".old")
	require.Len(t, must(readFile(path))[2].Packet, longest)

	path, err = roll(longest + 1)
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.NoFileExists(t, path+".old")
}

func TestAReasonOf1024BytesIsKeptWhole(t *testing.T) {
	reason := strings.Repeat("x", 1024)
	file, err := captureOf(t, 1<<20, pipe.Event{Kind: pipe.EventEnded, Err: errors.New(reason)})
	require.NoError(t, err)
	records, err := readAll(file, minimal)
	require.NoError(t, err)
	require.EqualError(t, records[1].Err, reason)
}

func TestNothingIsYieldedOnceALoopHasStopped(t *testing.T) {
	refuse := func(*pipe.Conn, capture.Record) (int, error) { return 0, errors.New("full") }
	// Each beginning is yielded twice, the second time with its error.
	for stopAt := 1; stopAt <= 5; stopAt++ {
		yielded := 0
		capture.Replay(bytes.NewReader(twoConnections()), minimal, pipe.NewMux[int](minimal), refuse)(func(capture.Record, error) bool {
			yielded++
			return yielded < stopAt
		})
		require.Equal(t, stopAt, yielded)
	}
}

func TestAMuxOfAnotherProtocolFailsEachConnectionAsItBegins(t *testing.T) {
	other := pipe.NewMux[uint64](pipe.MustProtocol(pipe.List(notes)))
	var failed []capture.Record
	for record, err := range capture.Replay(bytes.NewReader(twoConnections()), minimal, other, byID) {
		if err != nil {
			failed = append(failed, record)
		}
	}
	require.Equal(t, []string{"1 began", "2 began"}, lines(failed))
}

func TestWhatComesAfterCloseIsNotLost(t *testing.T) {
	w := must(capture.NewWriter(new(bytes.Buffer), 1024))
	see := begin(t, w)
	require.NoError(t, w.Close())
	see(sent(1, 7))
	require.Zero(t, w.Stats().Lost)
}

func TestAnInputThatFailsOnceAtItsStartIsNotReadFurther(t *testing.T) {
	failsOnSecondRead := iotest.TimeoutReader(iotest.OneByteReader(bytes.NewReader(twoConnections())))
	records, err := readAll(failsOnSecondRead, minimal)
	require.ErrorIs(t, err, iotest.ErrTimeout)
	require.Empty(t, records)
}
