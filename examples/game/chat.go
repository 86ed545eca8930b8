package main

import (
	"slices"
	"strings"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe"
)

const (
	lineInterval = ticksPerSecond / 4 // in ticks, so that nobody can flood the others
	maxWaiting   = 32                 // lines of one person
	maxHistory   = 100                // lines
)

// An outbox holds a person's lines until the tick posts them. The handler must
// not wait for that, since the person's moves arrive through the same loop.
type outbox struct {
	waiting     []protocol.Line
	posted      []uint32 // the IDs of the last lines, as many as a client can have unconfirmed
	nextPostAt  int      // a tick
	joinedAfter uint32   // the Serial of the last line before the person first joined
}

func (g *game) queueLine(p *person, line protocol.Line) error {
	switch {
	case slices.Contains(p.posted, line.ID):
		// The first confirmation was lost with an earlier connection.
		return protocol.Posted.Send(p.client.conn, line.ID)
	case line.ID != 0 && slices.Contains(p.waiting, line):
		return nil // It is confirmed when its turn comes.
	case len(p.waiting) == maxWaiting:
		return &pipe.CloseError{Reason: "you have sent too many lines at once"}
	}
	p.waiting = append(p.waiting, line)
	return nil
}

// postLines posts the oldest line of each person whose turn has come, even if the person has since left.
func (g *game) postLines() {
	for _, p := range g.people {
		if len(p.waiting) == 0 || g.tick < p.nextPostAt {
			continue
		}
		line := p.waiting[0]
		p.waiting = slices.Delete(p.waiting, 0, 1)
		p.nextPostAt = g.tick + lineInterval

		if text := strings.TrimSpace(line.Text); text != "" {
			g.broadcast(p.Name, text)
		}
		if line.ID != 0 {
			p.confirm(line.ID)
		}
	}
}

func (p *person) confirm(id uint32) {
	p.posted = append(p.posted, id)
	if len(p.posted) > maxWaiting {
		p.posted = slices.Delete(p.posted, 0, 1)
	}
	if p.client != nil {
		_ = protocol.Posted.Send(p.client.conn, id) // play reports a connection that has failed
	}
}

func (g *game) broadcast(from, text string) {
	g.serial++
	chat := protocol.Chat{Serial: g.serial, From: from, Text: text}
	g.history = append(g.history, chat)
	if len(g.history) > maxHistory {
		g.history = slices.Delete(g.history, 0, 1)
	}
	for _, p := range g.present() {
		_ = protocol.Chats.Send(p.client.conn, chat) // play reports a connection that has failed
	}
}

// sendMissedLines sends what was posted while a person was away.
func (g *game) sendMissedLines(p *person, heard uint32) error {
	for _, chat := range g.history {
		if chat.Serial <= max(heard, p.joinedAfter) {
			continue
		}
		if err := protocol.Chats.Send(p.client.conn, chat); err != nil {
			return err
		}
	}
	return nil
}
