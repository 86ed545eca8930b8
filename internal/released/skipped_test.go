package released_test

import (
	"bytes"
	"encoding"
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/savefile"
)

// These types have fields that were meant to be skipped, and that a past release
// sent. The saves below were written by the commits that they name.

type skippedMarshaler struct {
	time.Time `pk:"-"`
}

type stamped struct {
	Gold uint8
	At   skippedMarshaler
}

type mistypedKey struct {
	Gold   uint8
	Secret uint8 `PK:"-"`
}

type strayCharacter = struct {
	Gold   uint8
	Secret uint8 `json:"secret" |pk:"-"`
}

func requireOpens[T any](t *testing.T, save string, want T) {
	t.Helper()
	var got T
	_, err := savefile.Read(bytes.NewReader(must(hex.DecodeString(save))), &got)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestASaveOpensByTheLayoutThatItsFingerprintNames(t *testing.T) {
	at := skippedMarshaler{time.Unix(5, 0).UTC()}
	t.Run("00b3737", func(t *testing.T) {
		requireOpens(t, "89504b5301010000002043fc35e1796a061100000000000000840cbfc6090f010000000e7791f70500000000ffffdd7c06f7", stamped{9, at})
		requireOpens(t, "89504b5301010000002135e1753c97942d02000000000000006480a1a80907f6481dab", mistypedKey{9, 7})
		requireOpens(t, "89504b5301010000002135e1753c97942d02000000000000006480a1a80907f6481dab", strayCharacter{9, 7})
	})
	t.Run("cc158e7", func(t *testing.T) {
		requireOpens(t, "89504b5301010000009287b9321aeb867e0100000000000000b77aeed0099d88cf2a", stamped{Gold: 9})
		requireOpens(t, "89504b5301010000002135e1753c97942d02000000000000006480a1a80907f6481dab", strayCharacter{9, 7})
	})
	t.Run("no such field is sent again", func(t *testing.T) {
		require.Equal(t, []byte{9}, must(pk.Marshal(stamped{9, at})))
		require.ErrorIs(t, savefile.Write(new(bytes.Buffer), &mistypedKey{}), pk.ErrType)
	})
	t.Run("binary keeps the old bytes", func(t *testing.T) {
		type explicit struct {
			Gold uint8
			At   skippedMarshaler `pk:"binary"`
		}
		requireOpens(t, "89504b5301010000002043fc35e1796a061100000000000000840cbfc6090f010000000e7791f70500000000ffffdd7c06f7", explicit{9, at})
	})
}

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Both releases took this type, though they could decode no value of it.
type undecodable struct{ marshaler }

func TestASaveOpensThatHoldsNoValueOfARefusedType(t *testing.T) {
	type player struct {
		Gold uint8
		Pet  *undecodable
	}
	requireOpens(t, "89504b530101000000585758271f6445970200000000000000908d291f00091eacd389", player{Gold: 9}) // by either release
	require.ErrorIs(t, savefile.Write(new(bytes.Buffer), &player{}), pk.ErrType)
}
