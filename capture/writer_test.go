package capture_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

func TestAServerIsCapturedToAFile(t *testing.T) {
	const clients, each = 4, 50
	path := filepath.Join(t.TempDir(), "game.pkcap")
	w := must(capture.Create(path, 1<<20))
	server := must(pipe.NewServer(minimal, pipe.Config{Tap: w}))
	defer server.Close()
	address := must(server.ListenTCP("127.0.0.1:0", nil)).String()
	mux := pipe.NewMux[int](minimal)

	before := time.Now().Add(-time.Minute)
	var served sync.WaitGroup
	for range clients {
		client := must(pipe.DialTCP(background, address, nil, minimal, pipe.Config{Timeout: time.Minute}))
		conn := must(server.Accept(background))
		served.Add(2)
		go func() {
			defer served.Done()
			check(mux.Serve(background, conn, 0))
		}()
		go func() {
			defer served.Done()
			for i := range uint8(each) {
				check(notes.SendNow(client, i))
			}
			check(client.Close())
		}()
	}
	served.Wait()
	require.NoError(t, w.Close())
	require.NoError(t, w.Close())

	records, err := readFile(path)
	require.NoError(t, err)
	got := map[uint64][]byte{}
	for _, r := range records {
		require.WithinRange(t, r.Time, before, time.Now().Add(time.Minute))
		require.True(t, r.Conn.IsServer)
		require.Contains(t, r.Conn.Address, "127.0.0.1:")
		got[r.Conn.ID] = append(got[r.Conn.ID], r.Packet...)
	}
	var want []byte
	for i := range uint8(each) {
		want = append(want, 1, i)
	}
	require.Equal(t, map[uint64][]byte{1: want, 2: want, 3: want, 4: want}, got)
	require.Equal(t, pipe.EventEnded, records[len(records)-1].Kind)
	if runtime.GOOS != "windows" {
		require.Equal(t, os.FileMode(0o600), must(os.Stat(path)).Mode())
	}
}

func TestAFileThatExistsIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs permissions and links")
	}
	for _, create := range []func(string, int64) (*capture.Writer, error){capture.Create, capture.CreateRolling} {
		folder := t.TempDir()
		path, link := filepath.Join(folder, "game.pkcap"), filepath.Join(folder, "link")
		require.NoError(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o644), os.Symlink(path, link)))

		// The first writer has yet to write its last blocks, which must not land in the second's file.
		first := must(create(path, 4096))
		second := must(create(path, 4096))
		begin(t, first)(sent(1, 7))
		require.NoError(t, errors.Join(second.Close(), first.Close()))
		for _, other := range []string{link, folder} {
			_, err := create(other, 4096)
			require.ErrorIs(t, err, os.ErrExist)
		}

		require.Equal(t, os.FileMode(0o600), must(os.Stat(path)).Mode())
		records, err := readFile(path)
		require.NoError(t, err)
		require.Empty(t, records)
	}
}

func readFile(path string) ([]capture.Record, error) {
	file := must(capture.Open(path))
	defer file.Close()
	return readAll(file, minimal)
}

func TestACaptureStopsWithinItsLimit(t *testing.T) {
	_, err := capture.NewWriter(io.Discard, 1023)
	require.ErrorContains(t, err, "at least 1024")
	_, err = capture.Create(filepath.Join(t.TempDir(), "small"), 1023)
	require.ErrorContains(t, err, "at least 1024")

	for limit := 1024; limit < 1050; limit++ {
		var file bytes.Buffer
		w := must(capture.NewWriter(&file, int64(limit)))
		see := begin(t, w)
		for i := range 200 {
			see(sent(1, byte(i)))
		}
		err := w.Close()
		require.ErrorIs(t, err, capture.ErrIncomplete)
		require.ErrorContains(t, err, fmt.Sprint("its limit of ", limit))
		require.LessOrEqual(t, file.Len(), limit)
		require.Greater(t, file.Len(), limit-50)

		records, err := readAll(&file, minimal)
		require.ErrorIs(t, err, capture.ErrIncomplete)
		require.ErrorContains(t, err, "reached its limit")
		require.EqualValues(t, 200, len(records[1:])+int(w.Stats().Lost))
		for i, r := range records[1:] {
			require.Equal(t, []byte{1, byte(i)}, r.Packet)
		}
	}
}

// A stalled output takes nothing until it is released.
type stalled struct {
	released chan struct{}
	bytes.Buffer
}

func (s *stalled) Write(data []byte) (int, error) {
	<-s.released
	return s.Buffer.Write(data)
}

func TestAStalledDiskHoldsUpNobodyAndItsLossesAreTold(t *testing.T) {
	const size, count = 1 << 20, 12
	disk := &stalled{released: make(chan struct{})}
	w := must(capture.NewWriter(disk, 1<<30))
	see := begin(t, w)
	for range count {
		see(sent(make([]byte, size)...))
	}
	const kept = capture.MaxQueue / size
	require.Equal(t, capture.Stats{Lost: count - kept}, w.Stats())

	close(disk.released)
	w.Settle()
	see(sent(1, 7))
	see(sent(1, 8))
	require.ErrorIs(t, w.Close(), capture.ErrIncomplete)

	records, err := readAll(&disk.Buffer, minimal)
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.ErrorContains(t, err, fmt.Sprint(count-kept, " records were left out"))
	require.Equal(t, []string{"1 sent 0107 after a gap", "1 sent 0108"}, lines(records[1+kept:]))
}

func TestTheLongestPacketAndReason(t *testing.T) {
	var file bytes.Buffer
	w := must(capture.NewWriter(&file, 1<<30))
	see := begin(t, w)
	for _, size := range []int{capture.MaxQueue + 1, capture.MaxQueue} {
		w.Settle()
		see(pipe.Event{Kind: pipe.EventRefused, Packet: make([]byte, size), Err: errors.New(strings.Repeat("é", 600))})
	}
	see(pipe.Event{Kind: pipe.EventEnded})
	require.ErrorContains(t, w.Close(), "1 records were left out")

	records, err := readAll(&file, minimal)
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.Len(t, records, 3)
	require.Equal(t, capture.MaxQueue, len(records[1].Packet))
	require.EqualError(t, records[1].Err, strings.Repeat("é", 510)+"…")
}

func TestAWriterKeepsToTheConnectionsThatAReaderHolds(t *testing.T) {
	var file bytes.Buffer
	w := must(capture.NewWriter(&file, 1<<30))
	_, conn := connect(t, minimal, pipetest.Conditions{})
	var sees []func(pipe.Event)
	for i := range capture.MaxOpen + 2 {
		sees = append(sees, w.Watch(conn))
		sees[i](pipe.Event{Kind: pipe.EventBegan})
	}
	late, unseen := sees[capture.MaxOpen], sees[capture.MaxOpen+1]
	unseen(pipe.Event{Kind: pipe.EventEnded})
	late(sent(1, 7))
	sees[0](pipe.Event{Kind: pipe.EventEnded})
	late(sent(1, 8))
	require.ErrorContains(t, w.Close(), "2 records were left out")

	records, err := readAll(&file, minimal)
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.Equal(t, []string{"1 ended", "16385 began after a gap", "16385 sent 0108 after a gap"}, lines(records[capture.MaxOpen:]))
}

func TestAFailedDiskEndsOnlyTheCapture(t *testing.T) {
	file := must(os.Create(filepath.Join(t.TempDir(), "closed")))
	w := must(capture.NewWriter(file, 1<<20))
	client, _ := connect(t, minimal, pipetest.Conditions{})
	client.SetTap(w)
	w.Settle()
	require.NoError(t, file.Close())
	for range 3 {
		require.NoError(t, notes.SendNow(client, 7))
		w.Settle()
	}
	require.ErrorIs(t, w.Stats().Err, os.ErrClosed)
	require.EqualValues(t, 3, w.Stats().Lost)
	require.ErrorIs(t, w.Close(), os.ErrClosed)
	require.ErrorIs(t, w.Close(), capture.ErrIncomplete)
	require.NoError(t, notes.SendNow(client, 7))
}

// roll writes count numbered packets to a rolling capture of 2,048 bytes.
func roll(t *testing.T, path string, count int) {
	w := must(capture.CreateRolling(path, 2048))
	see := begin(t, w)
	for i := range count {
		see(sent(1, byte(i)))
	}
	require.NoError(t, w.Close())
}

func TestARollingCaptureKeepsTheNewest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.pkcap")
	roll(t, path, 250)
	require.LessOrEqual(t, must(os.Stat(path)).Size()+must(os.Stat(path+".old")).Size(), int64(2048))
	records, err := readFile(path)
	require.ErrorIs(t, err, capture.ErrIncomplete)
	require.ErrorContains(t, err, "oldest packets were dropped")
	require.Equal(t, []string{"1 began after a gap"}, lines(records[:1]))
	packets := records[1:]
	for i, r := range packets {
		require.Equal(t, []byte{1, byte(250 - len(packets) + i)}, r.Packet)
		require.False(t, r.AfterGap)
	}

	older, err := readFile(path + ".old")
	require.ErrorContains(t, err, "goes on in another file")
	require.Less(t, len(older), len(records))

	// The writer dies as it starts a file, or just before.
	for _, tear := range []func() error{func() error { return os.Truncate(path, 9) }, func() error { return os.Remove(path) }} {
		require.NoError(t, tear())
		records, err = readFile(path)
		require.ErrorIs(t, err, capture.ErrIncomplete)
		require.Equal(t, lines(older), lines(records))
	}

	roll(t, path, 1)
	require.NoFileExists(t, path+".old")
}

func TestARollingCaptureOfTwoPartsIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.pkcap")
	roll(t, path, 60)
	require.FileExists(t, path+".old")
	records, err := readFile(path)
	require.NoError(t, err)
	require.Len(t, records, 61)

	// The older file of another capture is left alone.
	require.NoError(t, os.WriteFile(path+".old", blocks(worked...), 0o600))
	records, err = readFile(path)
	require.ErrorContains(t, err, "oldest packets were dropped")
	require.Equal(t, []byte{1, 59}, records[len(records)-1].Packet)
}

func TestAPacketThatFitsNoPartPushesNothingOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.pkcap")
	w := must(capture.CreateRolling(path, 2048))
	see := begin(t, w)
	see(sent(make([]byte, 1024)...))
	see(sent(1, 7))
	require.ErrorIs(t, w.Close(), capture.ErrIncomplete)
	require.NoFileExists(t, path+".old")
	records, _ := readFile(path)
	require.Equal(t, []string{"1 began", "1 sent 0107 after a gap"}, lines(records))
}

// BenchmarkSend compares a flush of one small message with no tap and with a Writer.
func BenchmarkSend(b *testing.B) {
	for _, name := range []string{"untapped", "captured"} {
		b.Run(name, func(b *testing.B) {
			conn := must(pipe.Open(background, nowhere{}, minimal, pipe.Config{NoCheck: true, MaxQueue: 1 << 30}))
			defer conn.Close()
			if name == "captured" {
				w := must(capture.NewWriter(io.Discard, 1<<50))
				defer w.Close()
				conn.SetTap(w)
			}
			b.ReportAllocs()
			for range b.N {
				check(notes.SendNow(conn, 7))
			}
		})
	}
}
