package pipe_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
)

func TestBuffer(t *testing.T) {
	for messages, want := range map[string][]string{
		"":                  nil,
		"ab cd":             {"abcd"},
		"ab cde":            {"abcde"}, // exactly max
		"ab cdef g":         {"ab", "cdefg"},
		"abcde f":           {"abcde", "f"},
		"a toolong b":       {"a", "toolong", "b"},
		"toolong toolong  ": {"toolong", "toolong"}, // and two empty messages
	} {
		var got []string
		b := pipe.NewBuffer(5, func(packet []byte) error {
			got = append(got, string(packet))
			return nil
		})
		for _, message := range strings.Split(messages, " ") {
			require.NoError(t, b.Add([]byte(message)))
		}
		require.NoError(t, errors.Join(b.Flush(), b.Flush()))
		require.Equal(t, want, got, messages)
	}
}

func TestBufferKeepsWhatItCouldNotSend(t *testing.T) {
	failure, sent := errors.New("no route"), ""
	b := pipe.NewBuffer(3, func(packet []byte) error {
		sent = string(packet)
		return failure
	})
	require.NoError(t, b.Add([]byte("ab")))
	require.ErrorIs(t, b.Add([]byte("cd")), failure)
	require.ErrorIs(t, b.Flush(), failure)
	failure = nil
	require.NoError(t, errors.Join(b.Add([]byte("e")), b.Flush()))
	require.Equal(t, "abe", sent)
}

func TestBufferOfDefaultSizeFromManyGoroutines(t *testing.T) {
	var sizes []int
	b := pipe.NewBuffer(0, func(packet []byte) error {
		sizes = append(sizes, len(packet))
		return nil
	})
	var wg sync.WaitGroup
	for range 1051 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			assert.NoError(t, b.Add([]byte{0}))
		}()
	}
	wg.Wait()
	require.Equal(t, []int{525, 525}, sizes)
}
