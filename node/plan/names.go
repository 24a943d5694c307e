package plan

import "golang.org/x/text/unicode/norm"

// indexOf finds the very name or, failing that, one whose accents are only encoded otherwise.
func indexOf(name string, count int, nameAt func(int) string) int {
	for i := range count {
		if nameAt(i) == name {
			return i
		}
	}
	name = norm.NFC.String(name)
	for i := range count {
		if norm.NFC.String(nameAt(i)) == name {
			return i
		}
	}
	return -1
}
