package gateway

import (
	"slices"
	"time"

	"github.com/vsm/vsm/node/internal/control"
	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/rt"
)

// borrows reports whether one thread had better poll for both directions: they have
// one CPU, and no frame is so long that sending it waits for the interface.
func borrows(orders *control.Orders) bool {
	const longest = 8 << 10
	return orders.Placement.Settings.CPU != nil &&
		!slices.ContainsFunc(orders.Briefing.Plan.Groups, func(g plan.Group) bool { return g.Size > longest })
}

// stay returns how long that thread polls between yields. A model that waits on the same
// CPU only yields back, and a frame that comes meanwhile waits for both switches. Where
// steps have deadlines, or a yield lets no ordinary thread run, staying would do harm.
func stay(orders *control.Orders) time.Duration {
	if priority := orders.Placement.Settings.Priority; orders.Briefing.Plan.Pace > 0 || priority != nil && *priority > 0 {
		return 0
	}
	return 20 * time.Microsecond
}

// runFirst carries to the near side, and also from it while it has the loan.
func (ps *pumps) runFirst(waiter *rt.Waiter, orders *control.Orders) {
	own, other := ps.into[0].Load(), ps.into[1].Load()
	borrows, stay := borrows(orders), int64(stay(orders))
	defer ps.loan.end()
	var both, carried bool
	var yieldAt int64
	for !ps.stopped.Load() {
		orders = ps.session.Orders()
		// A writer that takes the CPU from us mostly does so in a system call. So the time is
		// read first and the near side, usually a ring, last: else we would yield on stale news.
		staying := yieldAt != 0 && rt.Now() < yieldAt
		if busy := own.pass(orders); both && other.pass(orders) || busy {
			carried, yieldAt = true, 0 // its reader may be waiting for this CPU
			waiter.Done()
			continue
		}
		if staying {
			continue
		}
		if _, sleep := waiter.Idle(); sleep {
			both = false
			ps.loan.end()
			own.sleep()
		} else if both = borrows && ps.loan.ask(); both && !carried {
			yieldAt = rt.Now() + stay
		}
		carried = false
	}
}

// runSecond carries to the far side, unless it has lent that work.
func (ps *pumps) runSecond(waiter *rt.Waiter) {
	own := ps.into[1].Load()
	for sleep := false; !ps.stopped.Load(); {
		switch {
		case own.pass(ps.session.Orders()):
			sleep = false
			waiter.Done()
		case ps.loan.grant():
			sleep = true // the first thread has polled for long enough
		case sleep:
			own.sleep()
		default:
			_, sleep = waiter.Idle()
		}
	}
}
