package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// checkOutputs refuses a file to write that is also another, or that the run reads.
func checkOutputs(sources []string, outputs map[string]string) error {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return a != "" && b != "" && (os.SameFile(first, second) || filepath.Clean(a) == filepath.Clean(b))
	}
	for flag, path := range outputs {
		for other, otherPath := range outputs {
			if flag < other && same(path, otherPath) {
				return fmt.Errorf("%s and %s both name %s", flag, other, path)
			}
		}
		if slices.ContainsFunc(sources, func(source string) bool { return same(path, source) }) {
			return fmt.Errorf("%s would overwrite %s, which the experiment reads", flag, path)
		}
	}
	return nil
}

// checkWritable finds out before a run, not after it, and changes nothing.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	err := unix.Access(path, unix.W_OK)
	if info, statErr := os.Stat(path); statErr != nil {
		err = unix.Access(filepath.Dir(path)+"/", unix.W_OK)
	} else if info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return fmt.Errorf("cannot write the report to %s: %w", path, err)
	}
	return nil
}

func reportJSON(report any) []byte {
	text, _ := json.MarshalIndent(report, "", "  ") // numbers and text cannot fail
	return append(text, '\n')
}
