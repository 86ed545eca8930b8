package main

import (
	"testing"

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
