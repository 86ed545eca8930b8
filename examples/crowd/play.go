package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/pkwire/pk/replica"
)

// currentTicks is how many ticks behind a bot may be, and still count as current. It
// covers the link's delay and a lost packet.
const currentTicks = 4

// A game is the server, and the bots that are watched.
type game struct {
	world    *replica.World[uint16, Entity]
	entities []Entity
	bots     []*bot
	fail     context.CancelCauseFunc // ends the run

	ticker    *time.Ticker
	tick      uint32
	tickTimes []time.Duration
}

// A result is what was seen in one stage.
type result struct {
	behind    []uint32      // ticks, for each bot in each tick
	recovered int           // bots that were current for a whole second, with no entity waiting
	recovery  time.Duration // until that second began, for the slowest of them
	rate      float64       // bytes a second for each bot
}

func (g *game) play(ctx context.Context, s stage) (r result, err error) {
	bytesBefore := make([]float64, len(g.bots))
	for i, b := range g.bots {
		b.enter(s)
		bytesBefore[i] = b.bytesSent()
	}

	streaks := make([]int, len(g.bots)) // of ticks in which each bot was current, up to a second
	start := time.Now()
	if s.learns {
		go func() {
			if _, err := g.world.Learn(ctx, 3*ticksPerSecond); err != nil {
				g.fail(err)
			}
		}()
	}
	for time.Since(start) < s.duration || s.learns && slices.ContainsFunc(g.bots, (*bot).lacksModel) {
		if err := errors.Join(context.Cause(ctx), g.step()); err != nil {
			return r, err
		}
		<-g.ticker.C
		for i, b := range g.bots {
			behind := g.tick - b.receiver.Tick()
			r.behind = append(r.behind, behind)
			if streaks[i] == ticksPerSecond {
				continue
			}
			streaks[i]++
			if behind > currentTicks || b.sender.Stats().Waiting > 0 {
				streaks[i] = 0
			}
			if streaks[i] == ticksPerSecond {
				r.recovered++
				r.recovery = max(time.Since(start)-time.Second, 0)
			}
		}
	}

	for i, b := range g.bots {
		rate := (b.bytesSent() - bytesBefore[i]) / time.Since(start).Seconds()
		r.rate += rate / float64(len(g.bots))
		if b.usualRate == 0 {
			b.usualRate = rate
		}
	}
	return r, nil
}

// step is one tick of the server: it commits the world, and sends each bot its part.
func (g *game) step() error {
	g.tick++
	for id := range g.entities {
		g.entities[id] = entityAt(uint16(id), g.tick)
	}
	for _, b := range g.bots {
		b.visible = visibleFrom(b.visible[:0], g.entities[b.followed.Load()].At, g.entities)
	}

	start := time.Now()
	err := g.world.Commit(g.entities)
	for _, b := range g.bots {
		err = errors.Join(err, b.sender.Send(b.visible, budget), b.conn.Flush())
	}
	g.tickTimes = append(g.tickTimes, time.Since(start))
	return err
}

func report(out io.Writer, g *game, stages []stage, results []result) error {
	var verified int64
	for _, b := range g.bots {
		verified += b.verified.Load()
	}
	slices.Sort(g.tickTimes)
	fmt.Fprintf(out, "%d bots verified %d events of %d entities\n", len(g.bots), verified, population)
	fmt.Fprintf(out, "the server's median tick takes %v\n\n", g.tickTimes[len(g.tickTimes)/2].Round(time.Microsecond))

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "stage\tkbit/s a bot\tmedian behind\tworst behind\tcurrent")
	for i, r := range results {
		slices.Sort(r.behind)
		median := time.Duration(r.behind[len(r.behind)/2]) * tickInterval
		worst := time.Duration(slices.Max(r.behind)) * tickInterval
		current := "no bot"
		if r.recovered > 0 {
			current = fmt.Sprintf("%d of %d, within %.1f s", r.recovered, len(g.bots), r.recovery.Seconds())
		}
		fmt.Fprintf(table, "%s\t%.1f\t%d ms\t%d ms\t%s\n", stages[i].name, r.rate*8/1000, median.Milliseconds(), worst.Milliseconds(), current)
	}
	if err := table.Flush(); err != nil {
		return err
	}

	if last := len(stages) - 1; last > 0 && stages[last-1].learns {
		before, after := results[last-1].rate, results[last].rate
		fmt.Fprintf(out, "\nwith all headers, a bot takes %.0f bytes a second before the world learns, and %.0f after: %.2f of them\n", before, after, after/before)
	}
	return nil
}
