package clients_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

type (
	// A Latecomer has no key in version 1.
	Latecomer struct {
		ID   uint8 `pk:"key,since=2"`
		Kind uint8
	}
	// A Fossil has no key from version 3 on.
	Fossil struct {
		ID   uint8 `pk:"key,until=3"`
		Kind uint8
	}
	// A list of Wisps has no encoding in version 1, where its elements take no bits.
	Wisp struct {
		Glow uint8 `pk:"since=2"`
	}
)

// A game attaches all its receivers, whatever version it finds. Its first frame may be slow, too.
func TestMessagesThatSomeVersionsLack(t *testing.T) {
	r := pk.NewRegistry()
	check(pk.RegisterUnionIn[Thing](r, pk.Case[Crate](1).Until(3), pk.Case[*Torch](2).Since(2)))
	pipes := pipe.List(
		replica.Define[uint8, Latecomer]("latecomers", 1, 2).Since(2),
		replica.Define[string, Thing]("things", 3, 4),
		snapshot.Define[[]Wisp]("wisps", 5, 6).Since(2),
		pipe.Define[[]Wisp]("version", 7).Since(2).Until(3),
		pipe.DefineCall[Latecomer, *Wisp]("retired", 8, 9).Until(3),
		replica.Define[uint8, Fossil]("fossils", 10, 11).Until(3),
	)
	api := pkgen.API{Protocol: pipe.MustProtocol(pipes, pk.WithRegistry(r)), OldestVersion: 1, Calls: liveAPI.Calls}
	w := newWorkshop(t, "ts/rollback/versions.ts", "cs/Versions.cs")
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("odd.pk.ts")), pkgen.CSharp(w.path("Odd.pk.cs"), "Odd")))
	programs := map[string]string{"node": w.bundle("versions"), "dotnet": w.compile()}

	for version := 1; version <= 3; version++ {
		protocol := pipe.MustProtocol(pipes, pk.WithRegistry(r), pk.Version(version))
		server := must(pipe.NewServer(protocol, pipe.Config{Timeout: patience}))
		defer server.Close()
		_, port, _ := strings.Cut(must(server.ListenTCP(anyPort, nil)).String(), ":")
		for runtime, program := range programs {
			t.Run(fmt.Sprint(runtime, "-", version), func(t *testing.T) {
				client := workshop{t, w.dir}.command(runtime, program, port)
				input := must(client.StdinPipe())
				lines := start(t, client)

				// The C# program does not poll until its input ends.
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				conn, err := server.Accept(ctx)
				require.NoError(t, err)
				check(input.Close())
				go func() { _ = pipe.NewMux[int](protocol).Serve(ctx, conn, 0) }()
				require.Equal(t, fmt.Sprint(version), lastWord(t, lines))
			})
		}
	}
	w.checkTypeScript()
	w.analyze()
}
