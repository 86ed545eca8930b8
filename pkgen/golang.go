package pkgen

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/gogen"
	"github.com/pkwire/pk/internal/protocol"
)

// Go returns a file for the Go package in the folder of path, which makes pk quicker on the
// API's types, in all of their versions. No caller changes, and no byte or error does: pk
// finds the code by itself, and does without it for a type that has changed since.
//
// The comment at the top of the file lists whatever it leaves to pk, with the reason.
//
// If a field has been renamed or removed, the old file does not compile. The build tag
// nopkgen leaves it out, so this writes it again:
//
//	PK_GEN=write go test -tags nopkgen -count=1 .
func Go(path string) Target { return Target{path: path, isGo: true} }

// printGo returns the text of a Go target. It needs no model: unlike a client, it
// may leave a type out, and has no use for Names or OldestVersion.
func (api *API) printGo(t Target) (string, error) {
	if t.choices != (choices{}) {
		return "", errors.New("WithBigInts, WithVectors and WithRuntimeOf are not for Go")
	}
	file, err := gogen.NewFile(t.path)
	if err != nil {
		return "", err
	}
	settings := bind.Resolve[func(*bind.Settings)](nil)
	if api.Protocol != nil {
		table := protocol.TableOf(api.Protocol)
		newest, err := table.Newest()
		if err != nil {
			return "", err
		}
		for _, entry := range table.Entries() {
			if err := addLayouts(file, newest.Scope, entry.Type); err != nil {
				return "", fmt.Errorf("%q: %w", entry.Name, err)
			}
		}
		settings.Registry = newest.Scope.Settings.Registry
	}

	var types []reflect.Type
	for _, value := range api.Types {
		if value == nil {
			return "", errors.New("a type is nil")
		}
		types = append(types, bind.MessageType(value))
	}
	for _, call := range api.Calls {
		if call.request == nil {
			return "", errors.New("a call is nil")
		}
		types = append(types, call.request, call.reply)
	}
	scope := bind.Extend(settings, api.Options).Now()
	for _, typ := range types {
		if err := addLayouts(file, scope, typ); err != nil {
			return "", err
		}
	}
	return file.Source()
}

// addLayouts adds each layout that t has in some version. If t is the packet of a world or
// of snapshots, it also adds the state, which is encoded apart.
func addLayouts(file *gogen.File, scope *bind.Scope, t reflect.Type) error {
	changes, err := scope.Versions(t)
	if err != nil {
		return err
	}
	// A version may lack an encoding, as one before a union's first case does. But some version must have one.
	var last *bind.Binding
	for _, version := range slices.Concat([]int{0}, changes) {
		var b *bind.Binding
		b, err = scope.At(version).Bind(t, bind.Alone)
		if err == nil {
			file.Add(b.Plan, version)
			last = b
		}
	}
	if last == nil {
		return err
	}
	if state := gen.StateOf(last.Schema.Root.Type); state != nil {
		return addLayouts(file, scope, last.Schema.GoType(state.Type))
	}
	return nil
}
