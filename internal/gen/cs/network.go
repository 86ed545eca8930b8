package cs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints a client's connection, its receivers and its services.

func (p *printer) connection() {
	if p.Protocol == nil {
		return
	}
	game, _, _ := strings.Cut(p.Namespace, ".")
	owner := gen.Owner{Description: "the connection"}
	class := p.types.Claim(typeName(game+"Connection"), owner)
	members := p.types.Inner()
	members.Claim(class, owner) // a member cannot have the name of its class

	p.doc("A connection to the server, with an event for each pipe that it receives, and a method for each that it sends on.")
	base := "PkConnection"
	if p.RidingPipes() != nil {
		base = "PkRidingConnection"
	}
	p.out.Line("public sealed class %s : %s\n{", class, base)
	for _, pipe := range p.Protocol.Pipes {
		p.out.Line("private readonly PkPort<%s> port%d;", p.messageType(pipe), pipe.Code)
	}
	p.out.Raw("")
	p.doc("Starts to connect. Add handlers, and then call Poll in each frame.")
	p.out.Line("public %s(IPkTransport transport, PkOptions? options = null)", class)
	p.out.Raw(fmt.Sprintf("    : base(transport, options, %d)", p.Protocol.Version))
	p.out.Line("{")
	for _, pipe := range p.Protocol.Pipes {
		handler := "_ => { }"
		if pipe.From.Allows(desc.Server) {
			handler = "m => " + p.eventName(pipe) + "?.Invoke(m)"
			if pipe.Call != nil {
				handler = pipeCallHandler(pipe)
			}
		}
		limit := ""
		if pipe.MaxMessage > 0 {
			limit = fmt.Sprint(", maxBytes: ", pipe.MaxMessage-1)
		}
		p.out.Line("port%d = AddPort(%s, %[1]d, %#[3]x, isUnreliable: %t, %s, %s%s);",
			pipe.Code, gen.Quote(pipe.Name), pipe.Message.Fingerprint(), pipe.Unreliable, p.messageCodec(pipe), handler, limit)
	}
	p.startConnection()
	p.pipeCalls(members)
	for _, pipe := range p.Protocol.Pipes {
		if pipe.Call == nil {
			p.pipeMembers(pipe, members)
		}
	}
	for _, feed := range p.Feeds {
		for _, pipes := range feed.Pipes {
			p.attach(feed, pipes, members.Claim(p.pipeMethod("Receive", pipes.Updates), gen.PipeOwner(pipes.Updates)))
		}
	}
	p.out.Line("}\n")
}

// pipeMembers prints the event and the method of a pipe, as far as its direction allows.
func (p *printer) pipeMembers(pipe desc.Pipe, members *gen.Scope) {
	owner := gen.PipeOwner(pipe)
	message := p.typeOf(pipe.Message.Root.Type)
	if pipe.From.Allows(desc.Server) {
		p.doc("Raised for each message of " + owner.Description + ".")
		p.out.Line("public event %s? %s;\n", generic("Action", message), members.Claim(p.eventName(pipe), owner))
	}
	if pipe.From.Allows(desc.Client) {
		gather := "Gather"
		if pipe.Rides {
			gather = "base.GatherRider" // the event of a pipe may hide the name
		}
		p.doc("Adds a message to the next flush. It returns false unless the connection is open.")
		p.out.Line("public bool %s(%s message) => %s(port%d, message);\n", members.Claim(p.pipeMethod("Send", pipe), owner), message, gather, pipe.Code)
	}
}

// A receiver is the code that makes and feeds the object which receives a feed.
type receiver struct {
	class       string
	method      string // of PkCodecs, which makes the object
	parameters  string // of that method
	arguments   string // that pass those parameters on
	fields      string // of a message m, as Receive takes them
	acknowledge string // the statement that fills ack
}

func (p *printer) receiver(feed gen.Feed) receiver {
	state := p.typeOf(feed.State.Type)
	if !feed.IsWorld {
		return receiver{
			class:       "PkSnapshots<" + state + ">",
			method:      "New" + feed.Name + "Snapshots",
			fields:      "m.Seq, m.Back, m.Data",
			acknowledge: "ack.Seq = receiver.Seq;",
		}
	}
	class := "PkWorld"
	if feed.Learns {
		class = "PkLearningWorld"
	}
	return receiver{
		class:       fmt.Sprintf("%s<%s, %s>", class, p.typeOf(gen.KeyType(feed.State.Type)), state),
		method:      "New" + feed.Name + "World",
		parameters:  "int maxEntities = 65536",
		arguments:   "maxEntities",
		fields:      "m.Sender, m.Seq, m.Back, m.Coding, m.Tick, m.Data",
		acknowledge: "(ack.Sender, ack.Seq, ack.Missed) = receiver.Ack;",
	}
}

// attach prints the method that ties a feed's receiver to the connection.
func (p *printer) attach(feed gen.Feed, pipes gen.FeedPipes, name string) {
	r := p.receiver(feed)
	p.doc("Attaches a receiver to the pipe " + gen.Quote(pipes.Updates.Name) + ", and acknowledges what it gets. Call it once.")
	p.out.Line("public %s %s(%s)\n{", r.class, name, r.parameters)
	arguments := r.arguments
	if p.HasVersions() {
		_, last := p.VersionsOf(pipes.Updates)
		arguments = strings.TrimPrefix(fmt.Sprint(arguments, ", version: ", last), ", ")
	}
	p.out.Line("var receiver = PkCodecs.%s(%s);\nvar ack = %s;", r.method, arguments, p.fresh(pipes.Acks.Message.Root.Type))
	if pipes.Learning != nil {
		p.attachModels(pipes.Learning, r)
	}
	p.out.Line("%s += m =>\n{", p.eventName(pipes.Updates))
	p.adoptVersion(r)
	p.out.Line("receiver.Receive(%s);", r.fields)
	p.out.Line("%s\n%s(ack);\n};\nreturn receiver;\n}\n", r.acknowledge, p.pipeMethod("Send", pipes.Acks))
}

// adoptVersion prints the start of a handler that feeds a receiver. The game may attach the
// receiver before the handshake has settled the version.
func (p *printer) adoptVersion(r receiver) {
	if p.HasVersions() {
		adopt := fmt.Sprintf("receiver.Adopt(PkCodecs.%s(version: base.Version));", r.method)
		p.out.Lines(p.If("receiver.Version != base.Version", []string{adopt}))
	}
}

func (p *printer) feeds() {
	methods := p.types.Inner()
	for _, feed := range p.Feeds {
		r := p.receiver(feed)
		branches := gen.Branches(p.States(feed), func(state *desc.Field) string { return p.newReceiver(feed, state) })
		p.doc("Returns a receiver that is tied to no connection.")
		p.out.Line("public static %s %s(%s)\n{", r.class, methods.Claim(r.method, gen.TypeOwner(feed.State.Type)), p.versionParameter(r.parameters))
		p.out.Line("%s\n}\n", firstOf("version", "\n", branches))
	}
}

// newReceiver returns the statements that return a receiver for one layout of a feed's state.
func (p *printer) newReceiver(feed gen.Feed, state *desc.Field) string {
	if state == nil {
		return noLayout + ";"
	}
	arguments := p.pinned(p.codec(feed.State, feed.Name))
	if feed.IsWorld {
		arguments += ", v => " + p.keyOf(state.Type, "v") + ", maxEntities"
	}
	forms := ""
	if feed.Learns {
		forms = p.formsDeclaration(state)
		arguments += fmt.Sprintf(", %#x, forms", gen.EntityFingerprint(state))
	}
	shapes := strings.Join(gen.Map(gen.Table(state), p.record), ",\n")
	return fmt.Sprintf("PkShape[] shapes =\n{\n%s,\n};\n%sreturn new(shapes, %s);", shapes, forms, arguments)
}

// keyOf returns the key of the entity x. The expression throws if the entity is nil.
func (p *printer) keyOf(t desc.Type, x string) string {
	const refusal = `throw PkException.Invalid("the entity is nil")`
	holder := strings.TrimSuffix(x, ".Value") // starts the name of each new variable
	if union, ok := t.(*desc.Union); ok {
		key := refusal
		for i, c := range slices.Backward(union.Cases) {
			variable := fmt.Sprint(holder, "Case", i)
			key = fmt.Sprintf("%s is %s %s ? %s : %s", x, p.caseName(t, c.Field), variable, p.keyOf(c.Field.Type, variable+".Value"), key)
		}
		return "(" + key + ")"
	}
	if pointer, ok := t.(*desc.Pointer); ok {
		variable := holder + "Target"
		return fmt.Sprintf("(%s is { } %s ? %s : %s)", x, variable, p.keyOf(pointer.Elem.Type, unboxed(pointer, variable)), refusal)
	}
	return p.walker.Key(t, x)
}

// record returns the object for one shape or place of a table.
func (p *printer) record(r gen.Record) string {
	return "new() { " + gen.Join(r, func(property gen.Property) string { return gen.Pascal(property.Name) + " = " + p.property(property) }) + " }"
}

func (p *printer) property(property gen.Property) string {
	switch v := property.Value.(type) {
	case gen.Word:
		enum := "Pk" + gen.Pascal(property.Name)
		if property.Name == "kind" {
			enum = "PkShapeKind"
		}
		return enum + "." + gen.Pascal(string(v))
	case gen.Int, gen.Code:
		return fmt.Sprint(v)
	case gen.Ints:
		return p.constant("int[]", "Indexes", "{ "+gen.Join(v, gen.Decimal)+" }")
	case gen.Bytes:
		return p.bytes(string(v))
	case gen.Codes:
		return p.constant("ulong[]", "List", "{ "+gen.Join(v, gen.Decimal)+" }")
	case gen.Places:
		return "new PkPlace[] { " + gen.Join(v, p.record) + " }"
	case gen.Reading:
		// Only the reading matters, so the value goes straight back among the spares.
		read := p.ReadValue(alone(&desc.Field{Type: v.Translated}, p.obtain(v.Translated)))
		if p.HasVersions() {
			return fmt.Sprintf("r => r.In(version).Retire(%s, %s)", p.kindOf(v.Translated), read)
		}
		return fmt.Sprintf("r => r.Retire(%s, %s)", p.kindOf(v.Translated), read)
	case gen.Flag:
	}
	return "true"
}

func (p *printer) services() {
	for _, service := range p.Services {
		class := p.types.Claim(typeName(service.Name+"Client"), service.Owner)
		p.doc("The client of a Connect service.")
		p.out.Line("public sealed class %s : PkService\n{", class)
		p.doc("Takes the service's base URL.")
		p.out.Line("public %s(global::System.Net.Http.HttpClient http, string url)", class)
		p.out.Raw("    : base(http, url)")
		p.out.Line("{\n}\n")
		for _, m := range service.Methods {
			p.method(m)
		}
		p.out.Line("}\n")
	}
}

func (p *printer) method(m gen.Method) {
	request, reply := m.Request.Root, m.Reply.Root
	p.doc("Calls " + m.Path + ".")
	p.out.Line("public %s %sAsync(%s request, global::System.Threading.CancellationToken cancel = default) =>",
		generic("Task", p.typeOf(reply.Type)), m.Name, p.typeOf(request.Type))
	p.out.Raw(fmt.Sprintf("    Post(%s, PkCodecs.%s, %#x, PkCodecs.%s, PkCodecs.%s, request, cancel);\n",
		gen.Quote(m.Path), p.bytes(string(m.Request.Prefix())), m.Reply.Check(),
		p.codec(request, p.BaseName(request.Type)), p.codec(reply, p.BaseName(reply.Type))))
}
