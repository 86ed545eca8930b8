package cs

import (
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints the calls on a client's connection. They sit on top of the ordinary
// ports of their two pipes.

// messageType returns the type that the port of a pipe sends and receives.
func (p *printer) messageType(pipe desc.Pipe) string {
	value := p.typeOf(gen.Carried(pipe).Type)
	if pipe.Call == nil {
		return value
	}
	return "PkPipeCallMessage<" + value + ">"
}

// messageCodec returns the codec of the port of a pipe.
func (p *printer) messageCodec(pipe desc.Pipe) string {
	value := gen.Carried(pipe)
	codec := "PkCodecs." + p.codec(value, p.BaseName(value.Type))
	if pipe.Call == nil {
		return codec
	}
	return fmt.Sprintf("PkPipeCalls.CodecOf(%s, isReply: %t, maxBytes: %d)", codec, pipe.Call.IsReply, pipe.Call.MaxValue)
}

// pipeCallHandler returns the handler of the port of a call's pipe, on which the server may send.
func pipeCallHandler(pipe desc.Pipe) string {
	if pipe.Call.IsReply {
		return fmt.Sprintf("m => calls.Receive(%d, m)", pipe.Code)
	}
	return fmt.Sprintf("Answer_%d", pipe.Code)
}

// pipeCalls prints the members that a connection has for its calls, if it has any.
func (p *printer) pipeCalls(members *gen.Scope) {
	if p.PipeCalls() == nil {
		return
	}
	shared := gen.Owner{Description: "a member that the connection has for its calls"}
	p.out.Line("private readonly PkPipeCalls calls = new PkPipeCalls();\n")
	p.doc("How many of this side's calls may wait, and how many of its handlers may run. It is 64 at first.")
	p.out.Line("public int %s { get => calls.MaxCalls; set => calls.MaxCalls = value; }\n", members.Claim("MaxCalls", shared))
	p.doc("How long each later call waits for its reply. It is 30 seconds at first, and a negative time is no limit.")
	p.out.Line("public global::System.TimeSpan %s { get => calls.Timeout; set => calls.Timeout = value; }\n", members.Claim("CallTimeout", shared))
	p.doc("Gives the name of a call of the server's that has failed here, and the cause, which the server is not told.")
	p.out.Line("public event %s? %s { add => calls.Failed += value; remove => calls.Failed -= value; }\n",
		generic("Action", "string, global::System.Exception"), members.Claim("AnswerFailed", shared))

	for _, call := range p.PipeCalls() {
		p.pipeCall(call, members)
	}

	p.doc("Handles what has arrived, flushes, and completes the tasks of calls. Call it in each frame.")
	p.out.Line("public override void Poll()\n{\ntry\n{\nbase.Poll();\n}\nfinally\n{\ncalls.Settle(this);\n}\n}\n")
	p.doc("Ends the connection without waiting, and fails the calls that wait.")
	p.out.Line("public override void Dispose()\n{\nbase.Dispose();\ncalls.Settle(this);\nglobal::System.GC.SuppressFinalize(this);\n}\n")
}

func (p *printer) pipeCall(call gen.PipeCall, members *gen.Scope) {
	name := gen.Quote(call.Requests.Name)
	request := p.typeOf(gen.Carried(call.Requests).Type)
	reply := p.typeOf(gen.Carried(call.Replies).Type)
	if call.IsMadeByClient() {
		method := members.Claim(p.pipeMethod("Call", call.Requests)+"Async", call.Owner)
		p.doc("Makes the call " + name + " on this connection. Its task completes within Poll, and the reply is yours to keep.")
		p.out.Line("public %s %s(%s request, global::System.Threading.CancellationToken cancel = default) =>", generic("Task", reply), method, request)
		p.out.Raw(fmt.Sprintf("    calls.Call<%s, %s>(this, %s, %d, request, m => Gather(port%d, m), cancel);\n",
			request, reply, name, call.Replies.Code, call.Requests.Code))
	}
	if call.IsAnsweredByClient() {
		code := call.Requests.Code
		handler := generic("Func", request+", "+generic("Task", reply))
		p.out.Line("private %s? handler%d;\n", handler, code)
		p.doc("Makes handler answer the server's call " + name + ". The server gets the text of a PkRefusal that it throws, and no other text.")
		p.out.Line("public void %s(%s handler) => handler%d = handler;\n", members.Claim(p.pipeMethod("Answer", call.Requests), call.Owner), handler, code)
		p.out.Line("private void Answer_%d(%s request) => calls.Answer(%s, request, handler%[1]d, m => Gather(port%[4]d, m));\n",
			code, p.messageType(call.Requests), name, call.Replies.Code)
	}
}
