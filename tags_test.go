package pk_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
)

func TestTagsThatDoNotParse(t *testing.T) {
	for _, tc := range []struct {
		value any
		says  string
	}{
		{bindtest.Tagged("defualt=0", 0), `did you mean "default"?`},
		{bindtest.Tagged("omitempty", 0), `did you mean "omitzero"?`},
		{bindtest.Tagged("zzzzzz", 0), "give a TYPE"},
		{bindtest.Tagged("default=0,int16", 0), "int16 is a TYPE"},
		{bindtest.Tagged("int16,", 0), "stray comma"},
		{bindtest.Tagged("-,flag", 0), "nothing can follow"},
		{bindtest.Tagged("flag,FLAG", false), "given twice"},
		{bindtest.Tagged("flag=1", false), "takes no value"},
		{bindtest.Tagged("bits", 0), "needs a value"},
		{bindtest.WithRawTag(`pk:int16`, 0), "malformed"},
		{bindtest.WithRawTag(`pk: "int16"`, 0), "malformed"},
		{bindtest.WithRawTag(`json:x pk:"int16"`, 0), "malformed"},
		{bindtest.WithRawTag(`json:"x",pk:"int16"`, 0), "would hide"},
		{bindtest.WithRawTag(`pk:"int16" pk:"int8"`, 0), "two pk keys"},
	} {
		_, err := pk.Marshal(tc.value)
		require.ErrorContains(t, err, tc.says, "%T", tc.value)
		bindtest.RequireError(t, err, pk.ErrType, "V")
	}
}

func TestTagErrorNamesStructFieldAndFix(t *testing.T) {
	type Stats struct {
		Level int `pk:"defualt=0"`
	}
	type Player struct{ Stats []Stats }
	_, err := pk.Compile[Player]()
	require.EqualError(t, err, "pk: Player.Stats.Level: unusable type: field Level of Stats, "+
		"tagged `pk:\"defualt=0\"`: unknown item \"defualt\"; did you mean \"default\"?")
	require.Panics(t, func() { pk.MustCompile[Player]() })
}

func TestHarmlessTags(t *testing.T) {
	for _, v := range []any{
		bindtest.WithRawTag("  ", uint8(1)), bindtest.WithRawTag("not a tag", uint8(1)), bindtest.WithRawTag(`json:"v" npk:"x"`, uint8(1)),
		bindtest.Tagged("", uint8(1)), bindtest.Tagged("byte,be", uint8(1)), bindtest.Tagged("flag", true), bindtest.Tagged("flag,min=0,max=1", 1),
		bindtest.Tagged("flag,oneof=0|1", 1), bindtest.Tagged("oneof=a|b,bits=1", "b"), bindtest.Tagged("norm8,min=0,max=1,bits=8,finite", 0.004),
	} {
		require.Equal(t, []byte{1}, bindtest.Marshal(t, v), "%T", v)
	}
}
