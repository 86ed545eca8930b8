package engine_test

import (
	"math/big"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

func TestAPanicInUnmarshalBinaryIsAnError(t *testing.T) {
	var v struct{ Source rand.ChaCha8 }
	bindtest.RequireError(t, pk.Unmarshal([]byte("\x12readbuf:\x09123456789"), &v), pk.ErrInvalid, "Source")
	bindtest.RequireError(t, pk.Unmarshal([]byte{0}, bindtest.Fresh(bindtest.Tagged("binary", shapes.Purse{}))), pk.ErrInvalid, "V")
}

func TestBinaryAndText(t *testing.T) {
	type account struct {
		Home    url.URL   `pk:"binary"`
		Wealth  *big.Int  `pk:"text,len=uint8"`
		History []big.Int `pk:"text"`
	}
	v := account{url.URL{Scheme: "a", Host: "b"}, big.NewInt(-12), []big.Int{*big.NewInt(7)}}
	require.Equal(t, []byte("\x01\x05a://b\x03-12\x01\x017"), bindtest.Marshal(t, v))
	require.Equal(t, v, bindtest.RoundTrip(t, v))

	_, err := pk.Marshal(bindtest.Tagged("", big.Int{}))
	require.ErrorContains(t, err, `pk:"text"`)
	_, err = pk.Marshal(bindtest.Tagged("", url.URL{}))
	require.ErrorContains(t, err, `pk:"binary"`)
	_, err = pk.Marshal(bindtest.Tagged("text", 1))
	require.ErrorContains(t, err, "MarshalText")
}

// A badge has the Append forms of its methods.
type badge struct{ name string }

func (b badge) AppendBinary(dst []byte) ([]byte, error) { return append(dst, b.name...), nil }

func (b badge) AppendText(dst []byte) ([]byte, error) { return append(dst, b.name...), nil }

func (b badge) MarshalBinary() ([]byte, error) { return []byte(b.name), nil }

func (b badge) MarshalText() ([]byte, error) { return []byte(b.name), nil }

func (b *badge) UnmarshalBinary(data []byte) error { return b.UnmarshalText(data) }

func (b *badge) UnmarshalText(text []byte) error {
	b.name = string(text)
	return nil
}

// A loudBadge replaces MarshalText, and only inherits AppendText.
type loudBadge struct{ badge }

func (b loudBadge) MarshalText() ([]byte, error) { return []byte(b.name + "!"), nil }

func TestAppendFormsSpareAnAllocation(t *testing.T) {
	both := struct {
		A badge `pk:"binary"`
		B badge `pk:"text"`
	}{badge{"ab"}, badge{"c"}}
	buffer, err := pk.Append(make([]byte, 0, 64), &both)
	require.NoError(t, err)
	require.Equal(t, "\x02ab\x01c", string(buffer))

	loud, err := pk.Marshal(bindtest.Tagged("text", loudBadge{badge{"a"}}))
	require.NoError(t, err)
	require.Equal(t, "\x02a!", string(loud))

	testutil.RequireAllocs(t, 0, func() { buffer, _ = pk.Append(buffer[:0], &both) })
}
