package cs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file prints a client's connection, its receivers and its services.

var connectionMembers = strings.Fields("AddPort Close Connected Disconnected Dispose Flush Gather Poll Stats Status")

// event returns the name of the event of a pipe.
func event(pipe desc.Pipe) string {
	name := pascal(gen.Pascal(pipe.Name))
	if name == "" {
		return fmt.Sprint("Pipe", pipe.Code)
	} else if slices.Contains(connectionMembers, name) || slices.Contains(inherited, name) || ownNames.MatchString(name) {
		return name + "Received"
	}
	return name
}

func sender(pipe desc.Pipe) string {
	return "Send" + cmp.Or(pascal(gen.Pascal(pipe.Name)), event(pipe))
}

func (p *printer) connection() {
	if p.Protocol == nil {
		return
	}
	game, _, _ := strings.Cut(p.Namespace, ".")
	class, members := p.names.Claim(typeName(game+"Connection"), "the connection"), gen.Namer{}
	members.Claim(class, "the connection")
	p.doc("A connection to the server, with an event and a method for each pipe.")
	p.out.Line("public sealed class %s : PkConnection\n{", class)
	for _, pipe := range p.Protocol.Pipes {
		p.out.Line("private readonly PkPort<%s> port%d;", p.typeOf(pipe.Message.Root.Type), pipe.Code)
	}
	p.out.Raw("")
	p.doc("Starts to connect. Add handlers, and then call Poll in each frame.")
	p.out.Line("public %s(IPkTransport transport, PkOptions? options = null)", class)
	p.out.Raw(fmt.Sprintf("    : base(transport, options, %d)", p.Protocol.Version))
	p.out.Line("{")
	for _, pipe := range p.Protocol.Pipes {
		p.out.Line("port%d = AddPort(%s, %[1]d, %#[3]x, isUnreliable: %t, PkCodecs.%s, m => %s?.Invoke(m));",
			pipe.Code, gen.Quote(pipe.Name), pipe.Message.Fingerprint(), pipe.Unreliable, p.codec(pipe.Message.Root, p.BaseName(pipe.Message.Root.Type)), event(pipe))
	}
	p.out.Line("}\n")
	for _, pipe := range p.Protocol.Pipes {
		owner, kind := "the pipe "+gen.Quote(pipe.Name), p.typeOf(pipe.Message.Root.Type)
		p.doc("Raised for each message of " + owner + ".")
		p.out.Line("public event Action<%s>? %s;\n", kind, members.Claim(event(pipe), owner))
		p.doc("Adds a message to the next flush. It returns false unless the connection is open.")
		p.out.Line("public bool %s(%s message) => Gather(port%d, message);\n", members.Claim(sender(pipe), owner), kind, pipe.Code)
	}
	for _, feed := range p.Feeds {
		for _, pipes := range feed.Pipes {
			p.attach(feed, pipes, members.Claim("Receive"+strings.TrimPrefix(sender(pipes[0]), "Send"), "the receiver of "+gen.Quote(pipes[0].Name)))
		}
	}
	p.out.Line("}\n")
	p.names.Err = cmp.Or(p.names.Err, members.Err)
}

// receiver returns the class that receives a feed, and the method that makes one.
func (p *printer) receiver(feed gen.Feed) (class, method string) {
	if state := p.typeOf(feed.State.Type); feed.IsWorld {
		return fmt.Sprintf("PkWorld<%s, %s>", p.typeOf(gen.KeyType(feed.State.Type)), state), "New" + feed.Name + "World"
	}
	return "PkSnapshots<" + p.typeOf(feed.State.Type) + ">", "New" + feed.Name + "Snapshots"
}

func (p *printer) attach(feed gen.Feed, pipes [2]desc.Pipe, name string) {
	class, method := p.receiver(feed)
	parameter, argument, receive, ack := "", "", "m.Seq, m.Back, m.Data", "ack.Seq = receiver.Seq"
	if feed.IsWorld {
		parameter, argument = "int maxEntities = 65536", "maxEntities"
		receive, ack = "m.Sender, m.Seq, m.Back, m.Coding, m.Tick, m.Data", "(ack.Sender, ack.Seq, ack.Missed) = receiver.Ack"
	}
	p.doc("Attaches a receiver to the pipe " + gen.Quote(pipes[0].Name) + ", and acknowledges what it gets. Call it once.")
	p.out.Line("public %s %s(%s)\n{\nvar receiver = PkCodecs.%s(%s);\nvar ack = %s;", class, name, parameter, method, argument, p.fresh(pipes[1].Message.Root.Type))
	p.out.Line("%s += m =>\n{\nreceiver.Receive(%s);\n%s;\n%s(ack);\n};\nreturn receiver;\n}\n", event(pipes[0]), receive, ack, sender(pipes[1]))
}

func (p *printer) feeds() {
	for _, feed := range p.Feeds {
		class, method := p.receiver(feed)
		parameter, arguments := "", p.codec(feed.State, feed.Name)
		if feed.IsWorld {
			parameter, arguments = "int maxEntities = 65536", arguments+", v => "+p.keyOf(feed.State.Type, "v")+", maxEntities"
		}
		p.doc("Returns a receiver that is tied to no connection.")
		p.out.Line("public static %s %s(%s)\n{\nPkShape[] shapes =\n{", class, method, parameter)
		for _, shape := range gen.Table(feed.State) {
			p.out.Line("%s,", p.record(shape))
		}
		p.out.Line("};\nreturn new(shapes, %s);\n}\n", arguments)
	}
}

// keyOf returns the key of the entity x, and throws if that is nil.
func (p *printer) keyOf(t desc.Type, x string) string {
	key := `throw PkException.Invalid("the entity is nil")`
	if union, ok := t.(*desc.Union); ok {
		for i, c := range slices.Backward(union.Cases) {
			name := fmt.Sprint(strings.TrimSuffix(x, ".Value"), "Case", i)
			key = fmt.Sprintf("%s is %s %s ? %s : %s", x, p.caseName(t, c.Field), name, p.keyOf(c.Field.Type, name+".Value"), key)
		}
		return "(" + key + ")"
	} else if pointer, ok := t.(*desc.Pointer); ok {
		name := strings.TrimSuffix(x, ".Value") + "Target"
		return fmt.Sprintf("(%s is { } %s ? %s : %s)", x, name, p.keyOf(pointer.Elem.Type, unboxed(pointer, name)), key)
	}
	for _, f := range desc.KeyOf(t) {
		x, t = p.member(t, f, x), f.Type
	}
	return x
}

func (p *printer) record(r gen.Record) string {
	return "new() { " + gen.Join(r, func(property gen.Property) string {
		name, text := gen.Pascal(property.Name), ""
		switch v := property.Value.(type) {
		case gen.Word:
			text = "Pk" + strings.Replace(name, "Kind", "ShapeKind", 1) + "." + gen.Pascal(string(v))
		case gen.Flag:
			text = "true"
		case gen.Int, gen.Code:
			text = fmt.Sprint(v)
		case gen.Ints:
			text = p.constant("int[]", "Indexes", "{ "+gen.Join(v, gen.Decimal)+" }")
		case gen.Bytes:
			text = p.bytes(string(v))
		case gen.Codes:
			text = p.constant("ulong[]", "List", "{ "+gen.Join(v, gen.Decimal)+" }")
		case gen.Places:
			text = "new PkPlace[] { " + gen.Join(v, p.record) + " }"
		case gen.Reading:
			text = fmt.Sprintf("r => r.Retire(%s, %s)", p.kind(p.typeOf(v.Translated), p.fresh(v.Translated)), p.read(v.Translated, p.obtain(v.Translated), ""))
		}
		return name + " = " + text
	}) + " }"
}

func (p *printer) services() {
	for _, s := range p.Services {
		class := p.names.Claim(typeName(s.Name+"Client"), "the service "+s.Name)
		p.doc("The client of a Connect service.")
		p.out.Line("public sealed class %s : PkService\n{", class)
		p.doc("Takes the service's base URL.")
		p.out.Line("public %s(System.Net.Http.HttpClient http, string url)", class)
		p.out.Raw("    : base(http, url)")
		p.out.Line("{\n}\n")
		for _, m := range s.Methods {
			request, reply := m.Request.Root, m.Reply.Root
			p.doc("Calls " + m.Path + ".")
			p.out.Line("public System.Threading.Tasks.Task<%s> %sAsync(%s request, System.Threading.CancellationToken cancel = default) =>", p.typeOf(reply.Type), m.Name, p.typeOf(request.Type))
			p.out.Raw(fmt.Sprintf("    Post(%s, PkCodecs.%s, %#x, PkCodecs.%s, PkCodecs.%s, request, cancel);\n", gen.Quote(m.Path), p.bytes(string(m.Request.Prefix())),
				m.Reply.Fingerprint()>>32, p.codec(request, p.BaseName(request.Type)), p.codec(reply, p.BaseName(reply.Type))))
		}
		p.out.Line("}\n")
	}
}
