package gen

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// A Feed is a stream of snapshots, or a world.
type Feed struct {
	IsWorld bool
	Learns  bool        // it is a world that can be given models
	Name    string      // of its state or entity
	State   *desc.Field // a snapshot's state, or a world's entity
	Update  desc.Type   // the message that carries the state
	Pipes   []FeedPipes
}

// FeedPipes are the pipes that carry a feed over a connection.
type FeedPipes struct {
	Updates, Acks desc.Pipe
	Learning      *ModelPipes // or nil
}

// StateOf returns the state or entity that t carries, if t is a snapshot's update or a
// world's packet. Those end with an empty array, whose element type is the state.
func StateOf(t desc.Type) *desc.Field {
	s, isStruct := t.(*desc.Struct)
	if !isStruct || !isOwn(t.Origin()) {
		return nil
	}
	if marker, ok := s.Fields[len(s.Fields)-1].Type.(*desc.Array); ok {
		return marker.Elem
	}
	return nil
}

func (m *Model) findFeeds() {
	for _, message := range m.All {
		update := message.Type
		state := StateOf(update)
		isKnown := slices.ContainsFunc(m.Feeds, func(feed Feed) bool { return m.Decl(feed.Update) == m.Decl(update) })
		if state == nil || isKnown {
			continue
		}
		feed := Feed{
			IsWorld: update.Origin().Package == module+"/replica",
			Name:    m.BaseName(state.Type),
			State:   state,
			Update:  update,
			Pipes:   m.pipesOf(update),
		}
		if key := KeyType(state.Type); feed.IsWorld && (key == nil || !IsPrimitive(key)) {
			m.failf("%s: a client's world needs entities whose key is an integer or a string", update.Origin().Text)
		}
		feed.Learns = m.learns(feed)
		m.Feeds = append(m.Feeds, feed)
	}
}

// States returns the layouts of a feed's state. A world does not exist in a version in
// which its entities have no key that a client can use.
func (m *Model) States(feed Feed) []Variant {
	variants := m.Variants(feed.State)
	for i, variant := range variants {
		if feed.IsWorld && variant.Field != nil && !IsPrimitive(KeyType(variant.Field.Type)) {
			variants[i].Field = nil
		}
	}
	return variants
}

// pipesOf returns each pipe that carries update, with the pipe of its acknowledgements.
func (m *Model) pipesOf(update desc.Type) []FeedPipes {
	var pairs []FeedPipes
	for _, updates := range m.pipes() {
		if m.Decl(updates.Message.Root.Type) != m.Decl(update) {
			continue
		}
		for _, acks := range m.pipes() {
			isOfSamePackage := acks.Message.Root.Type.Origin().Package == update.Origin().Package
			canReceive := updates.From.Allows(desc.Server) && acks.From.Allows(desc.Client)
			if acks.Name == updates.Name+".ack" && isOfSamePackage && canReceive {
				pairs = append(pairs, FeedPipes{Updates: updates, Acks: acks, Learning: m.modelPipesOf(updates)})
			}
		}
	}
	return pairs
}

// KeyType returns the type of the key that t leads to through pointers and unions, or nil.
func KeyType(t desc.Type) desc.Type {
	const mostIndirections = 8 // a union may hold a pointer to itself
	for range mostIndirections {
		if path := desc.KeyOf(t); path != nil {
			return path[len(path)-1].Type
		}
		children := desc.Children(t)
		if !IsNilable(t) || len(children) == 0 {
			break
		}
		t = children[0].Type
	}
	return nil
}
