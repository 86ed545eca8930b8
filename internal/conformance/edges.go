package conformance

import (
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

// This file says what must happen at each kind of boundary, where the rest of
// the suite only requires that the two paths agree.

// An edge is a tag, with the last value that it allows and the first that it refuses.
type edge struct {
	tag string

	// loose has the same bytes as tag, and allows the refused value too. It writes
	// the input that tag must refuse.
	loose string

	allowed, refused any
}

var edges = []edge{
	{"min=0,max=99", "bits=7", uint8(99), uint8(100)},
	{"min=-3,max=999", "min=-3,max=1020", int16(999), int16(1000)},
	{"min=0,max=70000", "min=0,max=131071", int32(70000), int32(70001)},
	{"min=1,max=5000000000", "min=1,max=8000000000", uint64(5e9), uint64(5e9 + 1)},
	{"min=0,max=99,bits=60", "bits=60", uint64(99), uint64(100)},
	{"min=0,max=99,default=1", "bits=7,default=1", uint8(99), uint8(100)},
	{"min=0,max=99,omitzero", "bits=7,omitzero", uint8(99), uint8(100)},
	{"uint8,min=1,max=99,check", "uint8", uint8(1), uint8(0)},
	{"int16,be,min=-9,max=999,check", "int16,be", int32(999), int32(1000)},
	{"int16,min=-9,max=999,check", "int16", int16(-9), int16(-10)},
	{"uvarint,min=0,max=300,check", "uvarint", uint32(300), uint32(301)},
	{"varint,min=-300,max=9,check", "varint", int64(-300), int64(-301)},
	{"uvarint,min=0,max=0x100000000000000,check", "uvarint", uint64(1 << 56), uint64(1<<56 + 1)},
	{"oneof=5|6|7", "oneof=5|6|7|8", uint8(7), uint8(8)},
	{"uint8,oneof=5|7,check", "uint8", uint8(7), uint8(6)},
	{"oneof=a|b|c", "oneof=a|b|c|d", "c", "d"},

	{"min=-10,max=40,step=10", "min=-10,max=60,step=10", int16(40), int16(50)},
	{"int8,min=-30,max=30,step=3,check", "int8,step=3", int32(-30), int32(-33)},
	{"min=0s,max=1m,step=100ms,default=5s", "min=0s,max=100s,step=100ms,default=5s", time.Minute, time.Minute + 100*time.Millisecond},

	{"min=-9,max=0", "min=-9,max=6", shapes.Debt(0), shapes.Debt(-1)},
	{"min=0,max=99", "min=0,max=127", shapes.Some[int16](99), shapes.Some[int16](100)},
	{"maxlen=3", "", shapes.NewLabel("abc"), shapes.NewLabel("abcd")},

	{"min=0,max=5,step=1", "min=0,max=7,step=1", float32(5), float32(6)},
	{"min=-1,max=2", "", float32(2), math.Nextafter32(2, 3)},
	{"min=-1,max=2", "", -1.0, math.Nextafter(-1, -2)},
	{"float16,min=-1,max=2", "float16", float32(2), float32(2 + 0x1p-9)},
	{"varfloat16,min=-1,max=2", "varfloat16", -1.0, -1 - 0x1p-10},
	{"finite", "", float32(math.MaxFloat32), float32(math.Inf(1))},
	{"float16,finite", "float16", 65504.0, math.Inf(1)},

	{"maxlen=3", "", "abc", "abcd"},
	{"maxlen=3,omitzero", "omitzero", "abc", "abcd"},
	{"maxlen=200", "", strings.Repeat("a", 200), strings.Repeat("a", 201)},
	{"maxlen=3,len=uint16", "len=uint16", "abc", "abcd"},
	{"cstring,maxlen=3", "cstring", "abc", "abcd"},
	{"maxlen=3", "", []byte("abc"), []byte("abcd")},
	{"maxlen=2", "", []uint16{1, 2}, []uint16{1, 2, 3}},
	{"maxlen=2,end=9", "end=9", []uint16{1, 2}, []uint16{1, 2, 3}},
	{"maxlen=2", "", map[uint8]bool{1: true, 2: false}, map[uint8]bool{1: true, 2: false, 3: true}},
}

// A member is a field with its value.
type member struct {
	tag   string
	value any
}

func structOf(members ...member) any {
	fields := make([]reflect.StructField, len(members))
	for i, m := range members {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeOf(m.value), Tag: shapes.Tag([]string{m.tag})}
	}
	s := reflect.New(reflect.StructOf(fields)).Elem()
	for i, m := range members {
		s.Field(i).Set(reflect.ValueOf(m.value))
	}
	return s.Interface()
}

func sliceOf(elements ...any) any {
	s := reflect.Zero(reflect.SliceOf(reflect.TypeOf(elements[0])))
	for _, element := range elements {
		s = reflect.Append(s, reflect.ValueOf(element))
	}
	return s.Interface()
}

func pointerTo(v any) reflect.Value {
	p := reflect.New(reflect.TypeOf(v))
	p.Elem().Set(reflect.ValueOf(v))
	return p
}

func entity(m member) any {
	return structOf(member{"", true}, m, member{"", uint64(1)}, member{"", "name"})
}

// A surrounding returns a value that holds the member on trial, and perhaps some
// of its like that are valid. Accelerators choose their loops by surroundings.
type surrounding func(tried, valid member) any

var surroundings = []struct {
	name  string
	path  string // of the member on trial
	build surrounding
}{
	{"alone", "F0", func(tried, _ member) any { return structOf(tried) }},
	{"in a run", "F2", func(tried, valid member) any { return structOf(valid, valid, tried, valid) }},
	{"in an entity", "F1", func(tried, _ member) any { return entity(tried) }},
	{"in entities", "[1].F1", func(tried, valid member) any { return sliceOf(entity(valid), entity(tried), entity(valid)) }},
	{"in a list", "[2].F0", func(tried, valid member) any { return sliceOf(structOf(valid), structOf(valid), structOf(tried)) }},
	{"in a keyed list", "[0].F1", func(tried, _ member) any { return sliceOf(structOf(member{"key", uint8(1)}, tried)) }},
	{"in a list with an end", "F0[1].F1.F0", func(tried, valid member) any {
		element := func(m member) any { return structOf(member{"", uint8(1)}, member{"", structOf(m)}) }
		return structOf(member{"end=0", sliceOf(element(valid), element(tried), element(valid))})
	}},
	{"in a counted list", "F1[0].F0", func(tried, _ member) any {
		return structOf(member{"", uint8(1)}, member{"count=F0", sliceOf(structOf(tried))})
	}},
	{"behind a pointer", "F0.F0", func(tried, _ member) any { return structOf(member{"", pointerTo(structOf(tried)).Interface()}) }},
	{"beside a marshaler", "F1", func(tried, _ member) any { return structOf(member{"", netip.IPv6Loopback()}, tried) }},
	{"under a condition", "F1.F0", func(tried, _ member) any { return structOf(member{"", true}, member{"if=F0", structOf(tried)}) }},
	{"in a map", `["key"].F0`, func(tried, _ member) any { return mapOf("key", structOf(tried)) }},
}

func mapOf(key, value any) any {
	m := reflect.MakeMap(reflect.MapOf(reflect.TypeOf(key), reflect.TypeOf(value)))
	m.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(value))
	return m.Interface()
}

// edgeValues are pointers to the values of one edge in one surrounding.
type edgeValues struct {
	allowed, refused, looseAllowed, looseRefused reflect.Value
	path                                         string // of the member on trial, within its surrounding
}

// requireRefusal checks the kind of err, and that it names the member on trial.
func (c *trial) requireRefusal(err, kind error, v edgeValues, doing string) {
	c.requireKind(err, doing, kind)
	if !strings.HasSuffix(pathOf(err), v.path) {
		c.fail("%s: the error does not name %s: %v", doing, v.path, err)
	}
}

func forEachEdge(t *testing.T, a Candidate, wrap func(any) any, check func(strict, loose *trial, v edgeValues)) {
	pages := newGuardedPages(t)
	for _, e := range edges {
		for _, s := range surroundings {
			build := func(tag string, tried any) reflect.Value {
				return pointerTo(wrap(s.build(member{tag, tried}, member{tag, e.allowed})))
			}
			t.Run(fmt.Sprintf("%T,%s %s", e.allowed, e.tag, s.name), func(t *testing.T) {
				v := edgeValues{build(e.tag, e.allowed), build(e.tag, e.refused), build(e.loose, e.allowed), build(e.loose, e.refused), s.path}
				strict := newTrial(t, a, subjectOf(t.Name(), v.allowed), pages)
				loose := newTrial(t, a, subjectOf(t.Name(), v.looseAllowed), pages)
				defer strict.reportPanic()
				check(strict, loose, v)
			})
		}
	}
}

// MessageEdges checks that the last allowed value of each kind is sent, and that
// the next is refused, both as a value and as input.
func MessageEdges(t *testing.T, a Candidate) {
	asItIs := func(v any) any { return v }
	forEachEdge(t, a, asItIs, func(c, loose *trial, v edgeValues) {
		message, ok := c.checkValue(v.allowed)
		if !ok {
			c.fail("the last allowed value was refused")
		}
		c.requireSameBytes(loose.mustEncode(v.looseAllowed), message, "encoding the last allowed value")
		c.requireSameValue(v.allowed, c.reused, "decoding the last allowed value")
		for length := range min(len(message), 48) {
			c.checkCut(message, length)
		}
		c.checkLimits(v.allowed, message)

		_, err := c.checkEncoding(c.paths, v.refused)
		c.requireRefusal(err, pk.ErrRange, v, "encoding the first refused value")
		c.requireRefusal(c.checkDecoding(c.paths, loose.mustEncode(v.looseRefused)), pk.ErrInvalid, v, "decoding the first refused value")
	})
}

// DeltaEdges is MessageEdges for a patch that leads to those values.
func DeltaEdges(t *testing.T, a Candidate) {
	withBallast := func(v any) any { return structOf(member{"", v}, member{"", [512]byte{}}) }
	forEachEdge(t, a, withBallast, func(c, loose *trial, v edgeValues) {
		// From a zero base, elements and entries are new. From the other they are patched.
		bases := [][2]reflect.Value{{v.allowed, v.looseAllowed}}
		if _, err := c.general.Append(nil, c.newValue().Interface()); err == nil {
			bases = append(bases, [2]reflect.Value{c.newValue(), loose.newValue()})
		}
		for _, base := range bases {
			delta, ok := c.checkDelta(base[0], v.allowed)
			if !ok {
				c.fail("the last allowed value was refused")
			}
			c.checkDeltaLimits(base[0], v.allowed, delta)

			_, err := c.checkDeltaEncoding(c.paths, base[0], v.refused)
			c.requireRefusal(err, pk.ErrRange, v, "encoding a delta to the first refused value")
			delta, err = loose.general.AppendDelta(nil, base[1].Interface(), v.looseRefused.Interface())
			c.requireNoError(err, "encoding a delta with the loose tag")
			_, err = c.checkDeltaInput(c.paths, delta, c.mustEncode(base[0]))
			c.requireRefusal(err, pk.ErrInvalid, v, "applying a delta to the first refused value")
		}
		_, err := c.checkDeltaEncoding(c.paths, v.refused, v.refused)
		c.requireRefusal(err, pk.ErrRange, v, "encoding a delta to a refused value that has not changed")
	})
}
