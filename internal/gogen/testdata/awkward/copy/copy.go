// Package copy has the name of one of Go's own functions.
package copy

// A Count is a number of copies.
type Count uint8
