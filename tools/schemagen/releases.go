package main

import (
	"fmt"
	"strings"
)

// A releaseSet has the bit N for the release 1.N.
type releaseSet uint64

func only(minor int) releaseSet {
	return 1 << minor
}

func (set releaseSet) has(minor int) bool {
	return set&only(minor) != 0
}

// A span is the releases from first to last.
type span struct{ first, last int }

// rust writes a set by its first and last releases. An end that reaches the end of the known
// releases is left open.
func (set releaseSet) rust(known span) string {
	var runs []string
	for first := 0; first <= known.last; first++ {
		if !set.has(first) {
			continue
		}
		last := first
		for set.has(last + 1) {
			last++
		}
		switch {
		case first <= known.first && last == known.last:
			runs = append(runs, "ALL")
		case first <= known.first:
			runs = append(runs, fmt.Sprintf("until(%d)", last))
		case last == known.last:
			runs = append(runs, fmt.Sprintf("since(%d)", first))
		default:
			runs = append(runs, fmt.Sprintf("between(%d, %d)", first, last))
		}
		first = last
	}
	if len(runs) == 0 {
		return "NONE"
	}
	return strings.Join(runs, ".or(") + strings.Repeat(")", len(runs)-1)
}
