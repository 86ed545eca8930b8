package main

import "time"

// These are the messages that every peer but protobuf shares. The blank fields
// put CBOR in array mode, and the directive does the same for msgp.

//msgp:tuple Tile Vector PhysicsState Chat Person Entity Snapshot MapTile MapRow IntVector Rotation Body Frame
//msgp:newtime

// Tile is mostly defaults.
type Tile struct {
	_          struct{} `cbor:",toarray"`
	Graphic1   int16    `pk:"int16,default=0"`
	Graphic2   int16    `pk:"int16,default=0"`
	Light      int32    `pk:"int32,default=-1"`
	CanWalkOn  bool     `pk:"bool,flag"`
	CanSeePast bool     `pk:"bool,flag,default=true"`
}

// Vector is a pk.Vector3 that the peers can be told about.
type Vector struct {
	_       struct{} `cbor:",toarray"`
	X, Y, Z float32
}

// PhysicsState is all floats.
type PhysicsState struct {
	_                               struct{} `cbor:",toarray"`
	Position, Velocity, Spin, Force Vector
}

// Chat is mostly one string.
type Chat struct {
	_     struct{} `cbor:",toarray"`
	Text  string
	Color uint8
}

// Person has a little of everything.
type Person struct {
	_           struct{} `cbor:",toarray"`
	Name, Phone string
	Born        time.Time
	Siblings    int
	Spouse      bool
	Money       float64
}

// Entity is an element of Snapshot.
type Entity struct {
	_                        struct{} `cbor:",toarray"`
	ID                       uint32
	Position                 Vector
	Yaw                      float32
	Health, Weapon           uint8
	Alive, Crouching, Firing bool
	Name                     string `pk:"omitzero"`
}

// Snapshot is a world of 64 entities.
type Snapshot struct {
	_        struct{} `cbor:",toarray"`
	Tick     uint32
	Entities []Entity
}

// MapTile is a tile of a real game.
type MapTile struct {
	_       struct{} `cbor:",toarray"`
	Blocked bool
	Ground  uint16 `pk:"bits=15"`
	Overlay uint16 `pk:"bits=15,default=0"`
	Object  uint16 `pk:"bits=15,default=0"`
	Roof    uint16 `pk:"bits=15,default=0"`
	Trigger int8   `pk:"min=-1,max=7,default=0"`
}

// MapRow is 100 tiles.
type MapRow struct {
	_     struct{} `cbor:",toarray"`
	Tiles []MapTile
}

// IntVector is the peers' gamedata.Vector.
type IntVector struct {
	_       struct{} `cbor:",toarray"`
	X, Y, Z int32
}

// Rotation is the peers' gamedata.Rotation.
type Rotation struct {
	_       struct{} `cbor:",toarray"`
	Largest uint8
	A, B, C uint32
}

// Body is the peers' gamedata.Body.
type Body struct {
	_                                     struct{} `cbor:",toarray"`
	Actor                                 uint16
	Kind                                  uint8
	Sleeping                              bool
	Position                              IntVector
	Rotation                              Rotation
	Velocity, Spin                        IntVector
	Throttle, Steer, Boost                uint8
	Handbrake, Boosting, Jumping, Dodging bool
}

// Frame is the peers' gamedata.Frame.
type Frame struct {
	_              struct{} `cbor:",toarray"`
	Number, TimeMS uint32
	Bodies         []Body
}
