// Package schemalock fails a test when a change to a message type would make
// two programs misread each other.
//
//	func TestProtocol(t *testing.T) {
//		if err := schemalock.Check("testdata/protocol.lock", []any{Player{}, Chat{}}); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// The lock is a text file that describes each type in every protocol version up
// to the newest. Check it in. To make it, and again whenever a version ships,
// run the test with PK_LOCK=write in the environment.
package schemalock

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/protocol"
)

const howToWrite = "run with PK_LOCK=write"

// Check compares the types of messages with the lock at path. The error lists
// every field that would break a version in the lock. A *pipe.Protocol among them
// stands for its pipes, with their codes, types and versions.
//
// It accepts a renamed field, and anything that is added with a since, or
// retired with an until, past the lock's version. If PK_LOCK=write is in the
// environment, it calls [Write] instead.
func Check(path string, messages []any, opts ...pk.Option) error {
	if os.Getenv("PK_LOCK") == "write" {
		return Write(path, messages, opts...)
	}
	p, err := newCurrent(messages, opts)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("schemalock: %w; %s to make it", err, howToWrite)
	} else if err != nil {
		return fmt.Errorf("schemalock: %w", err)
	}
	locked, err := parse(string(text))
	if err != nil {
		return fmt.Errorf("schemalock: %s: %w; restore the file, or %s", path, err, howToWrite)
	}
	problems, err := p.compare(locked)
	if err != nil || len(problems) == 0 {
		return err
	}
	return fmt.Errorf("schemalock: the messages do not match %s:\n\t%s\nChange a field by retiring it with until=%d and adding another with since=%[3]d. "+
		"To accept the types as they are, %s", path, strings.Join(problems, "\n\t"), locked.version+1, howToWrite)
}

// Write replaces the lock at path with one for the types of messages. It locks
// the versions up to [pk.Version] or, without that, the greatest since or until
// in any of them.
func Write(path string, messages []any, opts ...pk.Option) error {
	p, err := newCurrent(messages, opts)
	if err != nil {
		return err
	}
	l, err := p.lock()
	if err != nil {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = os.WriteFile(path, []byte(l.String()), 0o666)
	}
	if err != nil {
		return fmt.Errorf("schemalock: %w", err)
	}
	return nil
}

// A current is the messages as they are now.
type current struct {
	version  int
	messages []message // by name
}

// A message is a type, or a whole protocol.
type message struct {
	name     string
	typ      reflect.Type
	latest   int
	changes  desc.Changes
	describe func(version int) (*field, error)
	bindings func(version int) ([]*bind.Binding, error) // of each type that the version has
}

func newCurrent(values []any, opts []pk.Option) (*current, error) {
	if len(values) == 0 {
		return nil, errors.New("schemalock: there are no messages to lock")
	}
	p := new(current)
	settings := bind.Resolve(opts)
	protocols := 0
	for _, v := range values {
		var m message
		var err error
		switch holder, isProtocol := v.(protocol.Holder); {
		case v == nil, isProtocol && reflect.ValueOf(v).IsZero():
			return nil, errors.New("schemalock: a message is nil; pass a value of its type, or a pointer to one")
		case isProtocol:
			protocols++
			m, err = protocolMessage(protocol.TableOf(holder), protocols)
		default:
			m, err = typeMessage(settings.Now(), bind.MessageType(v))
		}
		if err != nil {
			return nil, err
		}
		p.version = max(p.version, m.latest)
		p.messages = append(p.messages, m)
	}
	if settings.HasVersion() {
		p.version = settings.Version
	}
	slices.SortFunc(p.messages, func(a, b message) int { return cmp.Compare(a.name, b.name) })
	p.messages = slices.CompactFunc(p.messages, func(a, b message) bool { return a.typ == b.typ && a.name == b.name })
	for i, m := range p.messages[1:] {
		if m.name == p.messages[i].name {
			return nil, fmt.Errorf("schemalock: %s and %s have one name; give them separate locks", p.messages[i].typ, m.typ)
		}
	}
	return p, nil
}

func typeMessage(scope *bind.Scope, t reflect.Type) (message, error) {
	b, err := scope.Bind(t, bind.Numbered)
	if err != nil {
		return message{}, err
	}
	return message{cmp.Or(t.Name(), t.String()), t, b.Version, b.Schema.Changes, func(version int) (*field, error) {
		at, err := b.At(version)
		if err != nil {
			return nil, err
		}
		return describeMessage(&at.Schema.Message), nil
	}, func(version int) ([]*bind.Binding, error) {
		at, err := b.At(version)
		return []*bind.Binding{at}, err
	}}, nil
}

// protocolMessage returns the n-th protocol, from 1. It has no name of its own.
func protocolMessage(table *protocol.Table, n int) (message, error) {
	view, err := table.Newest()
	if err != nil {
		return message{}, fmt.Errorf("schemalock: %w", err)
	}
	return message{fmt.Sprintf("(protocol %d)", n), nil, view.Version, view.Changes(), func(version int) (*field, error) {
		at, err := view.At(version)
		if err != nil {
			return nil, fmt.Errorf("schemalock: %w", err)
		}
		return describeProtocol(at.Describe()), nil
	}, func(version int) ([]*bind.Binding, error) {
		at, err := view.At(version)
		if err != nil {
			return nil, fmt.Errorf("schemalock: %w", err)
		}
		return slices.DeleteFunc(slices.Clone(at.Bindings), func(b *bind.Binding) bool { return b == nil }), nil
	}}, nil
}

// layouts describes m in each of the versions from first to last.
func (m message) layouts(first, last int) ([]layout, error) {
	var layouts []layout
	for from := first; from <= last; {
		to := last
		if i, _ := slices.BinarySearch(m.changes, from+1); i < len(m.changes) {
			to = min(last, m.changes[i]-1)
		}
		root, err := m.describe(from)
		if err != nil {
			return nil, err
		}
		root.step = m.name
		layouts = append(layouts, layout{from, to, root})
		from = to + 1
	}
	return layouts, nil
}

func (p *current) lock() (*lock, error) {
	l := &lock{version: p.version}
	for _, m := range p.messages {
		first := 1
		if p.version == 0 || slices.Contains(m.changes, 1) {
			first = 0
		}
		layouts, err := m.layouts(first, p.version)
		if err != nil {
			return nil, err
		}
		l.layouts = append(l.layouts, layouts...)
	}
	return l, nil
}
