package schema

import (
	"errors"
	"fmt"
	"go/token"
	"math/big"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

// This file is the counts that name fields, such as count=W*H*3-4.

func isRest(count string) bool { return strings.TrimSpace(count) == "rest" }

// splitCount returns the factors of a count, and what is added to their product, with its sign.
func splitCount(count string) (factors []string, added string) {
	if i := strings.IndexAny(count, "+-"); i >= 0 {
		added = count[i:]
		count = count[:i]
	}
	for _, factor := range strings.Split(count, "*") {
		factors = append(factors, strings.TrimSpace(factor))
	}
	return factors, added
}

// namesFields reports whether the value of count depends on fields.
func namesFields(count string) bool {
	factors, _ := splitCount(count)
	return !isRest(count) && slices.ContainsFunc(factors, token.IsIdentifier)
}

// countOf returns the count of the i-th member, if that names fields, and notes
// the greatest length that it can give in s.
func (b *builder) countOf(s *Spec, members []member, i int) (count *desc.Count, err error) {
	if s.Count == nil || !namesFields(*s.Count) {
		return count, nil
	}
	count = new(desc.Count)
	factors, added := splitCount(*s.Count)
	times, longest := big.NewInt(1), big.NewInt(1)
	for _, text := range factors {
		if !token.IsIdentifier(text) {
			constant, err := b.countConstant(*s.Count, text)
			if err != nil {
				return nil, err
			}
			times.Mul(times, constant)
			continue
		}
		f, err := b.sibling("count", text, members, i)
		if err != nil {
			return nil, err
		}
		count.Factors = append(count.Factors, f)
		longest.Mul(longest, new(big.Int).SetUint64(greatest(desc.NumberOf(f.Type))))
	}
	if times.Sign() == 0 || times.Cmp(big.NewInt(desc.MaxCountConstant)) > 0 {
		return nil, fmt.Errorf("count multiplies by %s; give 1 to %d", times, desc.MaxCountConstant)
	}
	count.Times = times.Uint64()
	if added != "" {
		constant, err := b.countConstant(*s.Count, added[1:])
		if err != nil {
			return nil, err
		}
		count.Plus = constant.Int64()
		if added[0] == '-' {
			count.Plus = -count.Plus
		}
	}

	longest.Mul(longest, times).Add(longest, big.NewInt(count.Plus))
	switch {
	case longest.Sign() < 0:
		return nil, errors.New("count is negative whatever its fields hold; subtract less, or widen them")
	case longest.IsUint64():
		s.longest = longest.Uint64()
	default:
		s.longest = desc.Unbounded
	}
	return count, nil
}

// countConstant reads one number of a count that names fields.
func (b *builder) countConstant(count, text string) (*big.Int, error) {
	if _, ok := integerLiteral(strings.TrimSpace(text)); !ok {
		return nil, fmt.Errorf("count=%s is not a count; multiply fields and numbers, and then add or subtract one number, as in count=W*H*3-4", count)
	}
	return b.integer(interval{new(big.Int), big.NewInt(desc.MaxCountConstant)}, "count", text)
}

// greatest returns the greatest value of an integer, or 0 if all are negative.
func greatest(n *desc.Number) (most uint64) {
	candidates := n.List
	if n.HasRange() {
		candidates = []uint64{n.Low + n.Span}
	}
	for _, raw := range candidates {
		if n.Go.Family != quant.Signed || int64(raw) > 0 {
			most = max(most, raw)
		}
	}
	return most
}

// checkRestElements refuses elements that may take less than a byte. The unused bits of
// the last flag byte could not be told from more of them.
func checkRestElements(s *desc.Slice) error {
	// The size of a translated element is not known here, so the engine checks that as it runs.
	if new(desc.Sizer).ElemBits(s) < s.Length.NeededElemBits() && !desc.Holds[*desc.Translated](s) {
		return errors.New("with count=rest, each element must take 8 bits or more, or the unused bits at the end would pass for elements; " +
			"give the slice a length, or its elements a whole byte, as the TYPE bool does")
	}
	return nil
}
