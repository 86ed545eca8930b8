package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pkwire/pk/bench/pb"
	"github.com/pkwire/pk/internal/gamedata"
)

// A message is one type, with all who can send it. They are made on demand,
// so that the pools of other messages do not weigh on the collector.
type message struct {
	name       string
	contenders func() []contender
}

func generatedMessages() []message {
	return []message{
		{"Tile", func() []contender {
			v := pool(smallPool, newTile)
			return slices.Concat(ours(v, appendTile, readTile), protobufs(tileProtos(v), zero), peers(v))
		}},
		{"PhysicsState", func() []contender {
			v := pool(smallPool, newPhysicsState)
			return slices.Concat(ours(v, appendPhysicsState, readPhysicsState), protobufs(convert[pb.PhysicsState](v), resetPhysicsState), peers(v))
		}},
		{"Chat", func() []contender {
			v := pool(smallPool, newChat)
			return slices.Concat(ours(v, appendChat, readChat), protobufs(convert[pb.Chat](v), zero), peers(v))
		}},
		{"Person", func() []contender {
			v := pool(smallPool, newPerson)
			return slices.Concat(ours(v, appendPerson, readPerson), protobufs(personProtos(v), zero), peers(v))
		}},
		{"Snapshot", func() []contender {
			v := pool(largePool, newSnapshot)
			return slices.Concat(ours(v, appendSnapshot, readSnapshot), protobufs(convert[pb.Snapshot](v), resetSnapshot), peers(v))
		}},
		{"Quantised Snapshot", func() []contender {
			return ours(pool(largePool, newQuantisedSnapshot), appendQuantised, readQuantised)
		}},
	}
}

func gameMessages(tiles []gamedata.Tile, frames []gamedata.Frame) []message {
	return []message{
		{"100 real tiles", func() []contender {
			var v []MapRow
			for row := range slices.Chunk(convert[MapTile](tiles), 100) {
				v = append(v, MapRow{Tiles: row})
			}
			return slices.Concat(ours(v, appendMapRow, readMapRow), protobufs(convert[pb.MapRow](v), resetMapRow), peers(v))
		}},
		{"Real match frame", func() []contender {
			v := convert[Frame](frames)
			return slices.Concat(ours(frames, appendFrame, readFrame), protobufs(frameProtos(v), resetFrame), peers(v))
		}},
	}
}

// A result is how one contender did on one message.
type result struct {
	contender
	bytes              float64
	encoding, decoding cost
}

func (r result) ns() float64 { return r.encoding.ns + r.decoding.ns }

// A standing is all the results for one message, the fastest first.
type standing struct {
	message string
	results []result
}

// best returns the least time among the results that match, or +Inf.
func (s standing) best(match func(result) bool) float64 {
	if i := slices.IndexFunc(s.results, match); i >= 0 {
		return s.results[i].ns()
	}
	return math.Inf(1)
}

func named(names ...string) func(result) bool {
	return func(r result) bool { return slices.Contains(names, r.name) }
}

func (b *bench) codecs() {
	messages := generatedMessages()
	if b.data != "" {
		messages = append(messages, gameMessages(must(gamedata.ReadTiles(filepath.Join(b.data, "tiles.csv.gz"))), b.match())...)
	}
	var standings []standing
	summary := table{{"Message", "Codec ÷ hand-written", "Codec ÷ faster of vtprotobuf, msgp", "Generated ÷ fastest peer", "Best reflection peer ÷ pk.Append, Unmarshal"}}
	for _, m := range messages {
		if !b.wants("codecs/" + m.name) {
			continue
		}
		s := b.measure(m)
		codec := s.best(named(codecName))
		summary.add("%s|%s|%s|%s|%s", m.name, ratio(codec, s.best(named(handName))), ratio(codec, s.best(named("vtprotobuf", "msgp"))),
			ratio(s.best(named(generatedName)), s.best(named("vtprotobuf", "msgp", "mus-go", "benc"))),
			ratio(s.best(func(r result) bool { return r.reflective }), s.best(named(funcsName))))
		standings = append(standings, s)
	}
	if len(standings) > 0 {
		summary.print(b.out, "Ratios of encode plus decode")
		overview(standings).print(b.out, "Nanoseconds to encode and decode")
		if b.chart != "" {
			check(writeChart(b.chart, standings))
		}
	}
}

// overview returns the time of each contender on each message, in the order of the first message.
func overview(standings []standing) table {
	t := table{{""}}
	for _, s := range standings {
		t[0] = append(t[0], s.message)
	}
	for _, first := range standings[0].results {
		row := []string{first.name}
		for _, s := range standings {
			cell := ""
			if i := slices.IndexFunc(s.results, named(first.name)); i >= 0 {
				cell = fmt.Sprintf("%.0f", s.results[i].ns())
			}
			row = append(row, cell)
		}
		t = append(t, row)
	}
	return t
}

func ratio(a, b float64) string {
	if math.IsInf(a+b, 0) {
		return ""
	}
	return strconv.FormatFloat(a/b, 'f', 2, 64)
}

func (b *bench) measure(m message) standing {
	s, works := standing{message: m.name}, []work{}
	var sizes []result
	for _, c := range m.contenders() {
		if r := (result{contender: c, bytes: must(c.verify())}); c.sizeOnly {
			sizes = append(sizes, r)
		} else {
			s.results, works = append(s.results, r), append(works, c.encode, c.decode)
		}
	}
	costs := race(b.rounds, works...)
	for i := range s.results {
		r := &s.results[i]
		r.encoding, r.decoding = costs[2*i], costs[2*i+1]
		r.contender = contender{name: r.name, reflective: r.reflective} // lets go of the pool
	}
	slices.SortFunc(s.results, func(a, b result) int { return int(1000 * (a.ns() - b.ns())) })

	t := table{{"Serializer", "Encode ns", "Decode ns", "÷ hand-written", "Allocations", "Bytes"}}
	for _, r := range s.results {
		t.add("%s|%.1f|%.1f|%.2f|%.1f|%.1f", r.name, r.encoding.ns, r.decoding.ns, r.ns()/s.best(named(handName)), r.encoding.allocs+r.decoding.allocs, r.bytes)
	}
	for _, r := range sizes {
		t.add("%s|||||%.1f", r.name, r.bytes)
	}
	t.print(b.out, m.name)
	return s
}
