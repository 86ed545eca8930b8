package ts

import (
	"cmp"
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
	p.doc("The message of each pipe.")
	p.out.Line("export interface Pipes {")
	for _, pipe := range p.Protocol.Pipes {
		p.out.Line("%s: %s;", gen.Quote(pipe.Name), p.messageType(pipe))
	}
	p.out.Line("}\n\nexport type Connection = %s;\n\nconst protocol: PkProtocol<Pipes> = {\nversion: %d,", p.connectionType(), p.Protocol.Version)
	if p.HasVersions() {
		p.out.Line("oldest: %d,", p.Oldest)
	}
	p.out.Line("pipes: {")
	for _, pipe := range p.Protocol.Pipes {
		key := gen.Quote(pipe.Name)
		if pipe.Name == "__proto__" { // which, unless it is computed, sets the prototype
			key = "[" + key + "]"
		}
		limit := ""
		if pipe.MaxMessage > 0 {
			limit = fmt.Sprintf(" maxBytes: %d,", pipe.MaxMessage-1)
		}
		read, write := p.messageCoders(pipe)
		p.out.Line("%s: { code: %d, fingerprint: %#xn, unreliable: %t,%s read: %s, write: %s },", key, pipe.Code, pipe.Message.Fingerprint(), pipe.Unreliable, limit+p.fingerprintIn(pipe), read, write)
	}
	p.out.Line("},\n};\n")
	p.doc("Shakes hands with the server. If the protocols differ, it rejects with the name of a pipe.\nAdd handlers before you next await anything.")
	p.out.Line("export async function connect(transport: PkTransport, options: %s = {}): Promise<Connection> {", p.connectOptions())
	p.out.Line("const connection: Connection = %s;", p.newConnection())
	p.attachPipeCalls()
	p.out.Line("await connection.opened;\nreturn connection;\n}\n")
}

// newConnection returns the expression with which connect makes its connection.
func (p *printer) newConnection() string {
	if p.RidingPipes() == nil {
		return "new PkConnection(protocol, transport, options)"
	}
	names := gen.Join(p.RidingPipes(), func(pipe desc.Pipe) string { return gen.Quote(pipe.Name) })
	return "new PkRidingConnection(protocol, transport, options, [" + names + "])"
}

// connectionType returns the type of a connection that offers each pipe only in its direction,
// and does not offer the pipes of calls.
func (p *printer) connectionType() string {
	if !slices.ContainsFunc(p.Protocol.Pipes, func(pipe desc.Pipe) bool { return pipe.From != desc.EitherSide || pipe.Call != nil }) {
		return "PkConnection<Pipes>"
	}
	pipesFrom := func(sender desc.Side) string {
		var names []string
		for _, pipe := range p.Protocol.Pipes {
			if pipe.From.Allows(sender) && pipe.Call == nil {
				names = append(names, gen.Quote(pipe.Name))
			}
		}
		return cmp.Or(strings.Join(names, " | "), "never")
	}
	return fmt.Sprintf("PkConnection<Pipes, %s, %s>", pipesFrom(desc.Client), pipesFrom(desc.Server))
}

// A receiver is the code that makes the object which receives a feed.
type receiver struct {
	function      string // its public name, unless that is taken
	class         string
	typeArguments string
	parameters    string // of the function
}

func (p *printer) receiver(feed gen.Feed) receiver {
	state := p.typeOf(feed.State.Type)
	if !feed.IsWorld {
		return receiver{function: gen.Camel(feed.Name) + "Snapshots", class: "PkSnapshots", typeArguments: "<" + state + ">"}
	}
	class := "PkWorld"
	if feed.Learns {
		class = "PkLearningWorld"
	}
	return receiver{
		function:      gen.Camel(feed.Name) + "World",
		class:         class,
		typeArguments: fmt.Sprintf("<%s, %s>", p.keyType(feed), state),
		parameters:    "maxEntities = 65536",
	}
}

func (p *printer) feeds() {
	for _, feed := range p.Feeds {
		r := p.receiver(feed)
		p.doc("Returns a receiver that is tied to no connection.")
		p.out.Line("%s(%s): %s%s {", p.export("function", r.function, gen.TypeOwner(feed.State.Type)), p.versionParameter(r.parameters), r.class, r.typeArguments)
		p.checkVersion()
		branches := gen.Branches(p.States(feed), func(state *desc.Field) string { return p.newReceiver(feed, r, state) })
		p.out.Line("%s\n}\n", firstOf("version", branches))
		for _, pipes := range feed.Pipes {
			p.attach(feed, pipes, r)
		}
	}
}

// newReceiver returns the statements that return a receiver for one layout of a feed's state.
func (p *printer) newReceiver(feed gen.Feed, r receiver, state *desc.Field) string {
	if state == nil {
		return "return " + noLayout + ";"
	}
	arguments := p.pinned("pkReadIn", state.Type, p.layoutReader(state))
	if feed.IsWorld {
		arguments += ", (v) => " + p.keyOf(state.Type, "v", p.keyType(feed)) + ", maxEntities"
	}
	if feed.Learns {
		arguments += ", " + p.learningArguments(state)
	}
	shapes := strings.Join(gen.Map(gen.Table(state), p.record), ",\n")
	return fmt.Sprintf("const shapes: PkShape[] = [\n%s,\n];\nreturn new %s%s(shapes, %s);", shapes, r.class, r.typeArguments, arguments)
}

// attach prints the function that ties a feed's receiver to a connection.
func (p *printer) attach(feed gen.Feed, pipes gen.FeedPipes, r receiver) {
	start := p.export("function", "receive"+p.PipeName(pipes.Updates), gen.PipeOwner(pipes.Updates))
	constructor := innerName(publicName(r.function, "Data"))
	updates, acks := gen.Quote(pipes.Updates.Name), gen.Quote(pipes.Acks.Name)
	var arguments []string
	if feed.IsWorld {
		arguments = append(arguments, "maxEntities")
	}
	if p.HasVersions() {
		arguments = append(arguments, p.receiverVersion(pipes.Updates))
	}
	constructor += "(" + strings.Join(arguments, ", ") + ")"
	if feed.IsWorld {
		p.doc("Attaches a world to the connection. It acknowledges each packet, and gives each change to handler.")
		p.out.Line("%s(connection: Connection, handler?: (event: PkEvent%s) => void, maxEntities = 65536): %s%[2]s {", start, r.typeArguments, r.class)
		p.out.Line("const world = %s;", constructor)
		if pipes.Learning != nil {
			p.attachModels(pipes.Learning)
		}
		p.out.Line("connection.on(%s, (packet) => {", updates)
		p.out.Line("world.deliver(packet, () => connection.send(%s, world.ack()), handler);\n});\nreturn world;\n}\n", acks)
		return
	}
	p.doc("Attaches a receiver of snapshots to the connection. It acknowledges each new state, and gives it to handler.")
	p.out.Line("%s(connection: Connection, handler: (state: %s) => void): void {", start, p.typeOf(feed.State.Type))
	p.out.Line("const receiver = %s;\nconnection.on(%s, (update) => {\nconst state = receiver.receive(update);", constructor, updates)
	p.out.Line("connection.send(%s, receiver.ack());\nif (state !== undefined) handler(state);\n});\n}\n", acks)
}

// keyOf returns the key of the entity x, which is undefined if the entity is nil.
func (p *printer) keyOf(t desc.Type, x, keyType string) string {
	if union, ok := t.(*desc.Union); ok {
		key := "undefined"
		for _, c := range slices.Backward(union.Cases) {
			key = fmt.Sprintf("%s?.kind === %s ? %s : %s", x, gen.Quote(p.Member(t, c.Field)), p.keyOf(c.Field.Type, x+".value", keyType), key)
		}
		return "(" + key + ")"
	}
	if pointer, ok := t.(*desc.Pointer); ok {
		return fmt.Sprintf("(%s ? %s : undefined)", x, p.keyOf(pointer.Elem.Type, target(pointer, x), keyType))
	}
	if keyType == "bigint" && p.typeOf(gen.KeyType(t)) == "number" {
		return "BigInt(" + p.walker.Key(t, x) + ")"
	}
	return p.walker.Key(t, x)
}

// record returns the object for one shape or place of a table.
func (p *printer) record(r gen.Record) string {
	properties := gen.Join(r, func(property gen.Property) string { return property.Name + ": " + p.property(property) })

	// Only a place that needs isDue names it, so that a bundler can drop it from other clients.
	if slices.ContainsFunc(r, func(property gen.Property) bool { return property.Name == "test" || property.Name == "count" }) {
		properties += ", due: isDue"
	}
	return "{ " + properties + " }"
}

func (p *printer) property(property gen.Property) string {
	bigint := func(code uint64) string { return fmt.Sprint(code, "n") }
	switch v := property.Value.(type) {
	case gen.Word:
		if property.Name == "kind" {
			return string(v) + "Kind"
		}
		return gen.Quote(string(v))
	case gen.Int:
		return fmt.Sprint(int(v))
	case gen.Code:
		return bigint(uint64(v))
	case gen.Ints:
		return "[" + gen.Join(v, gen.Decimal) + "]"
	case gen.Bytes:
		return "[" + gen.Join(v, gen.Decimal) + "]"
	case gen.Codes:
		return "[" + gen.Join(v, bigint) + "]"
	case gen.Places:
		return "[" + gen.Join(v, p.record) + "]"
	case gen.Reading:
		return p.pinned("pkReadIn", v.Translated, p.layoutReader(&desc.Field{Type: v.Translated}))
	case gen.Flag:
	}
	return "true"
}

func (p *printer) services() {
	for _, service := range p.Services {
		client := service.Name + "Client"
		methods := p.exports.Inner()
		p.out.Line("%s {", p.export("interface", client, service.Owner))
		for _, m := range service.Methods {
			methods.Claim(gen.Camel(m.Name), m.Owner)
			p.out.Line("%s;", p.signature(m))
		}
		p.out.Line("}\n")

		p.doc("Returns the client of the Connect service at a base URL.")
		start := p.export("function", publicName(gen.Camel(service.Name), "Service"), service.Owner)
		p.out.Line("%s(url: string): %s {\nreturn {", start, innerName(publicName(client, "Data")))
		for _, m := range service.Methods {
			p.out.Line("%s {\nreturn callMethod(url, {", p.signature(m))
			p.out.Line("path: %s,\nprefix: [%s],\ncheck: %#x,", gen.Quote(m.Path), gen.Join(m.Request.Prefix(), gen.Decimal), m.Reply.Check())
			p.out.Line("write: %s,\nread: %s,", p.writer(m.Request.Root), p.reader(m.Reply.Root))
			p.out.Line("}, request, options);\n},")
		}
		p.out.Line("};\n}\n")
	}
}

func (p *printer) signature(m gen.Method) string {
	return fmt.Sprintf("%s(request: %s, options?: PkCallOptions): Promise<%s>",
		methodName(gen.Camel(m.Name)), p.typeOf(m.Request.Root.Type), p.typeOf(m.Reply.Root.Type))
}
