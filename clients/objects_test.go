package clients_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/pkgen"
)

// A Replay has fields that take the names of the methods that copy it.
type Replay struct {
	Clone, CopyFrom bool
	Speed           float32 `pk:"min=0,max=1,bits=2"`
	Thing           Thing
	Anonymous       struct{ Bytes []byte }
	Tree            Tree
	Levels          shapes.RoughList
	Things          *Thing
	Forest          map[string]Tree
}

// The corpus copies every kind of value. This tests what it cannot: methods of unions,
// misuse, values that cannot be sent, and the depth that IL2CPP allows.
func TestCSharpObjects(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Tokens.cs", "cs/Objects.cs")
	api := oddAPI()
	api.Types = []any{Replay{}}
	require.NoError(t, pkgen.Write(api, pkgen.CSharp(w.path("Objects.pk.cs"), "Corpus")))
	program := w.compile("-define:ENABLE_IL2CPP")
	for _, runtime := range runtimes {
		w.run(runtime, program)
	}
	w.analyze()
}
