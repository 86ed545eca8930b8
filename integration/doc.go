// Package integration tests pk against real servers and other people's types.
// It is a module of its own, so that those never enter a user's go.sum. The
// recipes in docs/ are its examples.
package integration
