package savefile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/savefile"
)

type lastYear struct {
	Name  string
	Level uint8 `pk:"min=1,max=100"`
	Gold  uint16
}

type thisYear struct {
	Name  string
	Level uint8  `pk:"min=1,max=100"`
	Gold  uint16 `pk:"until=3"`
	Speed uint8  `pk:"since=2,default=5"`
}

// released returns a file that every release must read. It was put together
// from docs/formats/saves.md, with checksums from another implementation.
func released(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/player-v1.sav")
	require.NoError(t, err)
	return file
}

func write[T any](t *testing.T, v T, opts ...pk.Option) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, savefile.Write(&file, &v, opts...))
	return file.Bytes()
}

// refusal returns the error of reading file, which must leave the value alone.
func refusal[T comparable](t *testing.T, file []byte, opts ...pk.Option) error {
	t.Helper()
	var v T
	_, err := savefile.Read(bytes.NewReader(file), &v, opts...)
	require.ErrorAs(t, err, new(*pk.Error))
	require.Zero(t, v)
	return err
}

// forged returns the released file with an edited header that passes its check.
func forged(t *testing.T, edit func(header []byte)) []byte {
	t.Helper()
	file := released(t)
	edit(file)
	binary.LittleEndian.PutUint32(file[25:], crc32.Checksum(file[4:25], crc32.MakeTable(crc32.Castagnoli)))
	return file
}

func TestReleasedFile(t *testing.T) {
	require.Equal(t, released(t), write(t, lastYear{"Ada", 42, 1000}))

	var player thisYear
	version, err := savefile.Read(iotest.OneByteReader(bytes.NewReader(released(t))), &player)
	require.NoError(t, err)
	require.Equal(t, 1, version)
	require.Equal(t, thisYear{"Ada", 42, 1000, 5}, player)
}

func TestFilesOfSeveralVersionsFollowEachOther(t *testing.T) {
	player := thisYear{"Bo", 1, 7, 9}
	in := bytes.NewReader(append(write(t, player, pk.Version(2)), write(t, player)...))
	for i, want := range []thisYear{player, {"Bo", 1, 0, 9}} {
		var got thisYear
		version, err := savefile.Read(in, &got)
		require.NoError(t, err)
		require.Equal(t, 2+i, version)
		require.Equal(t, want, got)
	}
	require.Zero(t, in.Len())
}

func TestEveryFlippedBitIsDamage(t *testing.T) {
	for bit := range 8 * len(released(t)) {
		file := released(t)
		file[bit/8] ^= 1 << (bit % 8)
		require.ErrorIs(t, refusal[thisYear](t, file), savefile.ErrDamaged, "bit %d", bit)
	}
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	file := released(t)
	for size := range file {
		require.ErrorIs(t, refusal[thisYear](t, file[:size]), pk.ErrTruncated, "%d bytes", size)
	}
}

func TestOtherFiles(t *testing.T) {
	for _, text := range []string{"{}", "a line of text that is longer than any header"} {
		require.ErrorIs(t, refusal[thisYear](t, []byte(text)), savefile.ErrNotSave)
	}
}

func TestNewerFiles(t *testing.T) {
	err := refusal[lastYear](t, write(t, thisYear{Level: 1}))
	require.ErrorIs(t, err, savefile.ErrNewer)
	require.ErrorContains(t, err, "it is of version 3, and this program knows up to 1")
	require.ErrorIs(t, refusal[lastYear](t, forged(t, func(h []byte) { h[4] = 2 })), savefile.ErrNewer)
	require.ErrorIs(t, refusal[lastYear](t, forged(t, func(h []byte) { h[8] = 0xff })), savefile.ErrNewer)

	// A protocol moves on while some of its types stay as they were.
	sameType := write(t, lastYear{Level: 9}, pk.Version(7))
	version, err := savefile.Read(bytes.NewReader(sameType), new(lastYear))
	require.NoError(t, err)
	require.Equal(t, 7, version)
	require.ErrorIs(t, refusal[lastYear](t, sameType, pk.Version(6)), savefile.ErrNewer)
}

func TestChangedType(t *testing.T) {
	type careless struct {
		Name  string
		Level uint8 `pk:"min=0,max=100"` // the same width, so it would decode
		Gold  uint16
	}
	require.ErrorIs(t, refusal[careless](t, released(t)), savefile.ErrChanged)
}

func TestForgedLengthAllocatesNothingForIt(t *testing.T) {
	for _, length := range []uint64{1 << 30, math.MaxInt64, math.MaxUint64} {
		file := forged(t, func(h []byte) { binary.LittleEndian.PutUint64(h[17:], length) })
		require.ErrorIs(t, refusal[lastYear](t, file), pk.ErrTruncated)
		require.Less(t, testutil.Allocated(func() { _ = refusal[lastYear](t, file) }), uint64(16<<10))
	}
}

func TestFailuresOfTheValueAndTheFile(t *testing.T) {
	var file bytes.Buffer
	require.ErrorIs(t, savefile.Write(&file, &lastYear{Level: 101}), pk.ErrRange)
	require.ErrorIs(t, savefile.Write[lastYear](&file, nil), pk.ErrType)
	require.Zero(t, file.Len())

	broken := errors.New("bad sector")
	_, err := savefile.Read(iotest.ErrReader(broken), new(lastYear))
	require.ErrorIs(t, err, broken)
}

type purse struct{ coins, gems uint8 }

type purseTranslator struct{}

func (purseTranslator) ToBytes(w *pk.Writer, p purse) error {
	if w.WriteUint8(p.coins); w.Version() >= 2 {
		w.WriteUint8(p.gems)
	}
	return nil
}

func (purseTranslator) FromBytes(r *pk.Reader) (p purse, _ error) {
	if p.coins = r.ReadUint8(); r.Version() >= 2 {
		p.gems = r.ReadUint8()
	}
	return p, nil
}

// No tag tells of the gems, so a version read off the tags would lose them.
func TestTranslatorWithVersionsNeedsOneGiven(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterIn[purse](r, purseTranslator{}))
	require.ErrorContains(t, savefile.Write(new(bytes.Buffer), &purse{1, 2}, pk.WithRegistry(r)), "pass pk.Version")

	file := write(t, purse{1, 2}, pk.WithRegistry(r), pk.Version(2))
	require.ErrorIs(t, refusal[purse](t, file, pk.WithRegistry(r)), savefile.ErrNewer)
	var got purse
	_, err := savefile.Read(bytes.NewReader(file), &got, pk.WithRegistry(r), pk.Version(2))
	require.NoError(t, err)
	require.Equal(t, purse{1, 2}, got)
}

func Example() {
	type OldPlayer struct{ Name string }
	var file bytes.Buffer
	if err := savefile.Write(&file, &OldPlayer{"Ada"}); err != nil {
		panic(err)
	}

	type Player struct {
		Name  string
		Speed uint8 `pk:"since=2,default=5"`
	}
	var player Player
	version, err := savefile.Read(&file, &player)
	fmt.Println(player, version, err)
	// Output: {Ada 5} 1 <nil>
}

func TestASparseWorldOpens(t *testing.T) {
	type chunk struct {
		Blocks [4096]uint16 `pk:"omitzero"`
	}
	var file bytes.Buffer
	world := make([]chunk, 1024)
	require.NoError(t, savefile.Write(&file, &world))
	_, err := savefile.Read(bytes.NewReader(file.Bytes()), &world, pk.WithLimits(pk.Limits{Memory: 1 << 20}))
	require.ErrorIs(t, err, pk.ErrLimit)
	_, err = savefile.Read(&file, &world)
	require.NoError(t, err)
}

type shortWriter struct{}

func (shortWriter) Write(b []byte) (int, error) { return len(b) - 1, nil }

func TestContractsOfPackageIO(t *testing.T) {
	require.ErrorIs(t, savefile.Write(shortWriter{}, new(int)), io.ErrShortWrite)
	_, err := savefile.Read(new(bytes.Buffer), new(lastYear))
	require.ErrorIs(t, err, io.EOF)
	require.ErrorIs(t, err, pk.ErrTruncated)
	_, err = savefile.Read(bytes.NewReader(released(t)[:1]), new(lastYear))
	require.NotErrorIs(t, err, io.EOF)
}
