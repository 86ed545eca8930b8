package main

import (
	"bytes"
	"math"
	"runtime"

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

// A duel is what one pool costs pk and another.
type duel struct{ encode, decode, theirEncode, theirDecode cost }

func (d duel) ns() float64    { return d.encode.ns + d.decode.ns }
func (d duel) ratio() float64 { return d.ns() / (d.theirEncode.ns + d.theirDecode.ns) }

func (b *bench) duel(p matrix.Pool, other matrix.Coder) duel {
	encode, decode, _ := coderWork(p, p.PK)
	theirEncode, theirDecode, _ := coderWork(p, other)
	c := race(b.rounds, encode, decode, theirEncode, theirDecode)
	return duel{c[0], c[1], c[2], c[3]}
}

func (b *bench) matrix() {
	t := table{{"Row", "8 fields: encode ns", "decode ns", "÷ msgp", "64 structs: ns", "÷ msgp", "Allocations to encode"}}
	straight := table{{"Row", "8 fields", "64 structs"}}
	var logs [2]float64
	for _, row := range matrix.Rows() {
		if b.wants("matrix/" + row.Name) {
			structs, lists := row.Struct(), row.List()
			one, list := b.duel(structs, structs.Msgp), b.duel(lists, lists.Msgp)
			if structs.Straight.Encode != nil {
				straight.add("%s|%.2f|%.2f", row.Name, b.duel(structs, structs.Straight).ratio(), b.duel(lists, lists.Straight).ratio())
			}
			t.add("%s|%.0f|%.0f|%.2f|%.0f|%.2f|%.0f", row.Name, one.encode.ns, one.decode.ns, one.ratio(), list.ns(), list.ratio(), one.encode.allocs)
			logs[0], logs[1] = logs[0]+math.Log(one.ratio()), logs[1]+math.Log(list.ratio())
		}
	}
	if rows := float64(len(t) - 1); rows > 0 {
		t.add("Geometric mean|||%.2f||%.2f|", math.Exp(logs[0]/rows), math.Exp(logs[1]/rows))
		t.print(b.out, "Every TYPE, option and container")
	}
	if len(straight) > 1 {
		straight.print(b.out, "Rows of arithmetic, over straight-line code")
	}
}

func (b *bench) ordinary() {
	t := table{{"Message", "Encode ns", "Decode ns", "÷ msgp", "Bytes", "msgp's bytes", "Marshal ÷ (Append + copy)"}}
	for _, m := range matrix.Messages() {
		if !b.wants("ordinary/" + m.Name) {
			continue
		}
		p, buffer := m.Pool(), make([]byte, 0, 1<<16)
		_, _, size := coderWork(p, p.PK)
		_, _, theirSize := coderWork(p, p.Msgp)
		d, c := b.duel(p, p.Msgp), race(b.rounds,
			each(p.Size, func(i int) { must(p.Marshal(i)) }),
			each(p.Size, func(i int) { runtime.KeepAlive(bytes.Clone(must(p.Append(buffer, i)))) }))
		t.add("%s|%.0f|%.0f|%.2f|%.1f|%.1f|%.2f", m.Name, d.encode.ns, d.decode.ns, d.ratio(), size, theirSize, c[0].ns/c[1].ns)
	}
	if len(t) > 1 {
		t.print(b.out, "Ordinary messages")
	}
}
