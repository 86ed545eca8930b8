package schemalock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/schemalock"
)

const released = "testdata/released.lock"

type Pet struct {
	Name  string `pk:"default=a cat"`
	Young *Pet
}

type Player struct {
	Level        uint8 `pk:"min=1,max=100"`
	Health, Mana uint8
	Pets         []Pet
	Admin        bool `pk:"since=2"`
}

func TestMain(m *testing.M) {
	if os.Getenv("PK_LOCK") != "" {
		fmt.Println("unset PK_LOCK: every release must read", released, "as it is")
		os.Exit(1)
	}
	m.Run()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestCheckWritesOnRequestAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "protocol.lock")
	require.ErrorContains(t, schemalock.Check(path, []any{Player{}}), "PK_LOCK=write")
	require.NoFileExists(t, path)

	t.Setenv("PK_LOCK", "write")
	require.NoError(t, schemalock.Check(path, []any{&Player{}, Player{}}))
	require.Equal(t, read(t, released), read(t, path))
}

func TestProtocol(t *testing.T) {
	if err := schemalock.Check("testdata/released.lock", []any{Player{}}); err != nil {
		t.Fatal(err)
	}
}

func TestSafeEdits(t *testing.T) {
	type Player struct {
		Speed  uint8 `pk:"since=3"`
		Rank   int   `pk:"min=1,max=100,clamp"` // renamed and widened
		Health uint8 `pk:"until=3"`
		Mana   uint8
		Pets   []Pet `pk:"maxlen=9"`
		Admin  bool  `pk:"since=2"`
	}
	require.NoError(t, schemalock.Check(released, []any{Player{}}))
}

func requireProblems(t *testing.T, err error, want ...string) {
	t.Helper()
	require.Error(t, err)
	lines := strings.Split(strings.ReplaceAll(err.Error(), "\t", ""), "\n")
	require.Equal(t, want, lines[1:len(lines)-1])
}

func TestChangedEncodings(t *testing.T) {
	type Pet struct {
		Name  string `pk:"omitzero"`
		Young *Pet
	}
	type Player struct {
		Level  uint8 `pk:"min=1,max=120"`
		Health uint16
		Mana   uint8
		Pets   []Pet
		Admin  bool `pk:"since=2,default=true"`
	}
	requireProblems(t, schemalock.Check(released, []any{Player{}}),
		"Player.Level: max was 100, is 120; version 1 to 2 packets would be misread",
		"Player.Health: was uint8, is uint16; version 1 to 2 packets would be misread",
		`Player.Pets[].Name: default was "a\x20cat", is not set, and omitzero was not set, is set; version 1 to 2 packets would be misread`,
		"Player.Admin: default was false, is true; version 2 packets would be misread")
}

func TestSwappedFields(t *testing.T) {
	type Player struct {
		Level        uint8 `pk:"min=1,max=100"`
		Mana, Health uint8
		Pets         []Pet
		Admin        bool `pk:"since=2"`
	}
	requireProblems(t, schemalock.Check(released, []any{Player{}}),
		"Player.Mana: came after Player.Health, and now comes before it; version 1 to 2 packets would be misread")
}

func TestAddedAndRemovedFields(t *testing.T) {
	type Player struct {
		Level  uint8 `pk:"min=1,max=100"`
		Health uint8
		Pets   []Pet
		Admin  bool `pk:"since=2"`
		Muted  bool `pk:"since=2"` // a version that has shipped
	}
	requireProblems(t, schemalock.Check(released, []any{Player{}}),
		"Player.Mana: was removed; version 1 to 2 packets would be misread",
		"Player.Muted: was added without a new since; version 2 packets would be misread")
}

func TestAddedAndRemovedMessages(t *testing.T) {
	requireProblems(t, schemalock.Check(released, []any{Pet{}}),
		"Player: is in the lock, but not among the messages", "Pet: is not in the lock yet")
}

func TestUnionCases(t *testing.T) {
	type (
		Walk  struct{ Steps uint8 }
		Run   struct{ Steps uint8 }
		Order struct{ Action any }
	)
	with := func(cases ...pk.UnionCase) pk.Option {
		r := pk.NewRegistry()
		require.NoError(t, pk.RegisterUnionIn[any](r, cases...))
		return pk.WithRegistry(r)
	}
	path, messages := filepath.Join(t.TempDir(), "lock"), []any{Order{}}
	walk, run := pk.Case[Walk](1), pk.Case[Run](2)
	require.NoError(t, schemalock.Write(path, messages, with(walk, run), pk.Version(4)))

	require.NoError(t, schemalock.Check(path, messages, with(walk, run, pk.Case[[]int](3).Since(5))))
	requireProblems(t, schemalock.Check(path, messages, with(walk, run, pk.Case[[]int](3).Since(4))),
		"Order.Action: codes was 1|2, is 1|2|3; version 4 packets would be misread",
		"Order.Action.([]int): was added without a new since; version 4 packets would be misread")
	requireProblems(t, schemalock.Check(path, messages, with(pk.Case[Walk](2), pk.Case[Run](1))),
		"Order.Action.(Run): came after Order.Action.(Walk), and now comes before it; version 1 to 4 packets would be misread")
}

func TestEditedFiles(t *testing.T) {
	check := func(text string) error {
		path := filepath.Join(t.TempDir(), "lock")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return schemalock.Check(path, []any{Player{}})
	}
	text := read(t, released)
	require.NoError(t, check("\ufeff"+strings.ReplaceAll(text, "\n", " \r\n")), "as Windows saves it")
	require.ErrorContains(t, check(""), "it ends early")
	require.ErrorContains(t, check(strings.Replace(text, "    .Mana", "<<<<<<< HEAD\n    .Mana", 1)), `line 8, "<<<<<<< HEAD"`)
	require.ErrorContains(t, check(strings.Replace(text, "    .Level", "        .Level", 1)), "line 6")
	for size := range len(text) - 1 {
		require.Error(t, check(text[:size]), "cut to %d bytes", size)
	}
}

func TestBadArguments(t *testing.T) {
	require.ErrorContains(t, schemalock.Check(released, nil), "no messages")
	require.ErrorContains(t, schemalock.Check(released, []any{nil}), "is nil")
	require.ErrorIs(t, schemalock.Check(released, []any{make(chan int)}), pk.ErrType)
	outer := Player{}
	type Player struct{}
	require.ErrorContains(t, schemalock.Check(released, []any{outer, Player{}}), "have one name")
}

func ExampleCheck() {
	type Player struct {
		Level        uint8 `pk:"min=1,max=120"` // it was 100
		Health, Mana uint8
		Pets         []Pet
		Admin        bool `pk:"since=2"`
	}
	fmt.Println(schemalock.Check("testdata/released.lock", []any{Player{}}))
	// Output:
	// schemalock: the messages do not match testdata/released.lock:
	// 	Player.Level: max was 100, is 120; version 1 to 2 packets would be misread
	// Change a field by retiring it with until=3 and adding another with since=3. To accept the types as they are, run with PK_LOCK=write
}
