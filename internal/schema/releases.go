package schema

import (
	"fmt"
	"reflect"
	"slices"
)

// This file is where releases differ in the layout that they give one Go type. In each
// case an earlier release sent a field that its user had meant to skip. That is mended
// for good, but what the earlier release wrote must still open, so its rule is kept.

// A Release names the rules by which tags are read.
type Release uint8

// The releases whose rules differ.
const (
	CurrentRelease Release = iota
	SecondRelease          // cc158e7 sent a field with a stray character before its key, as in |pk:"-"
	FirstRelease           // 00b3737 sent one with any mistyped key, and used the methods of a skipped field
)

// PastReleases lists the rules to try on recorded bytes that today's do not match, newest first.
var PastReleases = []Release{SecondRelease, FirstRelease}

// checkMistypedKey refuses a field that would be sent although its user meant to
// skip it. Any other mistyped key has had no effect, and is only a doubt.
func (b *builder) checkMistypedKey(m *member) error {
	key := m.tag.Mistyped
	if key == nil {
		return nil
	}
	err := fmt.Errorf("%s is not a pk key, so it has had no effect; write pk:%q or, to keep the bytes that were sent so far, "+
		"remove it (or add pk:\"\" beside another library's key)", key.Text, key.Value)
	isSent := b.visible(m) || promotesMarshalBinary(m.StructField)
	if key.Skips && isSent && b.Release == CurrentRelease {
		return err
	}
	b.doubt("%w", err)
	return nil
}

// skipsMarshaler reports whether t has its MarshalBinary only from an embedded
// field that is tagged "-".
func (b *builder) skipsMarshaler(t reflect.Type, members []member) bool {
	if b.Release == FirstRelease || declares(t, marshalBinary) {
		return false
	}
	return slices.ContainsFunc(members, func(m member) bool { return m.tag.Skip && promotesMarshalBinary(m.StructField) })
}
