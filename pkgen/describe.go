package pkgen

import (
	"errors"
	"maps"
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/protocol"
)

// A describer turns Go types into descriptions, which are all that a generator reads.
type describer struct {
	input    gen.Input
	settings bind.Settings // for the types that no pipe carries
	errs     []error
}

func (api *API) model() (*gen.Model, error) {
	d := describer{
		input:    gen.Input{Names: api.Names, Zeros: map[*desc.Marshaled][]byte{}, Source: gen.ReadSource},
		settings: bind.Resolve[func(*bind.Settings)](nil),
	}
	if api.Protocol != nil {
		if err := d.addProtocol(protocol.TableOf(api.Protocol)); err != nil {
			return nil, err
		}
	}
	d.settings = bind.Extend(d.settings, api.Options)
	for _, value := range api.Types {
		var t reflect.Type
		if value != nil {
			t = bind.MessageType(value)
		}
		d.input.Messages = append(d.input.Messages, d.describe(t).Message)
	}
	for _, call := range api.Calls {
		d.input.Calls = append(d.input.Calls, gen.Call{Path: call.path, Request: d.describe(call.request), Reply: d.describe(call.reply)})
	}
	if d.errs != nil {
		return nil, errors.Join(d.errs...)
	}
	return gen.NewModel(d.input)
}

// addProtocol describes the newest version of a protocol. The API's other types inherit
// the protocol's registry, and its version if it has a fixed one.
func (d *describer) addProtocol(table *protocol.Table) error {
	view, err := table.Newest()
	if err != nil {
		return err
	}
	d.input.Protocol = view.Describe()
	for _, binding := range view.Bindings {
		if binding != nil {
			maps.Copy(d.input.Zeros, binding.MarshaledZeros())
		}
	}
	own := view.Scope.Settings
	d.settings.Registry = own.Registry
	if own.HasVersion() {
		d.settings.Version = own.Version
	}
	return nil
}

// describe returns the description of t. If there is none, it notes why.
func (d *describer) describe(t reflect.Type) gen.Body {
	if t == nil {
		d.errs = append(d.errs, errors.New("a type or a call is nil"))
		return gen.Body{}
	}
	binding, err := d.settings.Bind(t, bind.Numbered)
	if err != nil {
		d.errs = append(d.errs, err)
		return gen.Body{}
	}
	maps.Copy(d.input.Zeros, binding.MarshaledZeros())
	return gen.Body{Message: &binding.Schema.Message, Version: binding.Version}
}
