// Package pkgen writes clients in TypeScript and C# from a program's Go types, and Go
// that makes pk quicker on those types. Call it from a test, where it sees all that the program registers:
//
//	func TestClients(t *testing.T) {
//		err := pkgen.Check(pkgen.API{Protocol: protocol}, pkgen.TypeScript("web/game.pk.ts"))
//		if err != nil {
//			t.Fatal(err)
//		}
//	}
//
// Run that with PK_GEN=write in the environment to write the client, and with
// -count=1, since go test does not notice a change outside its module.
package pkgen

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/gen/cs"
	"github.com/pkwire/pk/internal/gen/ts"
	"github.com/pkwire/pk/internal/gogen"
	"github.com/pkwire/pk/pipe"
)

// An API is all that a client is to know. Any part may be left out.
type API struct {
	// Protocol gives the client a connection.
	Protocol *pipe.Protocol

	// OldestVersion is the oldest version that the client speaks. The client speaks every
	// version from this to the newest, so it still plays after its server is rolled back. Its
	// types have the fields and cases of all those versions. With 0, it speaks only the newest.
	OldestVersion int

	// Types has a value of each type that no pipe or call carries, or a pointer to one.
	Types []any

	// Calls are the methods of Connect services. [Unary] makes each. The calls of
	// [pipe.DefineCall] are not listed here, since they are part of Protocol.
	Calls []Call

	// Options are for Types and Calls, on top of the protocol's registry and version.
	Options []pk.Option

	// Names gives things other names in the client, and changes no byte. Where two
	// names clash, the error gives the entry to add. A key is one of:
	//
	//	chat.Message      a type or a constant; also as example.com/game/chat.Message
	//	chat.Message.ID   a field
	//	chat.Event.2      the case of a union that has that code
	//	pipe chat.ack     a pipe, or a call of pipe.DefineCall
	//	/Shop, /Shop/Buy  a service, and a call
	Names map[string]string
}

// A Call is a method of a Connect service. [Unary] makes one.
type Call struct {
	path           string
	request, reply reflect.Type
}

// Unary returns the call at a path such as "/Shop/Buy".
func Unary[Request, Reply any](path string) Call {
	return Call{path, reflect.TypeFor[Request](), reflect.TypeFor[Reply]()}
}

// A Target is a file to write, in one language.
type Target struct {
	path  string
	print func(*gen.Model, *choices) (string, error)
	isGo  bool
	choices
}

type choices struct {
	bigInts bool
	vectors Vectors
	shared  string
}

// TypeScript returns a module that imports nothing.
func TypeScript(path string) Target {
	return Target{path: path, print: func(m *gen.Model, c *choices) (string, error) {
		if c.vectors != 0 || c.shared != "" {
			return "", errors.New("WithVectors and WithRuntimeOf are for C# alone")
		}
		return ts.Print(m, c.bigInts)
	}}
}

// CSharp returns a file in C# 9 for .NET Standard 2.1, with all of its types in one namespace.
func CSharp(path, namespace string) Target {
	return Target{path: path, print: func(m *gen.Model, c *choices) (string, error) {
		if c.bigInts {
			return "", errors.New("WithBigInts is for TypeScript alone")
		}
		return cs.Print(m, cs.Options{Namespace: namespace, Vectors: cs.Vectors(c.vectors), Runtime: c.shared})
	}}
}

// WithBigInts returns the TypeScript target t with Go's int and uint as bigint.
// Without it they are numbers, and a value past 2⁵³ is refused.
func (t Target) WithBigInts() Target {
	t.bigInts = true
	return t
}

// Vectors names an engine's types for pk's vectors and quaternion.
type Vectors uint8

// The engines. Without one, a client has types of its own, such as PkVector3.
const (
	UnityEngine    = Vectors(cs.UnityEngine)
	Godot          = Vectors(cs.Godot)
	SystemNumerics = Vectors(cs.SystemNumerics)
)

// WithVectors returns the C# target t with an engine's types. No axis is flipped.
func (t Target) WithVectors(engine Vectors) Target {
	t.vectors = engine
	return t
}

// WithRuntimeOf returns the C# target t without a runtime of its own. It uses the
// runtime of another generated file, which is in the given namespace.
func (t Target) WithRuntimeOf(namespace string) Target {
	t.shared = namespace
	return t
}

// Write writes each target. If any target cannot be generated, it writes none.
func Write(api API, targets ...Target) error {
	return forFiles(api, targets, func(path string, text []byte) error {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return os.WriteFile(path, text, 0o666)
	})
}

// Check fails if a target is not what [Write] would write, line endings aside.
// If PK_GEN=write is in the environment, it calls Write instead.
func Check(api API, targets ...Target) error {
	if os.Getenv("PK_GEN") == "write" {
		return Write(api, targets...)
	}
	how := "run with PK_GEN=write to write it, as in PK_GEN=write go test -count=1 ."
	if slices.ContainsFunc(targets, func(t Target) bool { return t.isGo }) {
		how = "run with PK_GEN=write to write it, as in " + gogen.Command
	}
	return forFiles(api, targets, func(path string, want []byte) error {
		text, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%w; %s", err, how)
		}
		// Git or an editor on Windows may have added a byte order mark, and changed line endings.
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		if !bytes.Equal(want, text) {
			return fmt.Errorf("%s is stale; %s", path, how)
		}
		return nil
	})
}

// forFiles generates every target, and only then calls do for each.
func forFiles(api API, targets []Target, do func(path string, text []byte) error) error {
	if len(targets) == 0 {
		return errors.New("pkgen: there is no target")
	}
	var model *gen.Model
	var err error
	if slices.ContainsFunc(targets, func(t Target) bool { return !t.isGo }) {
		model, err = api.model()
	}
	if err != nil {
		return fmt.Errorf("pkgen: %w", err)
	}
	texts := make([]string, len(targets))
	for i, t := range targets {
		switch {
		case t.isGo:
			texts[i], err = api.printGo(t)
		case t.print == nil:
			return errors.New("pkgen: a zero Target has no language; make one with TypeScript, CSharp or Go")
		default:
			texts[i], err = t.print(model, &t.choices)
		}
		if err != nil {
			return fmt.Errorf("pkgen: %s: %w", t.path, err)
		}
	}
	var errs []error
	for i, t := range targets {
		if err := do(t.path, []byte(texts[i])); err != nil {
			errs = append(errs, fmt.Errorf("pkgen: %w", err))
		}
	}
	return errors.Join(errs...)
}
