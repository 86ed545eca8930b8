//go:build unix

package main

import (
	"flag"

	"github.com/pkwire/pk/replica"
)

func init() {
	flag.BoolFunc("learned", "use a model", func(string) error {
		var model replica.Model
		prepareGame = func(g *game) { model = train(g) }
		prepareSender = func(s *replica.Sender[uint16, creature]) { check(s.Use(model)) }
		prepareReceiver = func(r *replica.Receiver[uint16, creature]) { check(r.Use(model)) }
		return nil
	})
}

func train(g *game) replica.Model {
	learner := must(replica.NewLearner[uint16, creature]())
	for range 100 {
		g.move()
		check(learner.Observe(g.creatures))
	}
	return must(learner.Model())
}
