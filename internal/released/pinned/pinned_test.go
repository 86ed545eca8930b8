//go:build !nopkgen

package pinned

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/conformance"
)

// This also fails if a signature has changed, which would silently slow every program with an older file.
func TestAReleasedFileStillRunsAndConforms(t *testing.T) {
	for _, v := range Values(rand.New(rand.NewPCG(1, 2))) {
		for _, version := range []int{1, 2} {
			t.Run(fmt.Sprintf("%T %d", v, version), func(t *testing.T) {
				conformance.GeneratedValue(t, v, pk.WithRegistry(Registry), pk.Version(version))
			})
		}
	}
}
