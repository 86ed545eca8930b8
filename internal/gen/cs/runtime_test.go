package cs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyTypesGetFullNames(t *testing.T) {
	for source, want := range map[string]string{
		"event Action? A; // Action":     "event global::System.Action? A; // Action",
		`List<int> List = x.List("Uri")`: `global::System.Collections.Generic.List<int> List = x.List("Uri")`,
		"System.Text.Encoding.UTF8":      "global::System.Text.Encoding.UTF8",
		"global::System.Numerics":        "global::System.Numerics",
	} {
		require.Equal(t, want, withFullNames(source))
	}
	require.NotRegexp(t, `(?m)^(using|namespace) `, runtime().body)
}
