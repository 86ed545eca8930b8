// Package accepted has tags that are right, or that would be right after some other package had registered something.
package accepted

import (
	"math/big"
	"net/netip"
	"net/url"
	"sync"
	"time"
	"unsafe"
)

type OtherLibraries struct {
	A uint8 `pg:"-" pkl:"text" pb:"bytes"`
	B uint8 `gorm:"primaryKey" validate:"min=1,max=5" pkg:"key"`
	C uint8 `pkk:"bits=3" pk:""`
}

type Command interface{ Run() }

type Position struct{ X, Y float32 }

type Unregistered struct {
	Commands []Command `pk:"uint8,end=255"`
	At       Position  `pk:"key"`
	Events   chan int  `pk:"since=2"`
	Raw      unsafe.Pointer
}

type Stamped struct {
	_    struct{}  `pk:"layout=be"`
	When time.Time // right if times have a translator
	List List
}

// List would be wrong but for the layout that it takes from Stamped.
type List struct {
	Entries []Entry `pk:"end=0"`
}

type Entry struct {
	High uint8 `pk:"bits=4"`
	Low  uint8 `pk:"bits=4"`
}

type Marshalers struct {
	sync.Mutex `pk:"-"`
	Number     *big.Int   `pk:"text"`
	Links      []url.URL  `pk:"binary,maxlen=4|200"`
	Address    netip.Addr `pk:"omitzero"`
	embedded
}

type embedded struct {
	Level uint8 `pk:"bits=3"`
}

type Generic[T any, N ~bool] struct {
	Has    N
	Value  T      `pk:"float16,if=Has==true"`
	Values []T    `pk:"quat32"`
	Other  uint8  `pk:"if=Has==true"`
	Pair   Two[T] `pk:"min=0|0,max=1|1,bits=9"`
}

type Two[T any] struct{ A, B T }

// Strict would refuse these.
type Doubtful struct {
	Octal uint16 `pk:"bits=010"`
	_     [3]byte
}

type UUID [16]byte

// Another package may convert any of these.
type Unconverted struct {
	ID    UUID         `pk:"cstring"`
	Peers []netip.Addr `pk:"cstring,maxlen=3|40"`
}

type Stepped struct {
	Wait time.Duration `pk:"min=0s,max=1m,step=100ms,default=5s"`
	Size uint8         `pk:"step=2"`
	Data []byte        `pk:"count=Size*3-4"`
	Rest []uint16      `pk:"count=rest"`
}
