package generated

import "math/bits"

// maxCounted is the most ranks that are quicker to sort by counting than by merging.
const maxCounted = 12

// sortRanks sorts numbers that all differ. spare must be at least as long as ranks.
//
// A map gives its entries in a random order, so a branch on a comparison would be
// mispredicted half of the time. This takes none, and is several times as quick as slices.Sort.
func sortRanks(ranks, spare []uint64) {
	spare = spare[:len(ranks)]
	copy(spare, ranks)
	sortInto(ranks, spare)
}

// sortInto sorts from into to, which starts with the same numbers. It spoils from.
func sortInto(to, from []uint64) {
	if len(from) <= maxCounted {
		for _, rank := range from {
			var below uint64
			for _, other := range from {
				_, isBelow := bits.Sub64(other, rank, 0)
				below += isBelow
			}
			to[below] = rank
		}
		return
	}
	half := len(from) / 2
	sortInto(from[:half], to[:half])
	sortInto(from[half:], to[half:])

	// Each step must wait for the one before it, so the merge works from both ends at once.
	left, right := 0, half
	lastLeft, lastRight := half-1, len(from)-1
	for i := range half {
		a, b := from[left], from[right]
		to[i] = min(a, b)
		_, takesLeft := bits.Sub64(a, b, 0)
		left += int(takesLeft)
		right += 1 - int(takesLeft)

		a, b = from[lastLeft], from[lastRight]
		to[len(to)-1-i] = max(a, b)
		_, takesRight := bits.Sub64(a, b, 0)
		lastRight -= int(takesRight)
		lastLeft -= 1 - int(takesRight)
	}
	switch { // one is left over if the length is odd
	case left == lastLeft:
		to[half] = from[left]
	case right == lastRight:
		to[half] = from[right]
	}
}

// nextAlike returns the first neighbours among ranks that differ only within mask,
// and the ranks that follow them. It returns nil if there are none.
func nextAlike(ranks []uint64, mask uint64) (alike, rest []uint64) {
	for start := 0; start+1 < len(ranks); start++ {
		end := start + 1
		for end < len(ranks) && ranks[end]^ranks[start] <= mask {
			end++
		}
		if end > start+1 {
			return ranks[start:end], ranks[end:]
		}
	}
	return nil, nil
}
