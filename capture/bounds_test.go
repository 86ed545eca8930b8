package capture_test

import (
	"bytes"
	"errors"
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
