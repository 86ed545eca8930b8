package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/pkwire/pk"
)

// These types give a forged packet the most work or memory for each bit.
type (
	tree  struct{ Children []tree }
	chain struct{ Next *chain }
	page  struct {
		Cells [1000]byte `pk:"omitzero"`
	}
	// Each of these cells is cleared on its own, to spare its skipped field.
	patchyPage struct {
		Cells [500]struct {
			Sent    uint8
			Skipped uint8 `pk:"-"`
		} `pk:"omitzero"`
	}
	pageList []page
)

type pageLoop struct{}

func (pageLoop) ToBytes(*pk.Writer, pageList) error { return errors.ErrUnsupported }

func (pageLoop) FromBytes(r *pk.Reader) (pageList, error) {
	pages := make(pageList, pk.ReadCount[page](r))
	for i := range pages {
		pages[i] = pk.Read[page](r)
	}
	return pages, nil
}

// costOf returns the median time of a decode, all that it allocates, and its error.
func costOf(runs int, decode func() error) (time.Duration, uint64, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := decode()
	runtime.ReadMemStats(&after)
	times := make([]time.Duration, runs)
	for i := range times {
		runtime.GC()
		times[i] = timed(func(int) { err = decode() }, 1)
	}
	slices.Sort(times)
	return times[runs/2], after.TotalAlloc - before.TotalAlloc, err
}

func into[T any](r *pk.Registry, data []byte) func() error {
	codec := pk.MustCompile[T](pk.WithRegistry(r))
	return func() error { return codec.Unmarshal(data, new(T)) }
}

func (b *bench) limits() {
	r := pk.NewRegistry()
	check(pk.RegisterIn[pageList](r, pageLoop{}))
	packet := func(count uint64, pattern ...byte) []byte {
		return append(binary.AppendUvarint(nil, count), bytes.Repeat(pattern, 525)...)[:525]
	}
	t := table{{"Forged 525 bytes", "Outcome", "µs", "KiB allocated"}}
	for _, attack := range []struct {
		name   string
		decode func() error
	}{
		{"nested counts", into[[][][]uint64](r, packet(260, 0x01))},
		{"recursion through slices", into[tree](r, packet(1, 0x01))},
		{"recursion through pointers", into[chain](r, bytes.Repeat([]byte{0xff}, 525))},
		{"maps of arrays", into[[]map[bool]page](r, packet(418, 0x01, 0x00, 0x01, 0x01, 0x01))},
		{"pointers to omitzero arrays", into[[]*page](r, packet(2092, 0x55))},
		{"omitzero arrays", into[[]page](r, packet(4184, 0))},
		{"omitzero arrays with skipped fields", into[[]patchyPage](r, packet(4184, 0))},
		{"translator loop", into[pageList](r, packet(4184, 0))},
	} {
		took, memory, err := costOf(min(b.rounds, 21), attack.decode)
		t.add("%s|%s|%d|%d", attack.name, outcome(err), took.Microseconds(), memory>>10)
	}
	t.print(b.out, "Worst cases")

	t = table{{"Message", "MB", "ns a byte", "Bytes allocated a byte"}}
	entities := pool(1, newSnapshot)[0].Entities
	for _, megabytes := range []int{1, 10, 100} {
		scaling(&t, "entities", r, slices.Repeat(entities, megabytes*1e6/1500))
	}
	for _, megabytes := range []int{1, 10, 100} {
		scaling(&t, "small maps of trees", r, slices.Repeat([]map[string]tree{{"a long name for a key, as keys go": {make([]tree, 14)}}}, megabytes*1e6/50))
	}
	t.print(b.out, "Large messages")
}

func scaling[T any](t *table, name string, r *pk.Registry, v T) {
	data := must(r.Marshal(v))
	took, memory, err := costOf(3, into[T](r, data))
	check(err)
	size := float64(len(data))
	t.add("%s|%.0f|%.2f|%.1f", name, size/1e6, float64(took)/size, float64(memory)/size)
}

func outcome(err error) string {
	for name, kind := range map[string]error{"ErrTruncated": pk.ErrTruncated, "ErrInvalid": pk.ErrInvalid, "ErrLimit": pk.ErrLimit} {
		if errors.Is(err, kind) {
			return name
		}
	}
	check(err)
	return "decoded"
}
