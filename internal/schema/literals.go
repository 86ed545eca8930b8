package schema

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

func isWord(text, word string) bool { return strings.EqualFold(strings.TrimSpace(text), word) }

// integerLiteral reads a Go integer or rune literal.
func integerLiteral(text string) (*big.Int, bool) {
	if strings.HasPrefix(text, "'") {
		char, err := strconv.Unquote(text)
		r, size := utf8.DecodeRuneInString(char)
		if size == 1 {
			r = rune(char[0]) // '\xff' is a byte, not UTF-8
		}
		return big.NewInt(int64(r)), err == nil && size > 0
	}
	return new(big.Int).SetString(text, 0)
}

// parseInteger reads the value of an option as Go would an integer constant.
func (b *builder) parseInteger(option, text string) (*big.Int, error) {
	text = strings.TrimSpace(text)
	b.doubtOctal(option, text)
	if v, ok := integerLiteral(text); ok {
		return v, nil
	}
	// Go also takes a float such as 1e6 for an integer.
	v, err := strconv.ParseFloat(text, 64)
	isFloat := err == nil && strings.ContainsAny(text, ".eEpP")
	isExactInteger := v == math.Trunc(v) && math.Abs(v) < 1<<53
	if isFloat && isExactInteger {
		return big.NewInt(int64(v)), nil
	}
	if _, hasUnit := durationLiteral(text); hasUnit {
		return nil, fmt.Errorf("%s=%s is not an integer, and only a time.Duration takes a unit; write a whole number", option, text)
	}
	return nil, fmt.Errorf("%s=%s is not an integer; write a whole number", option, text)
}

// parseFloat reads the value of an option as a finite float of size bytes.
func (b *builder) parseFloat(option, text string, size uintptr) (float64, error) {
	text = strings.TrimSpace(text)
	b.doubtOctal(option, text)
	decimal := text
	if v, ok := integerLiteral(text); ok && v.Sign() != 0 { // zero may be -0
		decimal = v.String()
	} else if ok && !strings.HasPrefix(text, "-") {
		return 0, nil
	}
	v, err := strconv.ParseFloat(decimal, int(size)*8)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%s=%s is not a finite float%d; write a number that is", option, text, size*8)
	}
	return v, nil
}

func (b *builder) parseBits(list []string, least, most uint) (uint, error) {
	text := strings.Join(list, "|")
	n, err := b.parseInteger("bits", text)
	allowed := interval{big.NewInt(int64(least)), big.NewInt(int64(most))}
	if err != nil || !allowed.has(n) {
		if least == most {
			return 0, fmt.Errorf("bits=%s does not fit here; write bits=%d, or remove it", text, least)
		}
		return 0, fmt.Errorf("bits=%s does not fit here; give %d to %d", text, least, most)
	}
	return uint(n.Uint64()), nil
}

func parseBool(option, text string) (uint64, error) {
	switch {
	case isWord(text, "true"):
		return 1, nil
	case isWord(text, "false"):
		return 0, nil
	default:
		return 0, fmt.Errorf("%s=%s is not a bool; write true or false", option, text)
	}
}

// An interval is the integers from low to high.
type interval struct{ low, high *big.Int }

// intervalOf returns the integers that fit in width bits.
func intervalOf(width uint, signed bool) interval {
	one := big.NewInt(1)
	if !signed {
		return interval{new(big.Int), new(big.Int).SetUint64(1<<width - 1)}
	}
	half := new(big.Int).Lsh(one, width-1)
	return interval{new(big.Int).Neg(half), new(big.Int).Sub(half, one)}
}

func (i interval) has(v *big.Int) bool { return i.low.Cmp(v) <= 0 && v.Cmp(i.high) <= 0 }

func (i interval) intersect(j interval) interval {
	if j.low.Cmp(i.low) > 0 {
		i.low = j.low
	}
	if j.high.Cmp(i.high) < 0 {
		i.high = j.high
	}
	return i
}

// integer reads the value of an option, which must lie in the interval i.
func (b *builder) integer(i interval, option, text string) (*big.Int, error) {
	v, err := b.parseInteger(option, text)
	if err == nil && !i.has(v) {
		err = fmt.Errorf("%s=%s is out of range; give %s to %s", option, v, i.low, i.high)
	}
	return v, err
}

// rawOf returns the low 64 bits of v in two's complement.
func rawOf(v *big.Int) uint64 {
	if v.Sign() < 0 {
		return uint64(v.Int64())
	}
	return v.Uint64()
}
