// Package spell words the hint that follows an unknown name, in the same way
// for signals, models and the keys of a file.
package spell

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Near reports whether one name may be a misspelling of another.
func Near(typed, name string) bool { return distance(typed, name) <= tolerance(typed) }

func tolerance(typed string) int { return max(2, len(typed)/3) }

// longest is beyond any name; to compare more takes time with its square.
const longest = 1024

func distance(a, b string) int {
	if max(len(a), len(b)) > longest {
		return math.MaxInt
	}
	return levenshtein.ComputeDistance(norm.NFC.String(strings.ToLower(a)), norm.NFC.String(strings.ToLower(b)))
}

// Hint returns ` (did you mean "x"?)` for the nearest known name. If none is
// near it lists them, and if there are none it is empty.
func Hint(unknown string, known []string) string {
	const listed = 12
	if len(known) == 0 {
		return ""
	}
	known = slices.Sorted(slices.Values(known))
	nearest, least := "", tolerance(unknown)+1
	for _, name := range known {
		if d := distance(unknown, name); d < least {
			nearest, least = name, d
		}
	}
	switch {
	case nearest != unknown && norm.NFC.String(nearest) == norm.NFC.String(unknown):
		return fmt.Sprintf(" (did you mean %q, whose accents are encoded otherwise? Copy it from here)", nearest)
	case nearest != "":
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	case len(known) > listed:
		return fmt.Sprintf(" (known: %s and %d more)", strings.Join(known[:listed], ", "), len(known)-listed)
	}
	return fmt.Sprintf(" (known: %s)", strings.Join(known, ", "))
}
