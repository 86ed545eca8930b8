package pkgen

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/protocol"
)

// A describer turns Go types into descriptions, which are all that a generator reads.
type describer struct {
	input    gen.Input
	catalog  *bind.Catalog
	settings bind.Settings // for the types that no pipe carries
	errs     []error
}

func (api *API) model() (*gen.Model, error) {
	catalog := bind.NewCatalog()
	d := describer{
		input:    gen.Input{Names: api.Names, Zeros: catalog.Zeros, Source: gen.ReadSource, Oldest: api.OldestVersion, Describe: catalog.Describe},
		catalog:  catalog,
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
	if err := d.checkVersions(); err != nil {
		return nil, err
	}
	return gen.NewModel(d.input)
}

// addProtocol describes each layout of a protocol that the client is to speak. The API's
// other types inherit the protocol's registry, and its version if it has a fixed one.
func (d *describer) addProtocol(table *protocol.Table) error {
	newest, err := table.Newest()
	if err != nil {
		return err
	}
	d.input.Protocol = d.describeView(newest)
	d.input.Newest = newest.Version
	if d.input.Oldest > 0 {
		for _, version := range newest.Changes().Layouts(d.input.Oldest, newest.Version) {
			view, err := newest.At(version)
			if err != nil {
				return fmt.Errorf("in version %d: %w", version, err)
			}
			d.input.Layouts = append(d.input.Layouts, d.describeView(view))
		}
	}
	own := newest.Scope.Settings
	d.settings.Registry = own.Registry
	if own.HasVersion() {
		d.settings.Version = own.Version
	}
	return nil
}

func (d *describer) describeView(view *protocol.View) *desc.Protocol {
	for _, binding := range view.Bindings {
		if binding != nil {
			d.catalog.Add(binding)
		}
	}
	return view.Describe()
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
	d.catalog.Add(binding)
	d.input.Newest = max(d.input.Newest, binding.Version)
	return gen.Body{Message: &binding.Schema.Message, Version: binding.Version}
}

// checkVersions refuses an OldestVersion that leaves no version, or no one newest version.
func (d *describer) checkVersions() error {
	oldest, newest := d.input.Oldest, max(d.input.Newest, 1)
	if d.input.Protocol != nil {
		newest = d.input.Protocol.Version
	}
	switch {
	case oldest == 0:
		return nil
	case oldest < 0 || oldest > newest:
		return fmt.Errorf("OldestVersion is %d, and must be from 1 to the newest version, which is %d", oldest, newest)
	case d.settings.HasVersion() && d.settings.Version < newest:
		return fmt.Errorf("with OldestVersion, Options cannot give version %d, which is before the protocol's version %d", d.settings.Version, newest)
	default:
		return nil
	}
}
