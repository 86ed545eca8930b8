package ledger

import "github.com/pkwire/pk"

// A Ledger would lose its private state if it had no translator.
type Ledger struct {
	Owner string
	gold  int
}

func (Ledger) MarshalText() ([]byte, error) { return nil, nil }
func (*Ledger) UnmarshalText([]byte) error  { return nil }

func Register(t pk.Translator[Ledger]) error { return pk.Register(t) }
