package gateway

import "sync/atomic"

// loan lets the first of a gateway's threads work both pumps for as long as it polls.
// On one CPU the two would otherwise take turns, and a frame would wait for the one that
// is not running. A thread can sleep on only one link, so sleeping still takes both.
type loan struct{ state atomic.Uint32 }

const (
	refused uint32 = iota // the first thread is asleep, or never borrows
	wanted
	granted
)

// ask is for the first thread, while it polls. It reports whether it has the second pump.
func (l *loan) ask() bool {
	state := l.state.Load()
	if state == refused {
		l.state.Store(wanted)
	}
	return state == granted
}

// end is for the first thread, before it sleeps or stops.
func (l *loan) end() {
	if l.state.Swap(refused) == granted {
		wake(&l.state)
	}
}

// grant is for the second thread. If its pump is wanted, it returns once that is back.
func (l *loan) grant() (lent bool) {
	if !l.state.CompareAndSwap(wanted, granted) {
		return false
	}
	for l.state.Load() == granted {
		sleepWhile(&l.state, granted)
	}
	return true
}
