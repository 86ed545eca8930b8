package ts

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRuntimeHasWhatIsUsedAndNoMore(t *testing.T) {
	text := runtimeFor(`truth(x.single); // PkGrid` + "\n" + `f({ putTime: "PkRotation" })`)
	require.Regexp(t, `(?s)export class PkError.*\nfunction fail\(.*\nfunction truth\(`, text)
	require.NotRegexp(t, `PkGrid|PkRotation|putTime|function single|import `, text)
}
