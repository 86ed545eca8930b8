package schema_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
)

func TestARetiredFieldTakesNothing(t *testing.T) {
	for _, subject := range conformance.Nested(0, 100) {
		// Every second field is retired in one type, and is missing from the other.
		fields := reflect.VisibleFields(subject.Shape.Type)
		var kept []reflect.StructField
		for i, f := range fields {
			if i%2 == 1 {
				fields[i].Tag = shapes.Tag([]string{f.Tag.Get("pk"), "until=1"})
			} else {
				kept = append(kept, f)
			}
		}
		v := subject.Shape.Value(shapes.NewDice(1)).Elem()
		smaller := reflect.New(reflect.StructOf(kept)).Elem()
		for i, f := range kept {
			smaller.Field(i).Set(v.FieldByName(f.Name))
		}
		retired := v.Convert(reflect.StructOf(fields))
		require.Equal(t, bindtest.Marshal(t, smaller.Interface()), bindtest.Marshal(t, retired.Interface()), retired.Type())
	}
}
