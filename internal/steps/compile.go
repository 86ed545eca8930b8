package steps

import (
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/plan"
)

// understood is every item of a description that the ops do right. It is the
// one place that decides what the fast path takes: a field with any other item,
// such as one that is added later, is left to the general path.
var understood = strings.Fields(`
	bool int uint int8 int16 int32 int64 uint8 uint16 uint32 uint64 varint uvarint
	float float16 float32 float64 varfloat16 quat string cstring bytes time padding
	struct array slice map pointer union
	bits min max step steps wrap oneof be default flag omitzero align len codes code
	if count counted end padded const pad layout required maxlen clamp finite`)

func takes(f *desc.Field) bool {
	return !slices.ContainsFunc(append(f.Items(), f.Checks()...), func(item string) bool {
		name, _, _ := strings.Cut(item, "=")
		return !slices.Contains(understood, name)
	})
}

// Options turn special paths off, so that tests and benchmarks can compare them
// with the plain steps. They change no byte.
type Options struct {
	NoFlat    bool // see flat.go
	NoCells   bool // see cells.go
	NoBatches bool // see putBatches
	NoTuning  bool // see tune.go
}

// Compile returns the accelerator of p, and its Flat if it has one.
func Compile(p *plan.Plan, options Options) (engine.Accelerator, *Flat) {
	c := compile(p, options)
	accelerator := engine.Accelerator{Records: make([]engine.RecordCoder, len(p.Records)), Runs: make([]*engine.Run, len(p.Fields))}
	for id, pr := range c.Records {
		if pr != nil {
			accelerator.Records[id] = pr
		}
	}
	for id, run := range c.Runs {
		if run != nil {
			accelerator.Runs[id] = &engine.Run{Coder: run.Program, Fields: run.Fields, HeaderBits: run.HeaderBits}
		}
	}
	root := c.Records[p.Root.ID]
	if root == nil {
		return accelerator, nil
	}
	accelerator.Message = root
	flat := newFlat(root, p.Root)
	if flat == nil || options.NoFlat {
		return accelerator, nil
	}
	accelerator.CopySize = flat.run
	return accelerator, flat
}

// A fieldRun is a detached program for some neighbouring fields.
type fieldRun struct {
	Program    *Program
	Fields     int  // how many
	HeaderBits uint // that they have
}

// compile builds every program of p.
func compile(p *plan.Plan, options Options) *compiler {
	c := &compiler{
		options: options,
		Records: make([]*Program, len(p.Records)), Runs: make([]*fieldRun, len(p.Fields)),
		stateful:    p.Reaching(needsState),
		reallocates: p.Reaching(func(f *plan.Field) bool { return desc.Is[*desc.Map](f.Type) || desc.Is[*desc.Union](f.Type) }),
	}
	left := p.Reaching(func(f *plan.Field) bool { return !takes(f.Field) })
	hasSkipped := map[*plan.Record]bool{}
	for _, n := range p.Nodes {
		hasSkipped[n.Fields] = n.HasSkipped
	}
	// Records may hold each other, so each has its address before any is built.
	for _, r := range p.Records {
		if !left.HasAny(r.Fields) {
			c.Records[r.ID] = c.newProgram(r, r.Fields)
		}
	}
	for _, r := range p.Records {
		if pr := c.Records[r.ID]; pr != nil {
			c.build(pr, func(b *builder) { b.root(r) })
			if !options.NoCells && !hasSkipped[r] && !slices.ContainsFunc(r.Fields, func(f *plan.Field) bool { return f.Node.HasSkipped }) {
				pr.elements.cells = newCellRun(pr)
			}
			continue
		}
		// The record has a field that is left to the general path. Each stretch between such fields gets runs.
		for fields := r.Fields; len(fields) > 0; {
			stretch := slices.IndexFunc(fields, func(f *plan.Field) bool { return left[f.ID] })
			if stretch < 0 {
				stretch = len(fields)
			}
			for _, run := range c.runs(r, fields[:stretch]) {
				c.Runs[fields[0].ID] = run
				fields = fields[run.Fields:]
			}
			fields = fields[min(1, len(fields)):]
		}
	}
	for _, pr := range c.all {
		pr.elements.link(options)
	}
	return c
}

// needsState reports whether reading f itself charges memory, counts depth or
// has a header too wide for a register.
func needsState(f *plan.Field) bool {
	n := f.Node
	allocates := n.Length != nil || desc.Is[*desc.Pointer](n.Desc) || desc.Is[*desc.Union](n.Desc)
	hasWideHeader := n.Fields != nil && n.Fields.HeaderBits > maxBitRun
	return allocates || hasWideHeader
}

type compiler struct {
	options Options

	// Records has the program of each record, by its ID. It is nil for a record that
	// holds something that the steps do not take.
	Records []*Program

	// Runs has, for such a record, its runs of fields that the steps do take, by
	// the ID of the first field of each.
	Runs []*fieldRun

	stateful    plan.FieldSet
	reallocates plan.FieldSet
	all         []*Program
}

func (c *compiler) newProgram(r *plan.Record, fields []*plan.Field) *Program {
	pr := &Program{size: r.Size, reallocates: c.reallocates.HasAny(fields), needsState: c.stateful.HasAny(fields) || r.HeaderBits > maxBitRun}
	c.all = append(c.all, pr)
	pr.elements = &elements{program: pr}
	return pr
}

// build fills pr with what add gives it.
func (c *compiler) build(pr *Program, add func(*builder)) *Program {
	b := &builder{compiler: c, pr: pr}
	add(b)
	b.flushAlign()
	pr.finish(c.options)
	return pr
}

// runs returns detached programs for fields, each with a header that fits a register.
func (c *compiler) runs(r *plan.Record, fields []*plan.Field) (runs []*fieldRun) {
	for len(fields) > 0 {
		run := new(fieldRun)
		for ; run.Fields < len(fields) && run.HeaderBits < maxBitRun; run.Fields++ {
			if fields[run.Fields].InHeader() {
				run.HeaderBits++
			}
		}
		own := fields[:run.Fields]
		run.Program = c.newProgram(r, own)
		// A detached program gets its header bits through the state. A run with no
		// header bits has nothing to get, so it is an ordinary program.
		run.Program.detached = run.HeaderBits > 0
		run.Program.needsState = run.Program.needsState || run.Program.detached
		c.build(run.Program, func(b *builder) { b.headed(own, 0) })
		runs = append(runs, run)
		fields = fields[run.Fields:]
	}
	return runs
}
