//go:build !linux

package testutil

// Guarded returns size bytes. Only on Linux do they have guard pages.
func Guarded(size int, _ bool) (data []byte, free func()) { return make([]byte, size), func() {} }
