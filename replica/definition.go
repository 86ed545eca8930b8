package replica

import "github.com/pkwire/pk/pipe"

// A Definition is the pipes of a world. [Define] makes one, and [pipe.List] puts it in a protocol.
type Definition[K comparable, T any] struct {
	name    string
	packets pipe.Definition[Packet[T]]
	acks    pipe.Definition[Ack]
	isQuiet bool

	// These say what both pipes above have been told, so that the pipes of models can be told it too.
	fromServer, fromClient bool
	since, until           int
	hasUntil               bool

	hasModels               bool
	modelCode, modelAckCode byte
	modelsSince             int
}

// Define returns the unreliable pipe name, which carries entities of type T, and the
// unreliable pipe name+".ack", which carries their acknowledgements.
func Define[K comparable, T any](name string, code, ackCode byte) Definition[K, T] {
	return Definition[K, T]{
		name:    name,
		packets: pipe.Define[Packet[T]](name, code).Unreliable(),
		acks:    pipe.Define[Ack](name+".ack", ackCode).Unreliable(),
	}
}

// FromServer returns d with its entities only from the server, and its acknowledgements only
// from clients. Without a direction, either side may send either.
func (d Definition[K, T]) FromServer() Definition[K, T] {
	d.packets, d.acks = d.packets.FromServer(), d.acks.FromClient()
	d.fromServer, d.fromClient = true, false
	return d
}

// FromClient returns d with its entities only from clients, and its acknowledgements only
// from the server.
func (d Definition[K, T]) FromClient() Definition[K, T] {
	d.packets, d.acks = d.packets.FromClient(), d.acks.FromServer()
	d.fromServer, d.fromClient = false, true
	return d
}

// Since returns d for the protocol versions from n on.
func (d Definition[K, T]) Since(n int) Definition[K, T] {
	d.packets, d.acks = d.packets.Since(n), d.acks.Since(n)
	d.since = n
	return d
}

// Until returns d for the protocol versions before n.
func (d Definition[K, T]) Until(n int) Definition[K, T] {
	d.packets, d.acks = d.packets.Until(n), d.acks.Until(n)
	d.until = n
	d.hasUntil = true
	return d
}

// Quiet returns d with a sender that sends nothing while the receiver is known to have the
// visible entities as they are. The receiver's tick then stands still. It has no effect on a
// connection without pings, where packets are the only sign of life.
func (d Definition[K, T]) Quiet() Definition[K, T] {
	d.isQuiet = true
	return d
}

// RidingAcks returns d with acknowledgements that wait for the receiver's other messages, and
// share their packet. See [pipe.Definition.Riding].
func (d Definition[K, T]) RidingAcks() Definition[K, T] {
	d.acks = d.acks.Riding()
	return d
}

// WithModels returns d with two more pipes, both reliable. The pipe name+".model" gives each
// receiver the world's [Model], and name+".model.ack" confirms it. Each receiver then changes
// over by itself. If the game has clients already, add [Definition.ModelsSince].
func (d Definition[K, T]) WithModels(code, ackCode byte) Definition[K, T] {
	d.hasModels = true
	d.modelCode, d.modelAckCode = code, ackCode
	return d
}

// ModelsSince returns d with the pipes of [Definition.WithModels] only in the protocol versions
// from n on. Clients of earlier versions still connect, and get no model.
func (d Definition[K, T]) ModelsSince(n int) Definition[K, T] {
	d.modelsSince = n
	return d
}

// Declarations implements [pipe.Declarer].
func (d Definition[K, T]) Declarations() []pipe.Declaration {
	if !d.hasModels {
		return pipe.List(d.packets, d.acks)
	}
	return pipe.List(d.packets, d.acks, d.models(), d.confirmations())
}

func (d Definition[K, T]) models() pipe.Definition[Model] {
	models := pipe.Define[Model](d.name+".model", d.modelCode)
	return restrict(models, d, d.fromServer, d.fromClient)
}

// confirmations returns the pipe that carries the ID of each model that a receiver has taken.
func (d Definition[K, T]) confirmations() pipe.Definition[uint32] {
	confirmations := pipe.Define[uint32](d.name+".model.ack", d.modelAckCode)
	return restrict(confirmations, d, d.fromClient, d.fromServer)
}

// restrict returns p with a direction, for the versions in which d has models.
func restrict[V any, K comparable, T any](p pipe.Definition[V], d Definition[K, T], fromServer, fromClient bool) pipe.Definition[V] {
	p = p.Since(max(d.since, d.modelsSince))
	if d.hasUntil {
		p = p.Until(d.until)
	}
	if fromServer {
		p = p.FromServer()
	}
	if fromClient {
		p = p.FromClient()
	}
	return p
}

// modelPipe returns the pipe of models on conn, if the connection's version has it.
func (d Definition[K, T]) modelPipe(conn *pipe.Conn) (models pipe.Pipe[Model], ok bool) {
	if !d.hasModels || conn.Version() < d.modelsSince {
		return models, false
	}
	return pipe.Get[Model](conn, d.name+".model"), true
}
