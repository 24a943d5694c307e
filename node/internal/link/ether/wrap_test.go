//go:build linux

package ether

import (
	"math"
	"testing"
	"time"

	"github.com/pion/rtcp"

	"github.com/vsm/vsm/net/packet"
)

// The middle of an NTP time wraps every 18 hours, and all of it in 2036.
func TestARoundTripIsMeasuredAcrossTheWrapOfNTPTime(t *testing.T) {
	l, partner := loneLink(t)
	l.reporter.era = time.Date(2036, 2, 7, 6, 28, 16, 0, time.UTC).UnixNano()
	const eighth = 1 << 13 // of a second
	report := packet.Report{Blocks: []rtcp.ReceptionReport{{SSRC: l.reporter.out.Source, LastSenderReport: math.MaxUint32 + 1 - 2*eighth, Delay: eighth}}}
	l.hearReport(partner, report.Append(nil), int64(time.Second/8))
	if trip := l.Counters().Packets.RoundTrip; trip != time.Second/4 {
		t.Errorf("it took %s", trip)
	}
}
