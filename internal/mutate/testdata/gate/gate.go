// Package gate has one check that its tests hold, and one that they do not.
package gate

// Admits reports whether age is from 18 to 99.
func Admits(age int) bool {
	if age < 18 {
		return false
	}
	if age > 99 {
		return false
	}
	return true
}
