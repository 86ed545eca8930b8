// Package at has the name of a variable in generated code, which is not that of its folder.
package at

// A Place is a point on a map.
type Place struct{ X, Y int16 }
