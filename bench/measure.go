package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A work does one operation n times.
type work func(n int)

// cycle returns work that goes round a pool of the given size, and carries on
// where it left off.
func cycle(size int, do func(from, to int)) work {
	next := 0
	return func(n int) {
		for n > 0 {
			count := min(n, size-next)
			do(next, next+count)
			n, next = n-count, (next+count)%size
		}
	}
}

// each is cycle for one value at a time.
func each(size int, do func(i int)) work {
	return cycle(size, func(from, to int) {
		for i := from; i < to; i++ {
			do(i)
		}
	})
}

func repeat(do func()) work {
	return func(n int) {
		for range n {
			do()
		}
	}
}

// A cost is that of one operation.
type cost struct{ ns, allocs float64 }

const timeSlice = 2 * time.Millisecond

func timed(w work, n int) time.Duration {
	start := time.Now()
	w(n)
	return time.Since(start)
}

// allocations returns how many each of n operations makes.
func allocations(w work, n int) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w(n)
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs-before.Mallocs) / float64(n)
}

// race gives each work a short slice of time in turn, round after round, so
// that noise falls on all alike. A work's time is its median slice.
func race(rounds int, works ...work) []cost {
	costs, counts, times := make([]cost, len(works)), make([]int, len(works)), make([][]float64, len(works))
	for i, w := range works {
		n := 1
		for w(1); min(timed(w, n), timed(w, n)) < timeSlice/2; {
			n *= 2
		}
		counts[i], costs[i].allocs = n, allocations(w, n)
	}
	for range rounds {
		for i, w := range works {
			times[i] = append(times[i], float64(timed(w, counts[i]))/float64(counts[i]))
		}
	}
	for i := range costs {
		slices.Sort(times[i])
		costs[i].ns = times[i][rounds/2]
	}
	return costs
}

// A table is printed as Markdown, with its columns lined up.
type table [][]string

// add appends a row, whose cells are separated by |.
func (t *table) add(format string, args ...any) {
	*t = append(*t, strings.Split(fmt.Sprintf(format, args...), "|"))
}

func (t table) print(out io.Writer, title string) {
	widths, rule := make([]int, len(t[0])), make([]string, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(cell)), 3)
		}
	}
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width-1) + ":"
	}
	widths[0], rule[0] = -widths[0], strings.Repeat("-", widths[0])
	fmt.Fprintf(out, "### %s\n\n", title)
	for _, row := range slices.Insert(t, 1, rule) {
		for i, cell := range row {
			fmt.Fprintf(out, "| %*s ", widths[i], cell)
		}
		fmt.Fprintln(out, "|")
	}
	fmt.Fprintln(out)
}
