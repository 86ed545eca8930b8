// Tradeword packs structs into single integers, for an engine whose messages
// carry only a fixed number of ints.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/pkwire/pk"
)

// Limits are the prices at which a market buys and sells.
type Limits struct{ Buy, Sell uint16 }

// An Offer takes all 32 bits.
type Offer struct {
	Wood, Stone, Gold int `pk:"min=0,max=1023"`
	Urgent, Repeat    bool
}

// If Offer outgrows its word, the program stops here, at start-up.
var offers = pk.MustCompileWord[Offer, uint32]()

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tradeword:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	word, err := pk.Pack32(Limits{Buy: 100, Sell: 60000})
	if err != nil {
		return err
	}
	var limits Limits
	if err := pk.Unpack32(word, &limits); err != nil {
		return err
	}
	fmt.Fprintf(out, "%#08x %+v\n", word, limits)

	if word, err = offers.Pack(Offer{Wood: 1, Stone: 2, Gold: 1023, Urgent: true}); err != nil {
		return err
	}
	offer, err := offers.Unpack(word)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%#08x %+v\n", word, offer)
	return nil
}
