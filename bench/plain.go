package main

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"

	"github.com/lunixbochs/struc"

	"github.com/pkwire/pk"
)

// A record has a fixed size, as all three serializers lay it out.
type record struct {
	ID       uint32
	Kind     uint8
	Alive    bool
	Health   int16
	Position [3]float32
	Seen     int64
}

type plainRecord struct {
	_ struct{} `pk:"layout=be"`
	R record
}

func (b *bench) plain() {
	values := pool(smallPool, func(r *rand.Rand) plainRecord {
		return plainRecord{R: record{r.Uint32(), uint8(r.IntN(9)), percent(r, 50), int16(r.IntN(999)), [3]float32{r.Float32(), r.Float32(), r.Float32()}, r.Int64()}}
	})
	codec, buffer := pk.MustCompile[plainRecord](), make([]byte, 0, 1024)
	var ours plainRecord
	var theirs record
	var stream bytes.Buffer
	c := race(b.rounds,
		each(len(values), func(i int) {
			check(codec.Unmarshal(must(codec.Append(buffer, &values[i])), &ours))
		}),
		each(len(values), func(i int) {
			must(binary.Decode(must(binary.Append(buffer, binary.BigEndian, &values[i].R)), binary.BigEndian, &theirs))
		}),
		each(len(values), func(i int) {
			check(struc.Pack(&stream, &values[i].R))
			check(struc.Unpack(&stream, &theirs))
		}))
	t := table{{"A big-endian record of 28 bytes", "ns", "pk ÷ it"}}
	for i, name := range []string{"pk", "encoding/binary", "struc"} {
		t.add("%s|%.0f|%.2f", name, c[i].ns, c[0].ns/c[i].ns)
	}
	t.print(b.out, "Plain layouts")
}
