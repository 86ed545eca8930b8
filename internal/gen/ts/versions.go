package ts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
)

// This file is the code that picks among the layouts of a message, in a client that speaks
// several versions. In any other client, each message has one layout, and nothing is added.

const noLayout = `fail("type", "the message does not exist in this version")`

// reader returns a function that reads f as a message, in the version of its input.
func (p *printer) reader(f *desc.Field) string {
	branches := gen.Branches(p.Variants(f), func(variant *desc.Field) string {
		if variant == nil {
			return noLayout
		}
		return p.readAlone(variant)
	})
	return lambda("(r)", gen.Choose("r.version", branches))
}

// writer returns a function that writes f as a message, in the version of its output.
func (p *printer) writer(f *desc.Field) string {
	variants := p.Variants(f)
	if len(variants) == 1 {
		return p.layoutWriter(f)
	}
	return "(w, v) => {\n" + firstOf("w.version", gen.Branches(variants, func(variant *desc.Field) string {
		if variant == nil {
			return noLayout + ";"
		}
		return strings.Join(p.walker.WriteAlone(alone(variant, "v")), "\n")
	})) + "\n}"
}

// firstOf returns the statement that runs the branch which has a version.
func firstOf(version string, branches []gen.Branch) string {
	if len(branches) == 1 {
		return branches[0].Code
	}
	blocks := gen.Map(branches, func(branch gen.Branch) string {
		if branch.Until == 0 {
			return "{\n" + branch.Code + "\n}"
		}
		return fmt.Sprintf("if (%s < %d) {\n%s\n}", version, branch.Until, branch.Code)
	})
	return strings.Join(blocks, " else ")
}

// versionParameter returns the parameters of a public function, and then its version if it takes one.
func (p *printer) versionParameter(parameters string) string {
	if !p.HasVersions() {
		return parameters
	}
	return strings.TrimPrefix(fmt.Sprint(parameters, ", version = ", p.Newest), ", ")
}

// checkVersion prints the statement that refuses a parameter version which the client does not speak.
func (p *printer) checkVersion() {
	if p.HasVersions() {
		p.out.Line("pkCheckVersion(version, %d, %d);", p.Oldest, p.Newest)
	}
}

// pinned returns a reader or a writer of t that works in the version of the parameter version.
// helper is "pkReadIn" or "pkWriteIn".
func (p *printer) pinned(helper string, t desc.Type, function string) string {
	if !p.HasVersions() {
		return function
	}
	return fmt.Sprintf("%s<%s>(version, %s)", helper, p.typeOf(t), function)
}

// fingerprintIn returns the property of a pipe that differs between versions, or "".
func (p *printer) fingerprintIn(pipe desc.Pipe) string {
	branches := p.Fingerprints(pipe, "%#xn", "undefined")
	if branches == nil {
		return ""
	}
	return " fingerprintIn: (version) => " + gen.Choose("version", branches) + ","
}

// receiverVersion returns the version of a receiver that is attached to a pipe. If the agreed
// version lacks the pipe, nothing arrives, and the nearest version that has the pipe stands in.
func (p *printer) receiverVersion(pipe desc.Pipe) string {
	version := "connection.version"
	first, last := p.VersionsOf(pipe)
	if first > p.Oldest {
		version = fmt.Sprintf("Math.max(%s, %d)", version, first)
	}
	if last < p.Protocol.Version {
		version = fmt.Sprintf("Math.min(%s, %d)", version, last)
	}
	return version
}

// keyType returns the type of a world's keys. A tag decides a number's type, so one Go type
// may be a number in one version and a bigint in another. The world's keys are then bigint.
func (p *printer) keyType(feed gen.Feed) string {
	var types []string
	for _, state := range p.States(feed) {
		if state.Field != nil {
			types = append(types, p.typeOf(gen.KeyType(state.Field.Type)))
		}
	}
	if slices.Contains(types, "bigint") {
		return "bigint"
	}
	return strings.Join(slices.Compact(types), " | ")
}
