package main

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/snapshot"
)

const bots = 8

type (
	// Login names the bot at the other end.
	Login struct {
		Bot uint8 `pk:"min=0,max=7"`
	}

	// Input is where a bot has steered to by a step of its script. It makes every earlier one worthless.
	Input struct {
		Step uint16
		At   pk.Vector2 `pk:"min=-500,max=500,step=1"`
	}

	// Chat is a line of text, which must arrive.
	Chat struct {
		Text string `pk:"maxlen=100"`
	}

	// State is the last input of each bot.
	State struct{ Bots [bots]Input }
)

var (
	logins   = pipe.Define[Login]("login", 0).FromClient()
	chats    = pipe.Define[Chat]("chat", 1).MaxBytes(101)
	inputs   = pipe.Define[Input]("input", 2).Unreliable().FromClient()
	states   = snapshot.Define[State]("state", 3, 4).FromServer()
	protocol = pipe.MustProtocol(pipe.List(logins, chats, inputs, states), pk.Strict())
)

// Each bot follows a script, so that every other can verify what it is told.

func scriptedInput(bot uint8, step uint16) Input {
	return Input{step, pk.Vector2{X: float32(int(step) * int(bot+1) % 500), Y: float32(step / 7 % 500)}}
}

func scriptedChat(bot uint8, step uint16) Chat {
	return Chat{fmt.Sprintf("bot %d at step %d", bot, step)}
}
