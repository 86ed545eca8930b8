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

// This file turns Go types into descriptions, which are all that a generator reads.

func (api *API) model() (*gen.Model, error) {
	in := gen.Input{Names: api.Names, Zeros: map[*desc.Marshaled][]byte{}}
	settings := bind.Resolve[func(*bind.Settings)](nil)
	if api.Protocol != nil {
		view, err := protocol.TableOf(api.Protocol).Newest()
		if err != nil {
			return nil, err
		}
		for _, b := range view.Bindings {
			if b != nil {
				maps.Copy(in.Zeros, b.MarshaledZeros())
			}
		}
		own := view.Scope.Settings
		if in.Protocol, settings.Registry = view.Describe(), own.Registry; own.HasVersion() {
			settings.Version = own.Version
		}
	}
	settings = bind.Extend(settings, api.Options)
	describe := func(t reflect.Type) (gen.Body, error) {
		if t == nil {
			return gen.Body{}, errors.New("a type or a call is nil")
		}
		b, err := settings.Bind(t, bind.Numbered)
		if err != nil {
			return gen.Body{}, err
		}
		maps.Copy(in.Zeros, b.MarshaledZeros())
		return gen.Body{Message: &b.Schema.Message, Version: b.Version}, nil
	}
	var errs []error
	for _, v := range api.Types {
		var t reflect.Type
		if v != nil {
			t = bind.MessageType(v)
		}
		body, err := describe(t)
		in.Messages, errs = append(in.Messages, body.Message), append(errs, err)
	}
	for _, c := range api.Calls {
		request, err := describe(c.request)
		reply, failed := describe(c.reply)
		in.Calls, errs = append(in.Calls, gen.Call{Path: c.path, Request: request, Reply: reply}), append(errs, err, failed)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	in.Source = gen.ReadSource
	return gen.NewModel(in)
}
