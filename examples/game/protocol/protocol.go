// Package protocol is all that the game's server and its clients agree on.
package protocol

import (
	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// Join is a client's first message.
type Join struct {
	Name string `pk:"maxlen=48"`
}

// Welcome says which of the world's players is the client's.
type Welcome struct{ ID uint16 }

// Move is the way that a player wants to go. Clients send it again and again, since it may be lost.
type Move struct {
	X, Y float32 `pk:"min=-1,max=1,bits=8,clamp"`
}

// Chat is a line of text. The server fills in From.
type Chat struct {
	From string `pk:"maxlen=48"`
	Text string `pk:"maxlen=600"`
}

// A Player is a person, or a bot if it has no name.
type Player struct {
	ID   uint16     `pk:"key"`
	At   pk.Vector2 `pk:"min=0,max=2048,step=0.5"`
	Name string     `pk:"maxlen=48,omitzero"`
}

// The pipes, and the protocol that they make.
var (
	Joins    = pipe.Define[Join]("join", 1)
	Welcomes = pipe.Define[Welcome]("welcome", 2)
	Moves    = pipe.Define[Move]("move", 3).Unreliable()
	Chats    = pipe.Define[Chat]("chat", 4)
	Players  = replica.Define[uint16, Player]("players", 5, 6)

	Game = pipe.MustProtocol(pipe.List(Joins, Welcomes, Moves, Chats, Players), pk.Strict())
)
