package steps_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

func TestAStringThatHasNotChangedIsKept(t *testing.T) {
	type entity struct {
		Alive bool
		ID    uint64
		Name  string
	}
	type world struct {
		Title, Story string
		Motto        string `pk:"cstring"`
		Entities     []entity
	}
	sent := world{"title", strings.Repeat("long", 100), "motto", []entity{{Name: "first"}, {Name: "second"}}}
	places := func(w *world) []*byte {
		return []*byte{
			unsafe.StringData(w.Title), unsafe.StringData(w.Story), unsafe.StringData(w.Motto),
			unsafe.StringData(w.Entities[0].Name), unsafe.StringData(w.Entities[1].Name),
		}
	}
	got := bindtest.RoundTrip(t, sent)
	before := places(&got)
	require.NoError(t, pk.Unmarshal(bindtest.Marshal(t, sent), &got))
	for i, place := range places(&got) {
		require.Same(t, before[i], place, "string %d", i)
	}
}

func TestAStreamThatIsCutAnywhereLeavesSkippedFields(t *testing.T) {
	type stop struct {
		Place  uint8
		Visits int `pk:"-"`
	}
	type route struct {
		Ended   []stop `pk:"end=255"`
		Counted []stop
		Last    *stop
	}
	routeFrom := func(place uint8) route {
		return route{[]stop{{place, 1}, {place + 1, 2}}, []stop{{place + 2, 3}, {place + 3, 4}}, &stop{place + 4, 5}}
	}
	message := bindtest.Marshal(t, routeFrom(10))
	for cut := range message {
		got := routeFrom(20)
		require.NoError(t, pk.NewDecoder(testutil.CutAt(message, cut)).Decode(&got))
		require.Equal(t, routeFrom(10), got, "cut at %d", cut)
	}
}

func TestAForgedCountAllocatesNothing(t *testing.T) {
	testutil.SkipIfInstrumented(t)
	// The input has 1,000 bytes, and the memory limit would allow each of these counts.
	forged := func(count uint64) []byte { return append(binary.AppendUvarint(nil, count), make([]byte, 1000)...) }
	for _, tc := range []struct {
		like any
		data []byte
	}{
		{[][64]uint64{}, forged(2000)},
		{[]bool{}, forged(1 << 20)},
		{bindtest.Tagged("count=1000000", []uint16{}), forged(0)},
		{map[uint16][16]uint64{}, forged(400)},
		{"", forged(1 << 20)},
	} {
		decode := func() { require.ErrorIs(t, pk.Unmarshal(tc.data, bindtest.Fresh(tc.like)), pk.ErrTruncated) }
		decode() // which compiles the type
		require.Less(t, testutil.Allocated(decode), uint64(32<<10), "%T", tc.like)
	}
}
