package engine_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/testutil"
)

// between returns the golden case of a value that decodes to another.
func between[T any](name, tag string, sent T, bytes string, decoded T) golden {
	return golden{name, bindtest.Tagged(tag, sent), bytes, bindtest.Tagged(tag, decoded)}
}

func requireGoldens(t *testing.T, goldens []golden) {
	for _, g := range goldens {
		t.Run(g.name, func(t *testing.T) {
			require.Equal(t, testutil.Hex(g.bytes), bindtest.Marshal(t, g.value))
			got := bindtest.Fresh(g.value)
			require.NoError(t, pk.Unmarshal(testutil.Hex(g.bytes), got))
			want := g.decoded
			if want == nil {
				want = g.value
			}
			bindtest.RequireSame(t, want, bindtest.Deref(got))
			conformance.Value(t, conformance.Builtin, got)
		})
	}
}

func TestBytesOfSteps(t *testing.T) {
	const cooldown = "min=0s,max=1m,step=100ms,default=5s"
	unix := func(seconds, nanos int64) time.Time { return time.Unix(seconds, nanos).UTC() }
	requireGoldens(t, []golden{
		{"steps from min", bindtest.Tagged("min=-50,max=250,step=25", 100), "06", nil},
		{"steps from zero", bindtest.Tagged("step=10", int16(-30)), "05", nil},
		{"unsigned steps", bindtest.Tagged("step=10", uint32(3000)), "ac 02", nil},
		{"steps in a TYPE", bindtest.Tagged("uint16,be,step=1000", 258_000), "01 02", nil},
		{"check keeps the TYPE", bindtest.Tagged("uint8,min=20,max=90,step=10,check", 30), "03", nil},
		between("below half a step", "step=10", 14, "02", 10),
		between("a tie goes up", "step=10", 15, "04", 20),
		between("a negative tie goes up", "step=10", -15, "01", -10),
		between("clamp to the last step", "step=10,clamp", uint8(255), "19", 250),
		{"a duration's default", bindtest.Tagged(cooldown, 5*time.Second), "00", nil},
		between("rounded to the default", cooldown, 5049*time.Millisecond, "00", 5*time.Second),
		{"a duration in 10 bits", bindtest.Tagged(cooldown, time.Minute), "b1 04", nil}, // 1 + 600<<1
		{"a duration with no step", bindtest.Tagged("oneof=1s|1m|1h", time.Hour), "02", nil},
		{"seconds", bindtest.Tagged("step=1s", unix(64, 0)), "80 01", nil},
		{"milliseconds", bindtest.Tagged("step=1ms", unix(1, 1e6)), "d2 0f", nil},
		{"seconds in a TYPE", bindtest.Tagged("uint32,be,step=1s", unix(0x01020304, 0)), "01 02 03 04", nil},
		between("a time goes to the past", "step=1s", unix(1, 999_999_999), "02", unix(1, 0)),
		between("so does one before 1970", "step=1m", unix(-1, 0), "01", unix(-60, 0)),
		{"the zero time", bindtest.Tagged("step=1s", time.Time{}), "ff db 8f f9 ce 03", nil},
	})
}

func TestValuesThatStepsRefuse(t *testing.T) {
	for says, v := range map[string]any{
		"1m0.000000001s is not within 0s to 1m0s": bindtest.Tagged("min=0s,max=1m,step=1s", time.Minute+1),
		"251 is not within 0 to 250":              bindtest.Tagged("step=10", uint8(251)),
		"1969-12-31T23:59:59Z is not":             bindtest.Tagged("uint32,step=1s", time.Unix(-1, 0).UTC()),
		"steps of 1ns from 1970":                  bindtest.Tagged("step=1ns", time.Unix(0, math.MaxInt64).Add(1)),
	} {
		_, err := pk.Marshal(v)
		bindtest.RequireError(t, err, pk.ErrRange, "V")
		require.ErrorContains(t, err, says)
	}
}

type (
	sized struct {
		Size uint8
		Data []byte `pk:"count=Size-4"`
	}
	triangles struct {
		N       uint64  `pk:"uvarint"`
		Corners []uint8 `pk:"count=N*3+1"`
	}
)

func TestBytesOfCounts(t *testing.T) {
	requireGoldens(t, []golden{
		{"less a constant", sized{6, []byte{7, 8}}, "06 07 08", nil},
		{"down to none", sized{Size: 4}, "04", nil},
		{"times and plus", triangles{1, []uint8{1, 2, 3, 4}}, "01 01 02 03 04", nil},
		{"the rest in numbers", bindtest.Tagged("count=rest", []uint16{1, 2}), "01 00 02 00", nil},
		{"the rest in strings", bindtest.Tagged("count=rest", []string{"a", "", "bc"}), "01 61 00 02 62 63", nil},
		{"the rest in bit fields", bindtest.Tagged("count=rest,bits=9", []uint16{1, 1}), "01 02 00", nil},
	})
}

func TestACountThatIsNegativeOrOverflowsIsRefused(t *testing.T) {
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("03"), new(sized)), pk.ErrInvalid, "sized.Data")
	_, err := pk.Marshal(sized{Size: 3})
	bindtest.RequireError(t, err, pk.ErrRange, "sized.Data")

	// Three times this, plus one, wraps around to zero.
	const third = math.MaxUint64 / 3
	_, err = pk.Marshal(triangles{N: third})
	bindtest.RequireError(t, err, pk.ErrRange, "triangles.Corners")
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("d5 aa d5 aa d5 aa d5 aa 55"), new(triangles)), pk.ErrInvalid, "triangles.Corners")
}

func TestTheRestMustHoldWholeElements(t *testing.T) {
	numbers := bindtest.Fresh(bindtest.Tagged("count=rest,maxlen=2", []uint16{}))
	require.ErrorIs(t, pk.Unmarshal(testutil.Hex("01 00 02"), numbers), pk.ErrTruncated)
	require.NoError(t, pk.Unmarshal(testutil.Hex("01 00 02 00"), numbers))
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("01 00 02 00 03 00"), numbers), pk.ErrInvalid, "V")

	texts := bindtest.Fresh(bindtest.Tagged("count=rest,maxlen=2", []string{}))
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("00 02 61"), texts), pk.ErrTruncated, "V[1]")
	require.NoError(t, pk.Unmarshal(testutil.Hex("00 00"), texts))
	bindtest.RequireError(t, pk.Unmarshal(testutil.Hex("00 00 00"), texts), pk.ErrInvalid, "V")
}
