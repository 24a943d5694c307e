#!/bin/bash
# Runs every fuzzer, or those that match a pattern, for some time each. What one finds is left in
# its package's testdata/fuzz, where it is a test from then on. GOFLAGS=-parallel=1 spares the CPUs.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=()
while IFS=: read -r file declaration; do
	name=${declaration#func }
	echo "== $name in $(dirname "$file")"
	# To shrink a new input takes up to a minute by default, in which nothing else is tried.
	go test "$(dirname "$file")" -run '^$' -fuzz "^$name\$" -fuzztime "${1:-30s}" -fuzzminimizetime 20x </dev/null 2>&1 |
		awk '/^fuzz: / { progress = $0; next } progress { print progress; progress = "" } !/^(PASS|ok )/' || failed+=("$name")
done < <(grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' . | grep -E "${2:-.}" | sort)
if ((${#failed[@]})); then
	echo "failed: ${failed[*]}" >&2
	exit 1
fi
