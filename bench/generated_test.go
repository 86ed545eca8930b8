package main

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/pkwire/pk/bench/matrix"
	"github.com/pkwire/pk/bench/primitives"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/pkgen"
)

// To write these files again: PK_GEN=write go test -tags nopkgen -count=1 -run IsCurrent .

func TestGeneratedGoIsCurrent(t *testing.T) {
	own := pkgen.API{Types: []any{
		withCode[Tile]{}, withCode[PhysicsState]{}, withCode[Chat]{}, withCode[Person]{}, withCode[Snapshot]{},
		withCode[quantisedSnapshot]{}, withCode[MapRow]{}, withCode[gamedata.Frame]{},
	}}
	if err := pkgen.Check(own, pkgen.Go("pk_gen.go")); err != nil {
		t.Error(err)
	}
	rows := pkgen.API{Types: ordinaryValues()}
	for _, row := range matrix.Rows() {
		rows.Types = append(rows.Types, row.Struct.Zero, row.List.Zero)
	}
	if err := pkgen.Check(rows, pkgen.Go("matrix/pk_gen.go")); err != nil {
		t.Error(err)
	}
}

func ordinaryValues() (values []any) {
	for _, m := range matrix.Messages() {
		values = append(values, m.Zero)
	}
	return values
}

func TestCodeOfMusAndBencIsCurrent(t *testing.T) {
	for path, source := range map[string][]byte{
		"primitives_gen.go":        must(primitives.Source("main", Tile{}, PhysicsState{}, Chat{}, Person{}, Snapshot{}, MapRow{}, Frame{})),
		"matrix/primitives_gen.go": must(primitives.Source("matrix", ordinaryValues()...)),
	} {
		if os.Getenv("PK_GEN") == "write" {
			check(os.WriteFile(path, source, 0o666))
		}
		if !bytes.Equal(source, must(os.ReadFile(path))) {
			t.Errorf("%s is stale", path)
		}
	}
}

// The tables would be wrong if generated code served the rows that are meant to be without it.
func TestOnlyWrappedMessagesHaveGeneratedCode(t *testing.T) {
	isGenerated := func(v any) bool {
		return must(bind.Resolve[func(*bind.Settings)](nil).Bind(reflect.TypeOf(v), bind.Alone)).IsGenerated()
	}
	if isGenerated(Snapshot{}) || !isGenerated(withCode[Snapshot]{}) {
		t.Error("Snapshot has generated code, or its wrapper has none")
	}
}
