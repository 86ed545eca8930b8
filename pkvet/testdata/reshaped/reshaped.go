package reshaped // want package:`registers .*sql.NullInt64, .*reshaped.Cents`

import (
	"database/sql"
	"strconv"

	"github.com/pkwire/pk"
)

type (
	Cents  int64
	Points int64
)

func (c Cents) Text() string { return strconv.FormatInt(int64(c), 10) }

func parseCents(text string) (Cents, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	return Cents(n), err
}

type Bill struct {
	Prices []Cents `pk:"cstring"`
	Points Points  `pk:"cstring"` // want `does not apply`
}

// A Suit is converted through two generic functions.
type Suit uint8

type Card struct {
	Suit Suit `pk:"oneof=hearts|spades"`
}

var errSuit = sendByName[Suit]()

func sendByName[T ~uint8]() error { return convert[string, T](nil, nil) }

func convert[S, T any](to func(T) S, from func(S) (T, error)) error {
	return pk.RegisterConversion(to, from)
}

const sparse = "varint,default=0"

func register(r *pk.Registry, tag string) []error {
	return []error{
		pk.RegisterConversion(Cents.Text, parseCents),
		pk.Retag[sql.NullInt64]("Int64", sparse),
		pk.Retag[sql.NullInt64]("Valid", tag),
		pk.RetagIn[sql.NullInt64](r, "Int64", "defualt=0"), // want `did you mean "default"`
		pk.RetagIn[sql.NullInt64](r, "Valid", sparse),      // want `varint does not apply to a bool`
		pk.RetagIn[sql.NullInt64](r, "Int32", sparse),      // want `declares no field "Int32"`
		pk.RetagIn[sql.NullTime](r, "Time", "step=1s"),
		pk.RetagIn[sql.Null[Cents]](r, "V", "cstring"),
	}
}
