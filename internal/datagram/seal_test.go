package datagram

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var secret = Secret([]byte("id!" + "the client's key" + "the server's key"))

// sealByHand follows docs/formats/connections.md.
func sealByHand(key string, datagram []byte) []byte {
	signed := slices.Concat([]byte("id!"), datagram)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(signed)
	return mac.Sum(signed)[:len(signed)+8]
}

func TestEachDirectionHasItsKey(t *testing.T) {
	datagram := Header{Number: 0x01020304, Kind: Answer}.Append(nil)
	require.Equal(t, []byte{4, 3, 2, 1, 3}, datagram)
	require.Equal(t, sealByHand("the client's key", datagram), secret.ClientSeal().Sign(datagram))
	require.Equal(t, sealByHand("the server's key", datagram), secret.ServerSeal().Sign(datagram))
	_, ok := secret.ClientSeal().Open(sealByHand("the server's key", datagram))
	require.False(t, ok, "a datagram that is sent back to its sender")
}

func TestTheLengthsOfASealedDatagram(t *testing.T) {
	for size, want := range map[int]bool{15: false, 16: true, 1472: true, 1473: false} {
		_, ok := secret.ClientSeal().Open(sealByHand("the client's key", make([]byte, size-11)))
		require.Equal(t, want, ok, size)
	}
	for size, want := range map[int]bool{4: false, 5: true} {
		_, _, ok := Parse(make([]byte, size))
		require.Equal(t, want, ok, size)
	}
}

func FuzzAForgeryIsRefused(f *testing.F) {
	for bit := range uint(8 * 18) {
		f.Add([]byte{1, 0, 0, 0, 0, 1, 7}, bit)
	}
	f.Fuzz(func(t *testing.T, datagram []byte, bit uint) {
		seal := secret.ClientSeal()
		sealed := sealByHand("the client's key", datagram)
		opened, ok := seal.Open(sealed)
		require.Equal(t, len(datagram) >= 5 && len(sealed) <= 1472, ok)
		require.True(t, !ok || bytes.Equal(datagram, opened))

		_, ok = seal.Open(sealed[:len(sealed)-1])
		require.False(t, ok, "a datagram that is cut short")
		sealed[bit/8%uint(len(sealed))] ^= 1 << (bit % 8)
		_, ok = seal.Open(sealed)
		require.False(t, ok, "a datagram with a wrong bit")
	})
}
