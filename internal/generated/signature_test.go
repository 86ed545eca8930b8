package generated_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/plan"
)

func rootOf(t *testing.T, v any) *plan.Field { return bindtest.For(t, v).Root.Only() }

// Many of these differ in nothing that a fingerprint has.
func TestEveryEditChangesTheSignature(t *testing.T) {
	values := []any{
		struct{ A, B uint8 }{}, struct{ B, A uint8 }{}, struct{ A, C uint8 }{}, struct{ A, B, c uint8 }{},
		struct{ V [2]uint8 }{}, struct{ V [3]uint8 }{}, struct{ V int }{}, struct{ V *uint8 }{},
		bindtest.Tagged("varint", int64(0)), bindtest.Tagged("varint", int32(0)), bindtest.Tagged("maxlen=9", []byte{}),
	}
	for _, tag := range []string{
		"int16", "int16,be", "default=1", "default=2", "omitzero", "const=1", "const=2", "bits=9", "min=0,max=9", "min=0,max=10",
		"min=1,max=10", "min=0,max=9,clamp", "oneof=1|2", "oneof=2|1", "step=2", "step=4", "int16,min=0,max=9,check",
	} {
		values = append(values, bindtest.Tagged(tag, int16(0)))
	}
	for _, tag := range []string{"float32", "finite", "float16", "min=0,max=1,bits=8", "min=0,max=1,bits=8,wrap", "min=0,max=1,bits=8,clamp", "min=0,max=1.0001,bits=8"} {
		values = append(values, bindtest.Tagged(tag, float32(0)))
	}
	for _, tag := range []string{"string", "maxlen=9", "maxlen=10", "len=uint8", "cstring", "count=9", "default=a", "default=b", "oneof=a|b", "oneof=a|c"} {
		values = append(values, bindtest.Tagged(tag, ""))
	}
	seen := map[string]reflect.Type{}
	for _, v := range values {
		signature := generated.Signature(rootOf(t, v))
		require.Nil(t, seen[signature], "%T has the signature of %v", v, seen[signature])
		seen[signature] = reflect.TypeOf(v)
	}
}

func TestAnOptionThatThePrinterDoesNotKnowIsNoticed(t *testing.T) {
	known := rootOf(t, uint8(0))
	require.Empty(t, generated.Unknown(known))

	described := *known.Field
	described.Presence = 99
	later := &plan.Field{Field: &described, Node: known.Node}
	require.Equal(t, []string{"desc.Presence 99"}, generated.Unknown(later))
	require.NotEqual(t, generated.Signature(known), generated.Signature(later))

	type laterKind struct{ *desc.Time }
	later = &plan.Field{Field: known.Field, Node: &plan.Node{Desc: laterKind{}}}
	require.Equal(t, []string{"generated_test.laterKind"}, generated.Unknown(later))
}
