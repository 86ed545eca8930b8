package ts

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/parts"
)

// This file prints what a world needs in order to learn.

// learningArguments returns the arguments that PkLearningWorld takes beyond those of PkWorld.
func (p *printer) learningArguments(entity *desc.Field) string {
	forms := gen.Map(parts.Forms(entity), func(form *parts.Form) string {
		return fmt.Sprintf("{ widths: [%s], root: %s },\n", gen.Join(gen.Widths(form), gen.Decimal), p.part(form.Root))
	})
	return fmt.Sprintf("%#xn, [\n%s]", gen.EntityFingerprint(entity), strings.Join(forms, ""))
}

func (p *printer) part(part *parts.Part) string {
	properties := gen.Join(gen.PartRecord(part), func(property gen.Property) string { return property.Name + ": " + p.property(property) })
	if part.Inner != nil {
		properties += ", inner: [" + gen.Join(part.Inner, p.part) + "]"
	}
	return "{ " + properties + " }"
}

// attachModels prints the statement that gives world each model, and confirms it.
func (p *printer) attachModels(pipes *gen.ModelPipes) {
	p.out.Line("connection.on(%s, (model) => {\nworld.use(model);", gen.Quote(pipes.Models.Name))
	p.out.Line("connection.send(%s, model.id);\n});", gen.Quote(pipes.Acks.Name))
}
