package schemalock_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/schemalock"
)

// lockThenCheck locks before, and checks after against it.
func lockThenCheck(t *testing.T, before, after any, opts ...pk.Option) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lock")
	require.NoError(t, schemalock.Write(path, []any{before}, opts...))
	require.NoError(t, schemalock.Check(path, []any{before}, opts...))
	require.Less(t, len(read(t, path)), 20_000)
	return schemalock.Check(path, []any{after}, opts...)
}

type turned[Q any] struct {
	Q Q `pk:"quat32"`
}

// onePipe lets two types take the same place in a lock.
func onePipe[T any]() *pipe.Protocol {
	return pipe.MustProtocol([]pipe.Declaration{pipe.Declare[T]("p", 1)})
}

func TestTheNamesOfARotationAreLocked(t *testing.T) {
	before := onePipe[turned[struct{ W, X, Y, Z float32 }]]()
	require.NoError(t, lockThenCheck(t, before, onePipe[turned[struct{ X, Y, Z, W float32 }]]()))
	require.NoError(t, lockThenCheck(t, before, onePipe[turned[struct{ W, I, J, K float32 }]]()))
	require.ErrorContains(t, lockThenCheck(t, before, onePipe[turned[struct{ S, X, Y, Z float32 }]]()), ".Q.")
	require.ErrorContains(t, lockThenCheck(t, before, onePipe[turned[struct{ A, B, C, D float32 }]]()), ".Q.")
}

func TestCasesMayShareAName(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[pk.Vector2](1), pk.Case[Vector2](2)))
	require.NoError(t, lockThenCheck(t, []any{}, []any{}, pk.WithRegistry(r)))
}

type Vector2 struct{ Name string }

func TestAProtocolLocksItsPipes(t *testing.T) {
	with := func(pipes ...pipe.Declaration) *pipe.Protocol {
		return pipe.MustProtocol(append(pipes, pipe.Declare[Player]("join", 0)))
	}
	before := with(pipe.Declare[string]("chat", 1))
	require.NoError(t, lockThenCheck(t, before, with(pipe.Declare[string]("say", 1), pipe.Declare[int]("new", 2).Since(3))))
	for problem, after := range map[string]*pipe.Protocol{
		"pipe was 1, is 2":   with(pipe.Declare[string]("chat", 2)),
		"was string,":        with(pipe.Declare[int]("chat", 1)),
		"removed; version 2": with(pipe.Declare[string]("chat", 1).Until(2)),
		`["new"]: was added`: with(pipe.Declare[string]("chat", 1), pipe.Declare[int]("new", 2)),
	} {
		require.ErrorContains(t, lockThenCheck(t, before, after), problem)
	}
}

// Each knot holds all the others, and differs from them by its type argument.
type knot[Leaf, T any] struct {
	Leaf Leaf
	Own  T
	A    *knot[Leaf, int8]
	B    *knot[Leaf, int16]
	C    *knot[Leaf, int32]
	D    *knot[Leaf, int64]
	E    *knot[Leaf, uint8]
	F    *knot[Leaf, uint16]
	G    *knot[Leaf, uint32]
	H    *knot[Leaf, uint64]
	I    *knot[Leaf, string]
}

func TestTypesThatHoldEachOtherMakeASmallLock(t *testing.T) {
	require.ErrorContains(t, lockThenCheck(t, onePipe[knot[bool, int8]](), onePipe[knot[float32, int8]]()), "Leaf: was bool")
}
