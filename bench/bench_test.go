package main

import (
	"bytes"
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

func TestAModelHalvesTheCrowd(t *testing.T) {
	crowd := recordCrowd(200, 2)
	model := crowd.train()
	if ratio := crowd.play(&model).meanBytes / crowd.play(nil).meanBytes; ratio > 0.5 {
		t.Errorf("the crowd takes %.2f of its bytes", ratio)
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

func TestGeneratedCodeAgreesWithTheStepsOnEveryRow(t *testing.T) {
	messages := matrix.Messages()
	for _, row := range matrix.Rows() {
		messages = append(messages, row.Struct, row.List)
	}
	for _, m := range messages {
		p := m.Pool()
		for i := 0; i < p.Size; i += 16 {
			data := must(p.Steps.Encode(nil, i))
			check(p.Steps.Decode(data))
			check(p.Generated.Decode(data))
			if !bytes.Equal(data, must(p.Generated.Encode(nil, i))) || !equalValues(&p.Steps.Target, &p.Generated.Target) {
				t.Fatalf("%s differs at value %d", m.Name, i)
			}
		}
		for _, c := range []matrix.Coder{p.Steps, p.Generated, p.Msgp} {
			if data, err := c.Encode(nil, p.Size-1); err != nil || c.Decode(data) != nil || c.Decode(data[:len(data)-1]) == nil {
				t.Errorf("%s: %v", m.Name, err)
			}
		}
	}
}

func TestPeersLoseNothingOfOrdinaryMessages(t *testing.T) {
	for _, m := range matrix.Messages() {
		p := m.Pool()
		for library, c := range map[string]matrix.Coder{"msgp": p.Msgp, "mus-go": p.Primitives["mus-go"], "benc": p.Primitives["benc"]} {
			for i := range 50 {
				check(c.Decode(must(c.Encode(nil, i))))
				if sent := p.Value(i); !equalValues(&sent, &c.Target) {
					t.Fatalf("%s changes value %d of %s", library, i, m.Name)
				}
			}
		}
	}
}
