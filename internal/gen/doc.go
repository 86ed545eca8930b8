// Package gen holds what the generators of all languages share. Its subpackages print.
//
// A generator works in three stages:
//
//   - [NewModel] turns descriptions into a [Model]: which types a client declares, and
//     what they and their members are called. It refuses what no client can speak.
//   - A printer declares those types and the client's public functions. It takes each
//     public name from a [Scope], which reports two things that would share a name.
//   - The printer prints a [Routine] for each encoding. [WalkStruct] gives it the order
//     of a struct's parts, and a [Walker] decides how each field is read and written.
//     The printer supplies only its language's [Syntax].
//
// Deltas need no generated code: a client's runtime applies them from a [Table].
//
// Invariants:
//
//   - The package reads descriptions, and nothing that runs.
//   - The same input gives the same model.
//   - Text from Go reaches a file only through a printer's quoting.
//   - A name that comes from Go has no underscore, since [Pascal] drops them. Each private
//     name that a printer makes up has an underscore, so the two kinds never clash.
//   - A public name that a release generated stays, even if only as a deprecated alias.
package gen
