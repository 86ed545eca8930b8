package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
)

// A Profile is where the bits of some samples go, each being a message.
type Profile struct {
	Samples, Bytes int

	// Fields has the largest first. Their bits add up to Bytes.
	Fields []Spending
}

// Spending is what one field takes in all the samples, without the fields inside it.
type Spending struct {
	Path string // with [] for any index; "(unused)" for what fills flag bytes
	Bits int64

	// Chances counts the times that the field could have been left out. Hits counts the times that
	// it was, because it held its default, or was zero or nil. Both are 0 if it is always sent.
	Hits, Chances int64
}

var errNoSamples = errors.New("inspect: there are no samples")

// ProfileOf returns the profile of samples.
func ProfileOf[T any](samples []T, opts ...pk.Option) (*Profile, error) {
	if len(samples) == 0 {
		return nil, errNoSamples
	}
	b, err := bindingOf[T](forSamples(opts))
	if err != nil {
		return nil, err
	}
	p := &Profile{Samples: len(samples)}
	var spent spendings
	p.Bytes, err = traceSamples(b, samples, func(s engine.Part) {
		if s.Role == engine.Padding {
			s.Shape = "(unused)"
		}
		spent.add(s, countBits(s.Pieces))
	})
	if err != nil {
		return nil, err
	}
	p.Fields = spent.largestFirst()
	return p, nil
}

// spendings add up parts by their shapes.
type spendings struct {
	fields []Spending
	places map[string]int
}

func (s *spendings) of(shape string) *Spending {
	if s.places == nil {
		s.places = map[string]int{}
	}
	place, isKnown := s.places[shape]
	if !isKnown {
		place = len(s.fields)
		s.places[shape] = place
		s.fields = append(s.fields, Spending{Path: pathOf(shape)})
	}
	return &s.fields[place]
}

func (s *spendings) add(part engine.Part, bits int) {
	f := s.of(part.Shape)
	f.Bits += int64(bits)
	if part.Role != engine.Header {
		return
	}
	// A pointer to a scalar with a default has two bits, for one chance.
	if !part.Set || part.Last {
		f.Chances++
	}
	if !part.Set {
		f.Hits++
	}
}

func (s *spendings) largestFirst() []Spending {
	slices.SortStableFunc(s.fields, func(a, b Spending) int { return cmp.Compare(b.Bits, a.Bits) })
	return s.fields
}

// String returns the profile as a table.
func (p *Profile) String() string {
	var t table
	t.add("Field\tBits a sample\tShare\tDefault hit")
	for _, f := range p.Fields {
		hit := ""
		if f.Chances > 0 {
			hit = percent(f.Hits, f.Chances)
		}
		t.add("%s\t%.2f\t%s\t%s", f.Path, float64(f.Bits)/float64(p.Samples), percent(f.Bits, 8*int64(p.Bytes)), hit)
	}
	return t.String() + fmt.Sprintf("%d samples, %.2f bytes each\n", p.Samples, float64(p.Bytes)/float64(p.Samples))
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
