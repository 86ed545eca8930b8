package generated

import "math/bits"

// maxCounted is the most ranks that are quicker to sort by counting than by merging.
const maxCounted = 16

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

	i, j := 0, half
	for i < half && j < len(from) {
		left, right := from[i], from[j]
		to[i+j-half] = min(left, right)
		_, takesLeft := bits.Sub64(left, right, 0)
		i += int(takesLeft)
		j += 1 - int(takesLeft)
	}
	copy(to[i+j-half:], from[i:half])
	copy(to[j:], from[j:])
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
