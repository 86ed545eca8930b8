package main

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"strings"

	"github.com/pkwire/pk/bench/matrix"
)

// coderWork returns the encoding and the decoding of a pool, and its mean size.
func coderWork(p matrix.Pool, c matrix.Coder) (encode, decode work, size float64) {
	messages, buffer := make([][]byte, p.Size), make([]byte, 0, 1<<16)
	for i := range messages {
		messages[i] = bytes.Clone(must(c.Encode(buffer, i)))
		size += float64(len(messages[i])) / float64(p.Size)
	}
	return each(p.Size, func(i int) { must(c.Encode(buffer, i)) }), each(p.Size, func(i int) { check(c.Decode(messages[i])) }), size
}

// raceCoders returns what a pool costs each of some coders, in their order.
func (b *bench) raceCoders(p matrix.Pool, coders ...matrix.Coder) []result {
	results := make([]result, len(coders))
	var works []work
	for i, c := range coders {
		encode, decode, size := coderWork(p, c)
		results[i].bytes = size
		works = append(works, encode, decode)
	}
	runtime.GC() // so that no slice pays for the making of the pool
	costs := race(b.rounds, works...)
	for i := range results {
		results[i].encoding = costs[2*i]
		results[i].decoding = costs[2*i+1]
	}
	return results
}

// ratioColumns are columns of ratios, with a geometric mean for each.
type ratioColumns struct {
	logs []float64
	rows int
}

// add returns the cells of one more row.
func (c *ratioColumns) add(ratios ...float64) string {
	if c.logs == nil {
		c.logs = make([]float64, len(ratios))
	}
	c.rows++
	var cells []string
	for i, ratio := range ratios {
		c.logs[i] += math.Log(ratio)
		cells = append(cells, fmt.Sprintf("%.2f", ratio))
	}
	return strings.Join(cells, "|")
}

func (c *ratioColumns) means() string {
	var cells []string
	for _, sum := range c.logs {
		cells = append(cells, fmt.Sprintf("%.2f", math.Exp(sum/float64(c.rows))))
	}
	return strings.Join(cells, "|")
}

func (b *bench) matrix() {
	t := table{{"Row", "8 fields", "8 fields, generated", "64 structs", "64 structs, generated", "Allocations to encode, generated"}}
	var ratios ratioColumns
	for _, row := range matrix.Rows() {
		if !b.wants("matrix/" + row.Name) {
			continue
		}
		var cells []float64
		var allocations float64
		for _, p := range []matrix.Pool{row.Struct.Pool(), row.List.Pool()} {
			results := b.raceCoders(p, p.Steps, p.Generated, p.Msgp)
			steps, generated, msgp := results[0], results[1], results[2]
			cells = append(cells, steps.ns()/msgp.ns(), generated.ns()/msgp.ns())
			allocations += generated.encoding.allocs
		}
		t.add("%s|%s|%.0f", row.Name, ratios.add(cells...), allocations)
	}
	if ratios.rows > 0 {
		t.add("Geometric mean|%s|", ratios.means())
		t.print(b.out, "Every TYPE, option and container, over msgp")
	}
}

func (b *bench) ordinary() {
	times := table{{"Message", "msgp ns", "pk", "pk, generated", "mus-go", "benc"}}
	sizes := table{{"Message", "pk", "msgp", "mus-go", "benc"}}
	halves := table{{"Message", "Encode", "Decode", "Encode, generated", "Decode, generated", "Encode, msgp", "Decode, msgp", "Marshal ÷ (Append + copy)"}}
	var ratios ratioColumns
	for _, m := range matrix.Messages() {
		if !b.wants("ordinary/" + m.Name) {
			continue
		}
		p := m.Pool()
		results := b.raceCoders(p, p.Steps, p.Generated, p.Msgp, p.Primitives["mus-go"], p.Primitives["benc"])
		steps, generated, msgp, mus, benc := results[0], results[1], results[2], results[3], results[4]
		times.add("%s|%.0f|%s", m.Name, msgp.ns(), ratios.add(steps.ns()/msgp.ns(), generated.ns()/msgp.ns(), mus.ns()/msgp.ns(), benc.ns()/msgp.ns()))
		sizes.add("%s|%.1f|%.1f|%.1f|%.1f", m.Name, steps.bytes, msgp.bytes, mus.bytes, benc.bytes)
		halves.add("%s|%.0f|%.0f|%.0f|%.0f|%.0f|%.0f|%.2f", m.Name, steps.encoding.ns, steps.decoding.ns,
			generated.encoding.ns, generated.decoding.ns, msgp.encoding.ns, msgp.decoding.ns, b.marshalOverAppend(p))
	}
	if ratios.rows > 0 {
		times.add("Geometric mean||%s", ratios.means())
		times.print(b.out, "Ordinary messages, over msgp")
		sizes.print(b.out, "Bytes of ordinary messages")
		halves.print(b.out, "Nanoseconds of ordinary messages")
	}
}

func (b *bench) marshalOverAppend(p matrix.Pool) float64 {
	buffer := make([]byte, 0, 1<<16)
	costs := race(b.rounds,
		each(p.Size, func(i int) { must(p.Marshal(i)) }),
		each(p.Size, func(i int) { runtime.KeepAlive(bytes.Clone(must(p.Append(buffer, i)))) }))
	return costs[0].ns / costs[1].ns
}
