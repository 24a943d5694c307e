package realtime

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

// A process that holds the collector off still makes garbage when it dials again, or
// hears that another has been restarted. Some cannot be avoided, such as that of TLS.
const (
	// Fewer upsets than this never bring on a collection, whatever the program's own garbage.
	fewestUpsets = 32
	leastLitter  = 2 << 20
)

var litter struct {
	sync.Mutex
	holders, upsets int
	heap            [2]metrics.Sample
}

// mindLitter has Upset collect, until the release.
func mindLitter() (release func()) {
	add := func(holders int) {
		litter.Lock()
		defer litter.Unlock()
		litter.holders += holders
	}
	add(1)
	return func() { add(-1) }
}

// Upset notes that a node has come, gone or dialled again. Once many have left enough
// garbage, it starts a collection in the background. So memory stays bounded, and a rig
// in which nobody comes or goes never collects.
func Upset() {
	litter.Lock()
	defer litter.Unlock()
	if litter.upsets++; litter.holders == 0 || litter.upsets < fewestUpsets {
		return
	}
	litter.heap[0].Name, litter.heap[1].Name = "/memory/classes/heap/objects:bytes", "/gc/heap/live:bytes"
	metrics.Read(litter.heap[:])
	// The larger the live heap, the longer a collection takes, and the rarer it is.
	if all, live := litter.heap[0].Value.Uint64(), litter.heap[1].Value.Uint64(); all > live+max(leastLitter, live/4) {
		litter.upsets = 0
		go collect()
	}
}

func collect() {
	runtime.GC()
	stockWaitRecords()
}
