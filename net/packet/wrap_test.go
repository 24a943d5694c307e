package packet

import (
	"math"
	"slices"
	"testing"
)

func TestPacketsOpenOnceInAnyOrderAcrossARollover(t *testing.T) {
	for _, rollovers := range []uint32{0, math.MaxUint16, math.MaxInt32} {
		sender, receiver := guard(t, 1), guard(t, 1)
		sender.context.SetROC(7, rollovers)
		var sealed [][]byte
		for n := range uint16(8) {
			sealed = append(sealed, sender.Seal(datagram(math.MaxUint16-3+n, nil)))
		}
		for _, want := range []error{nil, ErrReplayed} {
			for _, n := range []int{0, 5, 3, 4, 1, 7, 2, 6} {
				if _, err := receiver.Open(slices.Clone(sealed[n])); err != want {
					t.Errorf("packet %d after %d rollovers: %v, want %v", n, rollovers, err, want)
				}
			}
		}
	}
}

// To wrap either count would be to use a nonce twice.
func TestAGuardFallsSilentAtTheEndOfItsCounts(t *testing.T) {
	sender := guard(t, 1)
	sender.context.SetROC(7, math.MaxUint32)
	sender.context.SetIndex(7, math.MaxInt32-1)
	if sender.Seal(datagram(math.MaxUint16, nil)) == nil || sender.Seal(report()) == nil {
		t.Error("the last packet was not sealed")
	}
	if sender.Seal(datagram(0, nil)) != nil || sender.Seal(report()) != nil {
		t.Error("a count has wrapped")
	}
}
