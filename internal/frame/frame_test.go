package frame

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestAnIdleReaderLetsGoOfALargeFrame(t *testing.T) {
	var stream bytes.Buffer
	require.NoError(t, (&Writer{W: &stream}).Write(make([]byte, 1<<20)))
	require.Equal(t, []byte{0x80, 0x80, 0x40}, stream.Bytes()[:3])
	r := NewReader(&stream)
	size, err := r.Length()
	require.NoError(t, err)
	payload, err := r.Next(size)
	require.NoError(t, err)
	require.Len(t, payload, 1<<20)
	_, err = r.Length()
	require.Same(t, io.EOF, err)
	require.Zero(t, cap(r.large))
}

func TestAFeedReadsNoFurtherThanItIsAsked(t *testing.T) {
	in := strings.NewReader("abcdef")
	f := Feed{R: iotest.OneByteReader(in), Limit: 3}
	require.Equal(t, "ab", string(f.Upto(2)))
	require.Equal(t, 4, in.Len())
	f.Drop(1)
	require.Equal(t, "b", string(f.Upto(4)))
	require.True(t, f.TooLong)
	f.Retry()
	require.Equal(t, "bcd", string(f.Upto(3)))
}

func TestTheGreatestLength(t *testing.T) {
	size, err := NewReader(strings.NewReader("\x80\x80\x80\x80\x04")).Length()
	require.NoError(t, err)
	require.Equal(t, 1<<30, size)
	_, err = NewReader(strings.NewReader("\x81\x80\x80\x80\x04")).Length()
	require.ErrorContains(t, err, "claims more")
}

func TestABatchKeepsItsPacketsApart(t *testing.T) {
	var b *Batch
	require.Zero(t, b.Len()+b.Size()+b.Longest())
	b = b.Add([]byte("a"), []byte("bc")).Add(nil, nil).Add(nil, []byte("d"))
	require.Equal(t, []int{3, 4, 3}, []int{b.Len(), b.Size(), b.Longest()})
	require.Equal(t, [][]byte{[]byte("abc"), {}, []byte("d")}, [][]byte{b.At(0), b.At(1), b.At(2)})
}
