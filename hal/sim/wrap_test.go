package sim

import (
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/vsm/vsm/hal"
	"github.com/vsm/vsm/hal/internal/host"
)

func TestABellWakesItsSleeperAcrossTheWrapOfItsWord(t *testing.T) {
	opened, err := Open(Config{Name: t.Name(), InProcess: true})
	if err != nil {
		t.Fatal(err)
	}
	c := opened.(*card)
	defer func() { _ = c.Close() }()
	bell := c.word(bellsAt + host.BellAt(0))
	bell.Store(math.MaxUint32 - 5)
	for range 6 {
		ticket, woken := c.Arm(0), make(chan struct{})
		go func() {
			defer close(woken)
			c.Sleep(0, ticket, time.Hour)
		}()
		time.Sleep(time.Millisecond)
		c.Ring(0)
		select {
		case <-woken:
		case <-time.After(time.Minute):
			t.Fatalf("ticket %d was never woken", ticket)
		}
	}
	if bell.Load() != 6 {
		t.Errorf("the bell stands at %d", bell.Load())
	}
}

func TestALockExcludesAcrossTheWrapOfItsTickets(t *testing.T) {
	const turns = 200
	var m mutex
	m.tickets.Store(math.MaxUint32 + 1 - 4*turns)
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			for range turns {
				ticket := m.lock()
				if runtime.Gosched(); ticket == 0 || m.word.Load()|1 != ticket|1 {
					t.Errorf("ticket %d does not hold the lock", ticket)
				}
				m.unlock(ticket)
			}
		})
	}
	if both.Wait(); m.tickets.Load() != 4*turns {
		t.Errorf("the tickets stand at %d", m.tickets.Load())
	}
}

func TestEventsKeepTheirOrderAcrossTheWrapOfTheirQueue(t *testing.T) {
	var cards [2]hal.Card
	for i := range cards {
		card, err := Open(Config{Name: t.Name(), InProcess: true})
		if cards[i] = card; err != nil {
			t.Fatal(err)
		}
		defer func() { _ = card.Close() }()
	}
	const burst = 100
	for first := uint32(0); first < 3*queueCycle; first += burst {
		for n := range uint32(burst) {
			_ = cards[0].Send(1, hal.Event1, first+n)
		}
		for n := range uint32(burst) {
			if event, err := cards[1].Wait(hal.Event1, 0); err != nil || event.Data != first+n {
				t.Fatalf("event %d is %+v, %v", first+n, event, err)
			}
		}
	}
}
