package main

import (
	"testing"
	"time"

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

func TestCrowdLosesNothing(t *testing.T) {
	const connections, ticks = 100, 5
	result, err := crowd(connections, ticks, time.Millisecond)
	if want := connections * ticks * (statesPerTick + 2); err != nil || result.received != want {
		t.Errorf("received %d of %d messages: %v", result.received, want, err)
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
