//go:build !js

package awkward

// A Secret is missing from a build for browsers.
type Secret struct{ Key uint64 }
