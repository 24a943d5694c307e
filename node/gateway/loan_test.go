package gateway

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestALentPumpHasOneThreadAndAlwaysComesBack(t *testing.T) {
	const loans = 100
	var l loan
	var users, returns atomic.Int64
	work := func() {
		if users.Add(1) != 1 {
			t.Error("both threads work the pump")
		}
		runtime.Gosched()
		users.Add(-1)
	}
	var second sync.WaitGroup
	second.Go(func() {
		for returns.Load() < loans {
			if work(); l.grant() {
				returns.Add(1)
			}
		}
	})
	for range loans {
		for !l.ask() {
			runtime.Gosched()
		}
		work()
		l.end()
	}
	second.Wait()
}
