package main

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
)

type (
	// Welcome tells a bot its number.
	Welcome struct{ Bot uint8 }

	// Move is a step in one of four directions.
	Move struct{ Direction uint8 }

	// Moved tells everyone where a bot is now.
	Moved struct {
		Bot uint8      `pk:"bits=4"`
		At  pk.Vector2 `pk:"min=-500,max=500,step=1"`
	}

	// Chat is what a bot says, and Said is how everyone hears it.
	Chat struct {
		Text string `pk:"maxlen=100"`
	}
	// Said is a Chat with its speaker.
	Said struct {
		Bot uint8
		Chat
	}
)

var protocol = pipe.MustProtocol([]pipe.Declaration{
	pipe.Declare[Welcome]("welcome", 0),
	pipe.Declare[Move]("move", 1),
	pipe.Declare[Moved]("moved", 2),
	pipe.Declare[Chat]("chat", 3),
	pipe.Declare[Said]("said", 4),
})

func (m Move) from(at pk.Vector2) pk.Vector2 {
	step := [...]pk.Vector2{{X: 1}, {Y: 1}, {X: -1}, {Y: -1}}[m.Direction%4]
	return pk.Vector2{X: at.X + step.X, Y: at.Y + step.Y}
}

// Each bot follows a script, so that every other can verify what it is told.

const ticksPerChat = 10

func scriptedMove(bot uint8, n int) Move { return Move{(bot + uint8(n/7)) % 4} }

func scriptedChat(bot uint8, n int) Chat { return Chat{fmt.Sprintf("bot %d, line %d", bot, n)} }
