package stimulus

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var unitSuffix = regexp.MustCompile(`(?s)^(.+?)(\s*)(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))$`)

// wideBrackets are those that a Chinese or Japanese keyboard types.
var wideBrackets = strings.NewReplacer("（", "[", "）", "]", "［", "[", "］", "]", "【", "[", "】", "]")

// splitUnit splits a heading such as "speed [m/s]" or "speed (m/s)". The index
// in "pos[1]" and the argument in "der(x)" are part of the name.
func splitUnit(heading string) (name, unit string) {
	m := unitSuffix.FindStringSubmatch(wideBrackets.Replace(heading))
	if m == nil || m[2] == "" && strings.Trim(m[3], "0123456789, ") == "" {
		return heading, ""
	}
	return m[1], strings.TrimSpace(m[3] + m[4])
}

var (
	anyWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Han}+`)

	timeUnits = map[time.Duration]string{
		time.Nanosecond:  "ns nsec nanosecond nanoseconds nanos 纳秒",
		time.Microsecond: "us µs μs usec µsec microsecond microseconds micros mikrosekunden microsecondes 微秒",
		time.Millisecond: "ms msec millisecond milliseconds millis msecs millisec millisekunden millisecondes 毫秒",
		time.Second:      "s sec secs second seconds sek sekunden secondes 秒",
		time.Minute:      "min mins minute minutes minuten 分 分钟",
		time.Hour:        "h hr hrs hour hours stunden heures 小时",
		24 * time.Hour:   "day days",
	}
)

// timeUnit returns 0 for a word that is none.
func timeUnit(word string) time.Duration {
	for unit, names := range timeUnits {
		if slices.Contains(strings.Fields(names), strings.ToLower(word)) {
			return unit
		}
	}
	return 0
}

// unitsIn finds those among a heading's words, as in time_ms, t/ms, timeMs, timems or "ms since start".
func unitsIn(heading string) (units []time.Duration) {
	for _, word := range anyWord.FindAllString(heading, -1) {
		if unit := timeUnit(strings.TrimPrefix(strings.ToLower(word), "time")); unit != 0 && !slices.Contains(units, unit) {
			units = append(units, unit)
		}
	}
	return units
}

// bare takes the brackets off a cell in a row of units.
func bare(unit string) string {
	_, inner := splitUnit("x " + unit)
	if inner != "" && strings.ContainsAny(unit[:1], "[(") {
		return inner
	}
	return unit
}
