package registers

import "github.com/pkwire/pk/pkvet/testdata/registers/ledger"

type Ledger = ledger.Ledger
