package cs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRuntimeSpellsOutTypesThatAreHidden(t *testing.T) {
	text := runtime(map[string]string{"Action": "global::System.Action"})
	require.Contains(t, text, "event global::System.Action? Connected")
	require.Contains(t, text, "event Action<string, PkException?>? Disconnected")
	require.NotRegexp(t, `(?m)^(using|namespace) `, text)
}
