package sim

import (
	"sync/atomic"
	"time"

	"github.com/vsm/vsm/hal/internal/host"
	"github.com/vsm/vsm/rt"
)

// mutex works between processes and, unlike a contended sync.Mutex, never allocates.
type mutex struct {
	word    atomic.Uint32 // its holder's ticket, an even number, plus one if others may be asleep on it
	tickets atomic.Uint32
}

// lock takes the mutex, from its holder if that has been killed or stopped. One that
// wakes up robbed can then lose or repeat a packet, as a card can.
func (m *mutex) lock() (ticket uint32) {
	const spins, nap, abandoned = 200, 50 * time.Millisecond, int64(500 * time.Millisecond)
	var since int64
	var seen, sleepers uint32
	ticket = m.tickets.Add(4) | 2
	for tries := 0; ; tries++ {
		switch word := m.word.Load(); {
		case word == 0 || word|1 == seen && rt.Now()-since > abandoned:
			if m.word.CompareAndSwap(word, ticket|sleepers) {
				return ticket
			}
		case tries > spins && m.word.CompareAndSwap(word, word|1):
			if word|1 != seen {
				seen, since = word|1, rt.Now()
			}
			host.FutexWait(&m.word, seen, nap)
			sleepers = 1 // only one was woken, so pass it on
		}
	}
}

func (m *mutex) unlock(ticket uint32) {
	if !m.word.CompareAndSwap(ticket, 0) && m.word.CompareAndSwap(ticket|1, 0) {
		host.FutexWake(&m.word, 1)
	}
}
