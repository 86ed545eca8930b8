package gen

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

type walkLog []string

func (l *walkLog) add(parts ...any)                       { *l = append(*l, fmt.Sprintf("%v", parts)) }
func (*walkLog) RunLimit(*desc.Number) uint               { return 12 }
func (l *walkLog) Header(group int, fields []*desc.Field) { l.add("header", group, len(fields)) }
func (l *walkLog) Field(f *desc.Field, bit HeaderBit)     { l.add(f.Name, bit.Group, bit.Mask) }
func (l *walkLog) Subject(f *desc.Field)                  { l.add("subject", f.Name) }

func (l *walkLog) Run(run Run) {
	l.add("run", run.Width, Join(run.Parts, func(p RunPart) string { return fmt.Sprint(p.Name, p.Shift, "&", p.Mask) }))
}

func bitField(name string, width uint, presence desc.Presence) *desc.Field {
	n := new(desc.Number)
	n.Format = wire.Format{Layout: wire.Bits, Width: width}
	return &desc.Field{Name: name, Type: n, Presence: presence}
}

func TestRunsEndAtTheirLimitAndAtAFieldThatMayBeAbsent(t *testing.T) {
	a, conditional := bitField("a", 4, desc.Always), bitField("e", 1, desc.NotZero)
	conditional.If = &desc.Condition{Field: a}
	fields := []*desc.Field{a, bitField("b", 8, desc.Always), bitField("c", 1, desc.Always), bitField("d", 1, desc.NotZero), conditional}
	var log walkLog
	WalkStruct(&desc.Struct{Fields: fields}, &log)
	require.Equal(t, walkLog{"[header 1 1]", "[run 12 a0&15, b4&255]", "[subject a]", "[c 0 0]", "[d 1 1]", "[e 0 0]"}, log)
}

func TestALongHeaderIsCutIntoGroups(t *testing.T) {
	var s desc.Struct
	for range MaxMerged + 1 {
		s.Fields = append(s.Fields, bitField("f", 1, desc.Flag))
	}
	var log walkLog
	WalkStruct(&s, &log)
	require.Equal(t, walkLog{"[header 1 30]", "[header 2 1]"}, log[:2])
	require.Equal(t, walkLog{"[f 1 536870912]", "[f 2 1]"}, log[len(log)-2:])
}
