package experiment

import (
	"math/big"
	"regexp"
	"time"

	"github.com/vsm/vsm/node/plan"
)

var frequency = regexp.MustCompile(`(?i)^\s*(\d{1,9}(?:\.\d{1,6})?)\s*(k?)hz\s*$`)

// rate reads a step, as a length such as "2ms" or as an exact rate such as "60 Hz".
func (v value) rate() plan.Rate {
	text, _ := v.data.(string)
	parts := frequency.FindStringSubmatch(text)
	if parts == nil {
		return plan.Rate{Steps: 1, Per: v.positiveDuration()}
	}
	hertz, _ := new(big.Rat).SetString(parts[1])
	if parts[2] != "" {
		hertz.Mul(hertz, big.NewRat(1000, 1))
	}
	if hertz.Sign() == 0 {
		v.fail("a rate must be above 0")
	}
	return plan.Rate{Steps: hertz.Num().Int64(), Per: time.Duration(hertz.Denom().Int64()) * time.Second}
}
