package integration_test

import (
	"context"
	"errors"
	"net"

	"github.com/pkwire/pk"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

const anyPort = "127.0.0.1:0"

func listen() net.Listener { return must(net.Listen("tcp", anyPort)) }

type (
	Order struct {
		Item  string
		Count int `pk:"min=1,max=64,default=1"`
	}
	Receipt struct{ Gold int }
)

func buy(_ context.Context, order *Order) (*Receipt, error) {
	if order.Item != "potion" {
		return nil, errors.New("out of stock")
	}
	return &Receipt{Gold: 20 * order.Count}, nil
}

// Probe is what the test services echo. The server adds Add to Level.
type Probe struct {
	Level   int `pk:"min=0,max=100"`
	Add     int
	Square  square
	Payload []byte
}

func echo(_ context.Context, p *Probe) (*Probe, error) {
	p.Level += p.Add
	return p, nil
}

// Defaults holds a default that is not zero in every field, so it would be
// misread as all zeros if its decoding were skipped.
type Defaults struct {
	Lives int    `pk:"default=3"`
	Name  string `pk:"default=guest"`
	Alive bool   `pk:"default=true"`
}

// A square can be sent through its translator alone.
type square struct{ file, rank int64 }

type squareTranslator struct{}

func (squareTranslator) ToBytes(w *pk.Writer, s square) error {
	w.WriteRangedInt(s.file, 0, 7)
	w.WriteRangedInt(s.rank, 0, 7)
	return nil
}

func (squareTranslator) FromBytes(r *pk.Reader) (square, error) {
	return square{r.ReadRangedInt(0, 7), r.ReadRangedInt(0, 7)}, nil
}

var registry = func() pk.Option {
	r := pk.NewRegistry()
	check(pk.RegisterIn[square](r, squareTranslator{}))
	return pk.WithRegistry(r)
}()
