package pk_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
)

func TestASkippedFieldLendsNoMethods(t *testing.T) {
	require.Empty(t, bindtest.Marshal(t, struct {
		netip.Addr `pk:"-"`
	}{netip.IPv6Loopback()}))
	require.Empty(t, bindtest.Marshal(t, struct {
		*time.Time `pk:"-"`
	}{}))
}

func TestAMistypedKeyIsRefused(t *testing.T) {
	for _, tag := range []string{`pk "-"`, `pk :"-"`, `PK:"-"`, `json:"v" Pk:"-"`, `pk="-"`} {
		_, err := pk.Marshal(bindtest.WithRawTag(tag, uint8(1)))
		bindtest.RequireError(t, err, pk.ErrType, "V")
		require.ErrorContains(t, err, "keep the bytes")
	}
	for _, tag := range []string{`PK:"true"`, `PK:"-" pk:""`, `sql:"pk"`, `doc:"the pk \"-\""`} {
		require.Equal(t, []byte{1}, bindtest.Marshal(t, bindtest.WithRawTag(tag, uint8(1))), tag)
	}
}

func TestARoundedEndCanBeSentOn(t *testing.T) {
	type half struct {
		V float32 `pk:"float16,min=0,max=0.3"`
	}
	got := bindtest.RoundTrip(t, half{0.3})
	require.Greater(t, got.V, float32(0.3))
	require.Equal(t, got, bindtest.RoundTrip(t, got))
}
