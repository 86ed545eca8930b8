package inspect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// A dissector takes the packets of a capture apart, in order.
//
// A feed is the snapshots, or the world packets, of one pipe in one direction. Its messages
// patch earlier states, so the dissector keeps those as a receiver would. A feed may always
// forget its states. It then shows changes without their values, and never shows a wrong value.
type dissector struct {
	table  *protocol.Table
	links  map[*capture.Connection]*link
	memory memory

	// models are those that the user has given, or that were sent on any connection. A connection
	// that was under way has had its model already, but each newcomer is sent the same.
	models *modelShelf
}

// A sink takes each part of a message, with its size in bits. The part's pieces mean nothing.
type sink func(of *protocol.Entry, part engine.Part, bits int)

// A message is the end of one message of a packet.
type message struct {
	pipe *protocol.Entry // nil for bytes that are no pipe's
	size int
	err  error // Unless it is nil, some bits may have been in no part.
}

// A link is what a dissector keeps for one connection.
type link struct {
	view   *protocol.View
	hadGap bool
	feeds  map[feedKey]feed
	memory share // for the feeds, without their states

	// receivedModels are a stranger's, so they serve no other connection.
	receivedModels *modelShelf
}

type feedKey struct {
	code   byte
	isSent bool
}

type feed interface {
	// read reports the parts of the data of one message.
	read(m feedMessage) error

	// forget drops all states.
	forget()
}

// A feedMessage is a snapshot.Update or a replica.Packet.
type feedMessage struct {
	pipe      string
	value     reflect.Value
	data      []byte
	isRefused bool // The game never had it, so it must change no state.
	emit      func(part engine.Part, bits int)
}

// number returns a field of the message's header.
func (m feedMessage) number(name string) uint32 { return uint32(m.value.FieldByName(name).Uint()) }

func (m feedMessage) emitTraced(part engine.Part) { m.emit(part, countBits(part.Pieces)) }

// overhead returns a part for bits that belong to a pipe, and to none of its fields.
func overhead(pipe, name, text string) engine.Part {
	path := pipe + ".(" + name + ")"
	return engine.Part{Place: engine.Place{Path: path, Shape: path}, Role: engine.Edit, Text: text}
}

func newDissector(of *pipe.Protocol, models []replica.Model) *dissector {
	d := &dissector{table: protocol.TableOf(of), links: map[*capture.Connection]*link{}}
	d.models = newModelShelf(&d.memory)
	for _, model := range models {
		d.models.keep(model)
	}
	return d
}

// dissect returns the messages of a record. Before each, it gives the message's parts to the sink.
func (d *dissector) dissect(record capture.Record, to sink) iter.Seq[message] {
	return func(yield func(message) bool) {
		l, err := d.follow(record)
		for at := 0; at < len(record.Packet); {
			m := message{size: len(record.Packet) - at, err: err}
			if m.err == nil {
				m.pipe, m.err = l.view.EntryAt(record.Packet, at)
			}
			if m.err == nil {
				to(m.pipe, overhead(m.pipe.Name, "code", fmt.Sprint(m.pipe.Code)), 8)
				m.size, m.err = d.readValue(l, m.pipe, record.Kind, record.Packet[at+1:], to)
				m.size++
			}
			if !yield(m) {
				return
			}
			at += m.size
		}
	}
}

// follow returns the link of a record's connection, which it brings up to date with gaps and ends.
func (d *dissector) follow(record capture.Record) (*link, error) {
	l := d.links[record.Conn]
	if l == nil {
		view, err := d.table.Newest()
		if err == nil {
			view, err = view.At(record.Conn.Version)
		}
		if err != nil {
			return nil, err
		}
		l = &link{view: view, feeds: map[feedKey]feed{}, memory: share{of: &d.memory}, receivedModels: newModelShelf(&d.memory)}
		d.links[record.Conn] = l
	}
	if record.AfterGap || record.Kind == pipe.EventEnded {
		l.hadGap = true
		for _, f := range l.feeds {
			f.forget()
		}
	}
	if record.Kind == pipe.EventEnded {
		l.memory.giveAll()
		l.receivedModels.memory.giveAll()
		delete(d.links, record.Conn)
	}
	return l, nil
}

// readValue reports the parts of the value that starts data, and returns its size. If the
// end of the value cannot be found, it takes all of data.
func (d *dissector) readValue(l *link, entry *protocol.Entry, kind pipe.EventKind, data []byte, to sink) (size int, err error) {
	if entry.Call != nil {
		data = cutToCall(data)
	}
	binding := l.view.Bindings[entry.Index].Unmigrated()
	isFeed := isOfGeneric[snapshot.Update[byte]](entry.Type) || isOfGeneric[replica.Packet[byte]](entry.Type)
	size, err = binding.Trace(data, entry.Name, func(part engine.Part) {
		bits := countBits(part.Pieces)
		if isFeed && part.Within != nil {
			field := part.Within.Field.Name
			if field == "Data" && part.Role == engine.Value {
				return // The feed takes this apart.
			}
			part.Path = entry.Name + ".(" + field + ")"
			part.Shape = entry.Name + ".(header)"
		}
		to(entry, part, bits)
	})
	if err == nil && entry.Call != nil && size < len(data) {
		err = binding.Error(engine.LeftOver(size, len(data)))
	}
	if err != nil {
		return len(data), err
	}

	isSent, isRefused := kind == pipe.EventSent, kind == pipe.EventRefused
	steersWorlds := entry.Type == reflect.TypeFor[replica.Ack]() || entry.Type == reflect.TypeFor[replica.Model]()
	if !isFeed && (!steersWorlds || isRefused) {
		return size, nil
	}
	value := reflect.New(entry.Type)
	if err := binding.Unmarshal(data[:size], value.Interface()); err != nil {
		return size, err
	}
	switch v := value.Interface().(type) {
	case *replica.Ack:
		l.acknowledge(*v, isSent)
	case *replica.Model:
		d.shelfOf(l, isSent).keep(*v)
	default:
		err = d.readFeed(l, entry, isSent, feedMessage{
			pipe: entry.Name, value: value.Elem(), data: value.Elem().FieldByName("Data").Bytes(), isRefused: isRefused,
			emit: func(part engine.Part, bits int) { to(entry, part, bits) },
		})
	}
	return size, err
}

// cutToCall returns the request or reply that starts data. Each gives its own size, so that a bad value spoils no other.
func cutToCall(data []byte) []byte {
	size, length := binary.Uvarint(data)
	if length <= 0 || size > uint64(len(data)-length) {
		return data
	}
	return data[:length+int(size)]
}

// isOfGeneric reports whether t and T are instances of the same generic type.
func isOfGeneric[T any](t reflect.Type) bool {
	own := reflect.TypeFor[T]()
	name, _, _ := strings.Cut(own.Name(), "[")
	return t.PkgPath() == own.PkgPath() && strings.HasPrefix(t.Name(), name+"[")
}

// acknowledge gives an acknowledgement to the worlds that go the other way. It names its sender,
// so it need not come on any particular pipe.
func (l *link) acknowledge(ack replica.Ack, isSent bool) {
	for key, f := range l.feeds {
		if world, ok := f.(*worldFeed); ok && key.isSent != isSent {
			world.acknowledge(ack)
		}
	}
}

// shelfOf returns the place of the models that go one way on a link.
func (d *dissector) shelfOf(l *link, isSent bool) *modelShelf {
	if isSent {
		return d.models
	}
	return l.receivedModels
}

func (d *dissector) readFeed(l *link, entry *protocol.Entry, isSent bool, m feedMessage) error {
	key := feedKey{entry.Code, isSent}
	f := l.feeds[key]
	if f == nil {
		var err error
		f, err = d.newFeed(l, entry, isSent)
		if err != nil {
			return err
		}
		if hasRoom := l.memory.take(feedWeight); !hasRoom {
			l.hadGap = true
			return errNoMemory
		}
		l.feeds[key] = f
	}
	err := f.read(m)
	if errors.Is(err, delta.ErrNeedsBase) && d.memory.hasRunOut {
		return fmt.Errorf("%w; the capture lacks that state, or has more states than fit in memory", err)
	}
	if errors.Is(err, delta.ErrNeedsBase) {
		return fmt.Errorf("%w, which the capture lacks", err)
	}
	return err
}

func (d *dissector) newFeed(l *link, entry *protocol.Entry, isSent bool) (feed, error) {
	marker, _ := entry.Type.FieldByName("Type")
	binding, err := l.view.Scope.Bind(marker.Type.Elem(), bind.Alone)
	if err != nil {
		return nil, err
	}
	binding = binding.Unmigrated()
	if isOfGeneric[snapshot.Update[byte]](entry.Type) {
		return &snapshotFeed{binding: binding, memory: share{of: &d.memory}}, nil
	}
	findModel := func(id uint32, decoder *entries.Decoder) (*learn.Model, error) {
		return compileModel(id, worldKind{entry.Code, l.view.Version}, decoder, d.shelfOf(l, isSent), d.models)
	}
	return newWorldFeed(binding, findModel, &d.memory, l.hadGap), nil
}
