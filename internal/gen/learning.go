package gen

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/parts"
)

// This file is for worlds that learn. A client has the code for learned packets only if
// one of its worlds does.

// ModelPipes are the pipes that bring a world its models, and confirm them.
type ModelPipes struct{ Models, Acks desc.Pipe }

func isModel(message *desc.Message) bool {
	origin := message.Root.Type.Origin()
	return origin.Package == module+"/replica" && origin.Name == "Model"
}

// modelPipesOf returns the pipes of models that go with the pipe of a world, or nil.
func (m *Model) modelPipesOf(packets desc.Pipe) *ModelPipes {
	pipes := m.pipes()
	models := slices.IndexFunc(pipes, func(p desc.Pipe) bool {
		return p.Name == packets.Name+".model" && isModel(p.Message) && p.From.Allows(desc.Server)
	})
	acks := slices.IndexFunc(pipes, func(p desc.Pipe) bool { return p.Name == packets.Name+".model.ack" && p.From.Allows(desc.Client) })
	if models < 0 || acks < 0 {
		return nil
	}
	return &ModelPipes{Models: pipes[models], Acks: pipes[acks]}
}

// learns reports whether a feed can be given a model: by a pipe, or by the game itself.
func (m *Model) learns(feed Feed) bool {
	hasPipe := slices.ContainsFunc(feed.Pipes, func(pipes FeedPipes) bool { return pipes.Learning != nil })
	return feed.IsWorld && (hasPipe || slices.ContainsFunc(m.Messages, isModel))
}

// HasLearning reports whether any of the client's worlds learns.
func (m *Model) HasLearning() bool {
	return slices.ContainsFunc(m.Feeds, func(feed Feed) bool { return feed.Learns })
}

// EntityFingerprint returns the fingerprint that a model of the entity has.
func EntityFingerprint(entity *desc.Field) uint64 { return (&desc.Message{Root: entity}).Fingerprint() }

// Widths returns the width of each mark of a form.
func Widths(form *parts.Form) (widths Ints) {
	for _, mark := range form.Marks {
		widths = append(widths, int(mark.Width))
	}
	return widths
}

// PartRecord returns the properties of a part, but for the parts inside it. PkPart in the
// runtimes explains them.
func PartRecord(part *parts.Part) Record {
	r := Record{{"first", Int(part.First)}, {"end", Int(part.End)}}.flag("hasPatch", part.HasPatch)
	if part.Codes > 0 {
		r = r.with("codes", Int(part.Codes))
	}
	number, isNumber := part.Field.Type.(*desc.Number)
	return r.flag("widened", isNumber && number.Widened()).flag("indirect", IsNilable(part.Field.Type))
}
