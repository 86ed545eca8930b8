package cs

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is the code that picks among the layouts of a message, in a client that speaks
// several versions. In any other client, each message has one layout, and nothing is added.

const noLayout = `throw new PkException(PkErrorKind.Type, "the message does not exist in this version")`

// readMessage returns the expression that reads f into v, in the version of the reader.
func (p *printer) readMessage(f *desc.Field) string {
	return gen.Choose("r.Version", gen.Branches(p.Variants(f), func(variant *desc.Field) string {
		if variant == nil {
			return noLayout
		}
		return p.readAlone(variant, "v")
	}))
}

// writeMessage returns the body of a lambda that writes v as f, in the version of the writer.
func (p *printer) writeMessage(f *desc.Field) string {
	branches := gen.Branches(p.Variants(f), func(variant *desc.Field) string {
		if variant == nil {
			return noLayout + ";"
		}
		return strings.Join(p.walker.WriteAlone(alone(variant, "v")), " ")
	})
	if len(branches) == 1 && len(p.walker.WriteAlone(alone(f, "v"))) == 1 {
		return strings.TrimSuffix(branches[0].Code, ";")
	}
	return "{ " + firstOf("w.Version", " ", branches) + " }"
}

// firstOf returns the statement that runs the branch which has a version. gap lies between its parts.
func firstOf(version, gap string, branches []gen.Branch) string {
	if len(branches) == 1 {
		return branches[0].Code
	}
	blocks := gen.Map(branches, func(branch gen.Branch) string {
		block := gap + "{" + gap + branch.Code + gap + "}"
		if branch.Until == 0 {
			return block
		}
		return fmt.Sprintf(" if (%s < %d)%s", version, branch.Until, block)
	})
	return strings.TrimPrefix(strings.Join(blocks, gap+"else"), " ")
}

// versionParameter returns the parameters of a public method, and then its version if it takes one.
func (p *printer) versionParameter(parameters string) string {
	if !p.HasVersions() {
		return parameters
	}
	return strings.TrimPrefix(fmt.Sprint(parameters, ", int version = ", p.Newest), ", ")
}

// pinned returns a codec that works in the version of the parameter version. The expression
// throws if the client does not speak that version.
func (p *printer) pinned(codec string) string {
	if !p.HasVersions() {
		return codec
	}
	return fmt.Sprintf("%s.In(version, %d, %d)", codec, p.Oldest, p.Newest)
}

// startConnection prints the end of a connection's constructor.
func (p *printer) startConnection() {
	if !p.HasVersions() {
		p.out.Line("PkStart();\n}\n")
		return
	}
	for _, pipe := range p.Protocol.Pipes {
		if branches := p.Fingerprints(pipe, "%#xUL", "(ulong?)null"); branches != nil {
			p.out.Line("port%d.FingerprintIn = version => %s;", pipe.Code, gen.Choose("version", branches))
		}
	}
	p.out.Line("PkStart(oldest: %d);\n}\n", p.Oldest)
}
