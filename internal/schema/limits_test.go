package schema_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/shapes"
)

func TestTheLimitsOfTags(t *testing.T) {
	for _, tc := range []struct {
		value            any
		allowed, refused string
	}{
		{uint64(0), "bits=1", "bits=0"},
		{uint64(0), "bits=64", "bits=65"},
		{uint8(0), "min=0,max=255", "min=0,max=256"},
		{int8(0), "min=-128,max=0", "min=-129,max=0"},
		{0, "min=0,max=1", "min=0,max=0"},
		{0, "min=0,max=255,bits=8", "min=0,max=256,bits=8"},
		{uint8(0), "int16,min=255,max=300", "int16,min=256,max=300"},
		{0, "min=1,max=5,default=1", "min=1,max=5,default=0"},
		{0, "min=1,max=5,default=5", "min=1,max=5,default=6"},
		{int8(0), "bits=4,default=-8", "bits=4,default=-9"},
		{0, "flag,default=1", "flag,default=2"},
		{0, "oneof=1|2", "oneof=1"},
		{0, "oneof=1|2|3|4,bits=2", "oneof=1|2|3|4|5,bits=2"},
		{int64(0), "default=9007199254740991.0", "default=9007199254740992.0"},
		{0.0, "min=0,max=1,bits=2", "min=0,max=1,bits=1"},
		{0.0, "min=0,max=1,bits=32", "min=0,max=1,bits=33"},
		{float32(0), "min=0,max=1,bits=23", "min=0,max=1,bits=24"},
		{0.0, "min=0,max=4294967296,step=1", "min=0,max=4294967297,step=1"},
		{0.0, "min=0,max=1,bits=8,wrap,default=1", "min=0,max=1,bits=8,wrap,default=1.001"},
		{0.0, "float16,default=65504", "float16,default=65520"},
		{pk.Quaternion{}, "quat,bits=4", "quat,bits=3"},
		{pk.Quaternion{}, "quat,bits=20", "quat,bits=21"},
		{"", "maxlen=0", "maxlen=-1"},
		{"", "maxlen=2,default=ab", "maxlen=1,default=ab"},
		{[]string{}, "maxlen=1|2", "maxlen=1|2|3"},
		{[]uint8{}, "end=255", "end=256"},
		{[]uint8{}, "end=0", "end=-1"},
		{uint8(0), "const=255", "const=256"},
		{[2]byte{}, "const=ab", "const=abc"},
		{0, "since=0", "since=-1"},
		{0, "until=1", "until=0"},
		{0, "since=2,until=3", "since=3,until=3"},
		{0, "since=2147483646", "since=2147483647"},
	} {
		compile := func(tag string) error {
			field := reflect.StructField{Name: "V", Type: reflect.TypeOf(tc.value), Tag: shapes.Tag([]string{tag})}
			_, err := bindtest.Bind(reflect.StructOf([]reflect.StructField{field}))
			return err
		}
		t.Run(tc.refused, func(t *testing.T) {
			require.NoError(t, compile(tc.allowed))
			bindtest.RequireError(t, compile(tc.refused), pk.ErrType, "V")
		})
	}
}
