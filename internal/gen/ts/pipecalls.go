package ts

import (
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the calls on a client's connection. They sit on top of the ordinary
// send and on of their two pipes.

// messageType returns the type that the connection sends and receives on a pipe.
func (p *printer) messageType(pipe desc.Pipe) string {
	value := p.typeOf(gen.Carried(pipe).Type)
	if pipe.Call == nil {
		return value
	}
	return "PkPipeCallMessage<" + value + ">"
}

// messageCoders returns the functions that read and write the messages of a pipe.
func (p *printer) messageCoders(pipe desc.Pipe) (read, write string) {
	value := gen.Carried(pipe)
	read = p.reader(value)
	write = p.writer(value)
	if pipe.Call == nil {
		return read, write
	}
	part := fmt.Sprintf("{ name: %s, isReply: %t, maxBytes: %d }", gen.Quote(pipe.Name), pipe.Call.IsReply, pipe.Call.MaxValue)
	read = fmt.Sprintf("(input) => readPipeCall(input, %s, %s)", part, read)
	write = fmt.Sprintf("(output, message) => writePipeCall(output, message, %s, %s)", part, write)
	return read, write
}

// connectOptions returns the type of the options of connect.
func (p *printer) connectOptions() string {
	if p.PipeCalls() == nil {
		return "PkOptions"
	}
	return "PkOptions & PkPipeCallSettings"
}

// attachPipeCalls prints the part of connect that makes the connection ready for its calls.
func (p *printer) attachPipeCalls() {
	if p.PipeCalls() == nil {
		return
	}
	pairs := gen.Join(p.PipeCalls(), func(call gen.PipeCall) string {
		return fmt.Sprintf("[%s, %s]", gen.Quote(call.Requests.Name), gen.Quote(call.Replies.Name))
	})
	p.out.Line("attachPipeCalls(connection, [%s], options);", pairs)
}

func (p *printer) pipeCalls() {
	for _, call := range p.PipeCalls() {
		name := p.PipeName(call.Requests)
		requests := gen.Quote(call.Requests.Name)
		request := p.typeOf(gen.Carried(call.Requests).Type)
		reply := p.typeOf(gen.Carried(call.Replies).Type)
		if call.IsMadeByClient() {
			p.doc("Makes the call " + requests + " on the connection, and gives the server's reply.")
			p.out.Line("%s(connection: Connection, request: %s, options: PkPipeCallOptions = {}): Promise<%s> {", p.export("function", "call"+name, call.Owner), request, reply)
			p.out.Line("return pipeCallsOf(connection).call(%s, request, options);\n}\n", requests)
		}
		if call.IsAnsweredByClient() {
			p.doc("Makes handler answer the server's call " + requests + ". The server gets the text of a PkRefusal that it throws, and no other text.")
			p.out.Line("%s(connection: Connection, handler: (request: %s) => %s | Promise<%[3]s>): void {", p.export("function", "answer"+name, call.Owner), request, reply)
			p.out.Line("pipeCallsOf(connection).handle(%s, handler);\n}\n", requests)
		}
	}
}
