package pk_test

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/pkwire/pk"
)

// An Optional has private state, as one from another package would.
type Optional[T any] struct {
	value T
	isSet bool
}

func (o Optional[T]) Pointer() *T {
	if !o.isSet {
		return nil
	}
	return &o.value
}

func OptionalOf[T any](p *T) (Optional[T], error) {
	if p == nil {
		return Optional[T]{}, nil
	}
	return Optional[T]{*p, true}, nil
}

func ExampleRegisterConversionIn() {
	registry := pk.NewRegistry()
	err := errors.Join(
		pk.RegisterConversionIn(registry, Optional[int].Pointer, OptionalOf[int]),
		pk.RegisterConversionIn(registry, Optional[string].Pointer, OptionalOf[string]),
	)
	if err != nil {
		panic(err)
	}

	type Guest struct {
		Level Optional[int] `pk:"min=1,max=60"`
		Clan  Optional[string]
	}
	data, err := registry.Marshal(Guest{Optional[int]{2, true}, Optional[string]{"Owls", true}})
	fmt.Printf("%q %v\n", data, err)
	// Output: "\a\x04Owls" <nil>
}

func ExampleRetagIn() {
	registry := pk.NewRegistry()
	if err := pk.RetagIn[sql.NullInt64](registry, "Int64", "varint,default=0"); err != nil {
		panic(err)
	}
	data, err := registry.Marshal(sql.NullInt64{Int64: 7, Valid: true})
	fmt.Printf("% x %v\n", data, err)
	// Output: 03 0e <nil>
}

func Example_steps() {
	type Buff struct {
		Gold     int           `pk:"min=0,max=5000,step=50"`
		Cooldown time.Duration `pk:"min=0s,max=1m,step=100ms,default=5s"`
		Expires  time.Time     `pk:"step=1s"`
	}
	data, err := pk.Marshal(Buff{1234, 2570 * time.Millisecond, time.Date(2030, 1, 2, 3, 4, 5, 999, time.UTC)})
	if err != nil {
		panic(err)
	}
	var got Buff
	err = pk.Unmarshal(data, &got)
	fmt.Println(len(data), got.Gold, got.Cooldown, got.Expires, err)
	// Output: 8 1250 2.6s 2030-01-02 03:04:05 +0000 UTC <nil>
}
