package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/testutil"
)

func TestFrames(t *testing.T) {
	for text, want := range map[string]Frame{
		"00 07":      {Reliable, 0, []byte{7}},
		"01 ac02 07": {Unreliable, 300, []byte{7}},
		"02 04":      {Consumed, 4, []byte{}},
		"04 00 07":   {Pong, 0, []byte{7}},
		"08 05":      {Handled, 5, []byte{}},
		"09 05":      {Probed, 5, []byte{}},
		"0a 05":      {10, 0, []byte{5}},
	} {
		got, err := Parse(testutil.Hex(text))
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, testutil.Hex(text), append(got.AppendHeader(nil), got.Body...))
	}
}

func TestTheLimitsOfFrames(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("00", n) }
	for _, c := range [][2]string{
		{"01 01", "01 00"}, {"02 00", "02"}, {"04 7f", "04 80"},
		{"03" + zeros(32), "03" + zeros(33)},
		{"05" + zeros(1024), "05" + zeros(1025)},
		{"07" + zeros(35), "07" + zeros(34)}, {"07" + zeros(35), "07" + zeros(36)},
	} {
		_, err := Parse(testutil.Hex(c[0]))
		require.NoError(t, err, c[0])
		_, err = Parse(testutil.Hex(c[1]))
		require.ErrorIs(t, err, fault.ErrInvalid, c[1])
	}
}
