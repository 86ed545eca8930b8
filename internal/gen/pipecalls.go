package gen

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// A PipeCall is a call on the client's connection. It has nothing to do with a [Call],
// which goes by HTTP to a Connect service.
type PipeCall struct {
	Requests, Replies desc.Pipe
	Owner             Owner
}

// IsMadeByClient reports whether the client may make the call.
func (c PipeCall) IsMadeByClient() bool { return c.Requests.From.Allows(desc.Client) }

// IsAnsweredByClient reports whether the server may make the call.
func (c PipeCall) IsAnsweredByClient() bool { return c.Requests.From.Allows(desc.Server) }

// Carried returns the user's value that a pipe carries, as a whole message. The header
// that a call puts before the value is left to the runtime, so it declares no type.
func Carried(pipe desc.Pipe) *desc.Field {
	root := pipe.Message.Root
	if pipe.Call == nil {
		return root
	}
	fields := desc.Children(root.Type)
	value := fields[slices.IndexFunc(fields, func(f *desc.Field) bool { return f.Name == "Value" })]
	return &desc.Field{Type: value.Type, Presence: value.Presence, Align: value.Align}
}

// PipeCalls returns the calls of the protocol, by the rising code of their requests.
func (m *Model) PipeCalls() []PipeCall {
	var calls []PipeCall
	pipes := m.pipes()
	for _, requests := range pipes {
		if requests.Call == nil || requests.Call.IsReply {
			continue
		}
		twin := slices.IndexFunc(pipes, func(pipe desc.Pipe) bool { return pipe.Code == requests.Call.Twin })
		calls = append(calls, PipeCall{Requests: requests, Replies: pipes[twin], Owner: PipeOwner(requests)})
	}
	return calls
}

// checkPipeCalls refuses a call whose name gives its functions none.
func (m *Model) checkPipeCalls() {
	for _, call := range m.PipeCalls() {
		m.required(m.PipeName(call.Requests), call.Owner)
	}
}
