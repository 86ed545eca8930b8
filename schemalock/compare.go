package schemalock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// compare returns a sentence for each way in which p departs from the lock.
func (p *current) compare(l *lock) (problems []string, err error) {
	found := findings{latest: map[string]int{}}
	for _, old := range l.layouts {
		i := slices.IndexFunc(p.messages, func(m message) bool { return m.name == old.root.step })
		if i < 0 {
			problems = append(problems, old.root.step+": is in the lock, but not among the messages")
			continue
		}
		layouts, err := p.messages[i].layouts(old.first, old.last)
		if err != nil {
			return nil, err
		}
		for _, now := range layouts {
			found.first = now.first
			found.last = now.last
			found.compared = map[[2]*field]bool{}
			found.compare(old.root.step, old.root, now.root)
		}
	}
	for _, m := range p.messages {
		if !slices.ContainsFunc(l.layouts, func(old layout) bool { return old.root.step == m.name && old.last == l.version }) {
			problems = append(problems, m.name+": is not in the lock yet")
		}
	}
	problems = slices.Compact(problems)
	for _, f := range found.all {
		versions := fmt.Sprint(f.first)
		if f.last > f.first {
			versions += fmt.Sprint(" to ", f.last)
		}
		problems = append(problems, fmt.Sprintf("%s; version %s packets would be misread", f.text, versions))
	}
	return problems, nil
}

type finding struct {
	text        string
	first, last int
}

type findings struct {
	all         []finding
	latest      map[string]int     // the last of all that has each text
	first, last int                // the versions being compared
	compared    map[[2]*field]bool // the pairs whose children have been compared in these versions
}

// add notes a difference once, however many versions in a row have it.
func (fs *findings) add(path, format string, args ...any) {
	text := path + ": " + fmt.Sprintf(format, args...)
	if i, seen := fs.latest[text]; seen && fs.all[i].last+1 == fs.first {
		fs.all[i].last = fs.last
		return
	}
	fs.latest[text] = len(fs.all)
	fs.all = append(fs.all, finding{text, fs.first, fs.last})
}

func (fs *findings) compare(path string, old, now *field) {
	if old.items[0] != now.items[0] {
		fs.add(path, "was %s, is %s", strings.Join(old.items, ","), strings.Join(now.items, ","))
		return
	}
	if changes := changedOptions(old.items[1:], now.items[1:]); changes != nil {
		fs.add(path, "%s", strings.Join(changes, ", and "))
	}
	old = old.inside()
	now = now.inside()
	// A lock of the first release does not name the parts of a rotation.
	if pair := [2]*field{old, now}; !fs.compared[pair] && (old.items[0] != "quat" || old.children != nil) {
		fs.compared[pair] = true
		fs.compareChildren(path, old, now)
	}
}

func (fs *findings) compareChildren(path string, old, now *field) {
	oldPlaces := placesIn(now, old)
	newPlaces := placesIn(old, now)
	pathTo := func(f *field) string { return path + strings.TrimPrefix(f.step, target) }
	var kept []int // for each old child that is still there, its place now
	for i, was := range old.children {
		j := newPlaces[i]
		renamed := j < 0 && i < len(now.children) && oldPlaces[i] < 0
		if renamed {
			j = i
		} else if j < 0 {
			fs.add(pathTo(was), "was removed")
			continue
		}
		kept = append(kept, j)
		if renamed || was.items[0] != rotationPart { // a part that keeps its name may move
			fs.compare(pathTo(now.children[j]), was, now.children[j])
		}
	}
	for j, is := range now.children {
		if oldPlaces[j] < 0 && (j >= len(newPlaces) || newPlaces[j] >= 0) { // neither kept nor renamed
			fs.add(pathTo(is), "was added without a new since")
		}
	}
	for i := 1; i < len(kept); i++ {
		if kept[i] < kept[i-1] {
			fs.add(pathTo(now.children[kept[i]]), "came after %s, and now comes before it", pathTo(now.children[slices.Max(kept[:i])]))
		}
	}
}

// placesIn returns, for each child of f, the place among other's of the one with
// its name, or -1. Those that share a name, as blank fields do, pair up in order.
func placesIn(f, other *field) []int {
	byStep := map[string][]int{}
	for j, child := range other.children {
		byStep[child.step] = append(byStep[child.step], j)
	}
	places := make([]int, len(f.children))
	for i, child := range f.children {
		places[i] = -1
		if left := byStep[child.step]; len(left) > 0 {
			places[i] = left[0]
			byStep[child.step] = left[1:]
		}
	}
	return places
}

// changedOptions compares two lists of "name" and "name=value".
func changedOptions(old, now []string) (changes []string) {
	var seen []string
	for _, item := range slices.Concat(old, now) {
		name, _, _ := strings.Cut(item, "=")
		if was, is := valueOf(name, old), valueOf(name, now); was != is && !slices.Contains(seen, name) {
			changes = append(changes, fmt.Sprintf("%s was %s, is %s", name, was, is))
		}
		seen = append(seen, name)
	}
	return changes
}

func valueOf(name string, items []string) string {
	for _, item := range items {
		if n, value, _ := strings.Cut(item, "="); n == name {
			return cmp.Or(value, "set")
		}
	}
	return "not set"
}
