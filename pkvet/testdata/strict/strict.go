package strict // want package:"registers .*ledger.Ledger"

import (
	"math/big"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkvet/testdata/registers"
)

type Purse struct {
	Owner string
	gold  int
}

func (Purse) MarshalText() ([]byte, error) { return nil, nil }
func (*Purse) UnmarshalText([]byte) error  { return nil }

type Doubts struct {
	Octal  uint16  `pk:"bits=010"`             // want `bits=010 is octal`
	Quoted string  `pk:"default='guest'"`      // want `quotes are part of the string`
	Narrow uint16  `pk:"uint16,min=0,max=100"` // want `takes 7 bit`
	_      [3]byte // want `takes no bytes`
	Purse  Purse   // want `unexported state is lost`
	Sent   Purse   `pk:"text"`
	Big    big.Int `pk:"text"`
	Ledger registers.Ledger
	Plain  Plain
}

type Plain struct {
	_      struct{} `pk:"layout=le"`
	Padded Padded
}

// In a plain layout, a blank field is padding.
type Padded struct {
	_    [3]byte
	Size uint16 `pk:"be"`
}

type Untagged struct {
	Size uint16 `struc:"big"` // want `ignores the struc key`
}

var (
	_ = pk.MustCompile[Untagged]()
	_ = pk.MustCompile[Purse]() // want `unexported state is lost`
)
