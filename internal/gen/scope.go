package gen

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/pkwire/pk/internal/desc"
)

// An Owner is the thing in Go that a name in a client stands for.
type Owner struct {
	Description string // for errors
	Key         string // the key of Names that renames it; empty if nothing can
}

// TypeOwner returns the owner of the names that come from a type.
func TypeOwner(t desc.Type) Owner {
	return Owner{Description: t.Origin().Text, Key: keysOf(t.Origin(), "")[0]}
}

// PipeOwner returns the owner of the names that come from a pipe.
func PipeOwner(pipe desc.Pipe) Owner {
	return Owner{Description: "the pipe " + strconv.Quote(pipe.Name), Key: "pipe " + pipe.Name}
}

// A Scope holds names that must all differ. Its zero value is empty.
type Scope struct {
	owners  map[string]Owner
	clashes []error
	inner   []*Scope
}

// Claim gives name to owner, and returns name. If the name is taken, Err reports that.
func (s *Scope) Claim(name string, owner Owner) string {
	if first, isTaken := s.owners[name]; isTaken {
		s.clashes = append(s.clashes, clash(first, owner, name))
		return name
	}
	if s.owners == nil {
		s.owners = map[string]Owner{}
	}
	s.owners[name] = owner
	return name
}

// Has reports whether name has been claimed.
func (s *Scope) Has(name string) bool {
	_, isTaken := s.owners[name]
	return isTaken
}

// Inner returns an empty scope, such as a class's, whose clashes s reports too.
func (s *Scope) Inner() *Scope {
	inner := new(Scope)
	s.inner = append(s.inner, inner)
	return inner
}

// Err returns an error for each name that was claimed twice, or nil.
func (s *Scope) Err() error {
	err := errors.Join(s.clashes...)
	for _, inner := range s.inner {
		err = errors.Join(err, inner.Err())
	}
	return err
}

// clash returns the error for two owners of one name, with the entry of Names that parts them.
func clash(first, second Owner, name string) error {
	key := second.Key
	if key == "" {
		key = first.Key
	}
	return fmt.Errorf("%s and %s would both be called %s; give one another name in Names, as in {%q: %q}",
		first.Description, second.Description, name, key, "Other"+Pascal(name))
}
