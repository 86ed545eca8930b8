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

	// Token is a random number that the client keeps secret. Joining again with
	// the same token resumes the same player. A client that never rejoins sends 0.
	Token uint64

	// Heard is the Serial of the last Chat that the client has.
	// A player who resumes is sent the later lines.
	Heard uint32
}

// Welcome answers a Join.
type Welcome struct {
	ID      uint16 // the key of the client's own Player
	Resumed bool   // whether the server knew the token
}

// Move is the way that a player wants to go. Clients send it again and again,
// since it may be lost, and a player stops when no Move has come for a second.
type Move struct {
	X, Y float32 `pk:"min=-1,max=1,bits=8,clamp"`
}

// A Line is what a player has typed.
type Line struct {
	// ID is a random number. The server confirms it on the pipe "posted", and posts
	// a repeated line only once, so a client may resend after it has rejoined.
	// A client that never resends sends 0.
	ID   uint32
	Text string `pk:"maxlen=600"`
}

// Chat is a line that the server has posted.
type Chat struct {
	Serial uint32
	From   string `pk:"maxlen=48"`
	Text   string `pk:"maxlen=600"`
}

// A Zone is a part of the game with a world of its own.
type Zone uint8

// The zones.
const (
	ZoneMeadow Zone = iota
	ZoneCave
)

// Travel asks to be moved to a zone.
type Travel struct {
	To Zone `pk:"min=0,max=1"`
}

// A Color is the paint of a person's dot.
type Color uint8

// Each person starts white, and may buy the other colors.
const (
	ColorWhite Color = iota
	ColorGold
	ColorRose
	ColorLime
)

// An Order asks the shop for a color.
type Order struct {
	Color Color `pk:"min=0,max=3"`
}

// A Receipt answers an Order.
type Receipt struct{ Paid uint8 }

// A Player is a person, or a bot if it has no name.
type Player struct {
	ID    uint16     `pk:"key"`
	At    pk.Vector2 `pk:"min=0,max=2048,step=0.5"`
	Zone  Zone       `pk:"min=0,max=1"`
	Color Color      `pk:"min=0,max=3"`
	Coins uint16     `pk:"omitzero"`
	Name  string     `pk:"maxlen=48,omitzero"`
}

// The pipes, and the protocol that they make. Each pipe has a direction, and each
// pipe that strangers send on has a greatest size.
var (
	Joins    = pipe.Define[Join]("join", 1).FromClient().MaxBytes(64)
	Welcomes = pipe.Define[Welcome]("welcome", 2).FromServer()
	Moves    = pipe.Define[Move]("move", 3).Unreliable().FromClient().MaxBytes(2)
	Chats    = pipe.Define[Chat]("chat", 4).FromServer()
	Players  = replica.Define[uint16, Player]("players", 5, 6).FromServer().WithModels(12, 13).RidingAcks()
	Lines    = pipe.Define[Line]("line", 7).FromClient().MaxBytes(608)
	Posted   = pipe.Define[uint32]("posted", 8).FromServer()
	Travels  = pipe.Define[Travel]("travel", 9).FromClient().MaxBytes(1)
	Buy      = pipe.DefineCall[Order, Receipt]("buy", 10, 11).FromClient().MaxBytes(1)

	Game = pipe.MustProtocol(pipe.List(Joins, Welcomes, Moves, Chats, Players, Lines, Posted, Travels, Buy), pk.Strict())
)
