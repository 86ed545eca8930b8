package schemalock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
)

// CheckMigrations names each place in the types of messages where an older version
// would lose data or refuse a value. It takes the same messages as [Check]. The places are:
//
//   - a field or a union case with an until, which needs the Up of a [pk.Migration];
//   - a union case with a since, which needs a Down;
//   - a field with an until whose zero cannot be sent, as with oneof or min=1, which needs a Down too.
//
// A migration of that version covers the place if it is registered for the struct or union,
// or for any type that holds it. To leave a place as it is, put its name in accepted, as the
// error gives it: "Purse.Small", or "Item.(Potion)". A name that accepts nothing is an error too.
func CheckMigrations(messages []any, accepted []string, opts ...pk.Option) error {
	p, err := newCurrent(messages, opts)
	if err != nil {
		return err
	}
	var problems []string
	found := map[string]bool{}
	for _, m := range p.messages {
		for _, version := range m.changes {
			// Versions are numbered from 1, so nothing was ever sent before that.
			if version <= 1 || version > p.version {
				continue
			}
			gaps, err := m.gapsBefore(version)
			if err != nil {
				return err
			}
			for _, gap := range gaps {
				found[gap.Name] = true
				if problem := explain(gap, version); !slices.Contains(accepted, gap.Name) && !slices.Contains(problems, problem) {
					problems = append(problems, problem)
				}
			}
		}
	}
	for _, name := range accepted {
		if !found[name] {
			problems = append(problems, name+": is accepted, but is no place that lacks a migration; remove it")
		}
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("schemalock: older versions are not provided for:\n\t%s\nRegister each migration with pk.RegisterMigration, or accept the place by its name", strings.Join(problems, "\n\t"))
}

func (m message) gapsBefore(version int) (gaps []bind.Gap, err error) {
	bindings, err := m.bindings(version - 1)
	if err != nil {
		return nil, err
	}
	for _, b := range bindings {
		// A protocol shares one binding among the versions that have the same layout.
		exact, err := b.At(version - 1)
		if err != nil {
			return nil, err
		}
		gaps = append(gaps, exact.Gaps()...)
	}
	return gaps, nil
}

func explain(gap bind.Gap, version int) string {
	where := gap.Name
	if gap.Path != gap.Name {
		where += ", in " + gap.Path
	}
	switch gap.Kind {
	case bind.RetiredField:
		return fmt.Sprintf("%s: is retired in version %d, so what older versions hold there is dropped; %s needs an Up for version %[2]d", where, version, gap.Type)
	case bind.RetiredCase:
		return fmt.Sprintf("%s: is retired in version %d, so a value from an older version cannot be sent on; %s needs an Up for version %[2]d", where, version, gap.Type)
	case bind.UnfilledField:
		return fmt.Sprintf("%s: is retired in version %d, and older versions refuse it while it is zero; %s needs a Down for version %[2]d", where, version, gap.Type)
	case bind.NewCase:
	}
	return fmt.Sprintf("%s: is new in version %d, so a message that holds it cannot be sent to an older one; %s needs a Down for version %[2]d", where, version, gap.Type)
}
