package cs

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/parts"
)

// This file prints what a world needs in order to learn.

// formsDeclaration returns the statement that declares the forms of an entity.
func (p *printer) formsDeclaration(entity *desc.Field) string {
	forms := gen.Map(parts.Forms(entity), func(form *parts.Form) string {
		widths := p.constant("int[]", "Widths", "{ "+gen.Join(gen.Widths(form), gen.Decimal)+" }")
		return fmt.Sprintf("new(%s, %s),\n", widths, p.part(form.Root))
	})
	return "PkEntityForm[] forms =\n{\n" + strings.Join(forms, "") + "};\n"
}

func (p *printer) part(part *parts.Part) string {
	properties := gen.Join(gen.PartRecord(part), func(property gen.Property) string {
		return gen.Pascal(property.Name) + " = " + p.property(property)
	})
	if part.Inner != nil {
		properties += ", Inner = new PkPart[] { " + gen.Join(part.Inner, p.part) + " }"
	}
	return "new() { " + properties + " }"
}

// attachModels prints the statement that gives receiver each model, and confirms it.
func (p *printer) attachModels(pipes *gen.ModelPipes, r receiver) {
	p.out.Line("%s += m =>\n{", p.eventName(pipes.Models))
	p.adoptVersion(r)
	p.out.Line("receiver.Use(m.Fingerprint, m.Id, m.Data);\n%s(m.Id);\n};", p.pipeMethod("Send", pipes.Acks))
}
