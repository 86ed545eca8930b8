package main

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/pkwire/pk/bench/matrix"
	"github.com/pkwire/pk/internal/gamedata"
)

func TestEveryContenderRoundTrips(t *testing.T) {
	for _, m := range append(generatedMessages(), gameMessages(gamedata.GenerateTiles(), gamedata.GenerateMatch(300))...) {
		t.Run(m.name, func(t *testing.T) {
			for _, c := range m.contenders() {
				if _, err := c.verify(); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestVerifyNoticesALoss(t *testing.T) {
	colourless := newContender("colourless", []Chat{{Color: 1}}, appendChat, func([]byte, *Chat) error { return nil })
	if _, err := colourless.verify(); err == nil {
		t.Error("a contender that loses a field passed")
	}
}

func TestALoadedServerLosesNoReliableMessage(t *testing.T) {
	result, err := loadServer(100, 5, time.Millisecond)
	if err != nil || result.events.Load() != 500 {
		t.Errorf("received %d of 500 messages: %v", result.events.Load(), err)
	}
}

func TestEveryServiceEchoes(t *testing.T) {
	for _, s := range services(pool(1, newSnapshot)) {
		if s.call(0); s.bytes.Load() == 0 {
			t.Errorf("%s moved no bytes", s.name)
		}
		s.stop()
	}
}

func TestEveryRowDecodesWhatItEncodes(t *testing.T) {
	var pools []func() matrix.Pool
	for _, row := range matrix.Rows() {
		pools = append(pools, row.Struct, row.List)
	}
	for _, m := range matrix.Messages() {
		pools = append(pools, m.Pool)
	}
	for i, pool := range pools {
		p := pool()
		for _, c := range []matrix.Coder{p.PK, p.Msgp} {
			if data, err := c.Encode(nil, p.Size-1); err != nil || c.Decode(data) != nil || c.Decode(data[:len(data)-1]) == nil {
				t.Errorf("pool %d: %v", i, err)
			}
		}
	}
}

func TestStraightLineCodeAgreesWithPK(t *testing.T) {
	compared := 0
	for _, row := range matrix.Rows() {
		for _, p := range []matrix.Pool{row.Struct(), row.List()} {
			for i := 0; i < p.Size && p.Straight.Encode != nil; i++ {
				data := must(p.PK.Encode(nil, i))
				check(p.PK.Decode(data))
				want := fmt.Sprint(p.Decoded())
				check(p.PK.Decode(must(p.PK.Encode(nil, (i+1)%p.Size))))
				check(p.Straight.Decode(data))
				if compared++; !bytes.Equal(data, must(p.Straight.Encode(nil, i))) || fmt.Sprint(p.Decoded()) != want {
					t.Fatalf("%s differs at value %d", row.Name, i)
				}
			}
		}
	}
	if compared == 0 {
		t.Error("no row has straight-line code")
	}
}
