package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// inspect prints what the kernel and the runtime say of the stepping thread.
func inspect() {
	field := func(key string) string {
		status, _ := os.ReadFile("/proc/thread-self/status")
		_, rest, _ := bytes.Cut(status, []byte(key+":"))
		return strings.Fields(string(rest))[0]
	}
	attributes, _ := unix.SchedGetAttr(0, 0)
	percent := debug.SetGCPercent(-1)
	debug.SetGCPercent(percent)
	fmt.Printf("thread cpus=%s priority=%d locked=%t collector=%t\n", field("Cpus_allowed_list"), attributes.Priority, field("VmLck") != "0", percent >= 0)
}

// allocationCounter profiles every allocation in the process, after a warm-up.
type allocationCounter struct {
	began  time.Time
	phase  int
	stats  runtime.MemStats
	before uint64
	total  uint64
}

func init() { runtime.MemProfileRate = 0 }

func (c *allocationCounter) step(length time.Duration) (finish bool) {
	const warmUp = 500 * time.Millisecond
	switch {
	case c.phase == 0:
		c.began = time.Now()
	case c.phase == 1 && time.Since(c.began) > warmUp:
		// The profile must cover the count: reading that may itself start a thread.
		runtime.MemProfileRate = 1
		runtime.ReadMemStats(&c.stats)
		c.before, c.began = c.stats.Mallocs, time.Now()
	case c.phase == 2 && time.Since(c.began) > length:
		runtime.ReadMemStats(&c.stats)
		runtime.MemProfileRate = 0
		c.total = c.stats.Mallocs - c.before
	default:
		// Stopping allocates, so leave the other models time to close their counts.
		return c.phase == 3 && time.Since(c.began) > 2*length
	}
	c.phase++
	return false
}

// print lists what was allocated. The scheduler's own threads, wait records and timer heaps,
// which it makes once when it first needs them, are counted apart.
func (c *allocationCounter) print() {
	runtime.GC()
	runtime.GC()
	records := make([]runtime.MemProfileRecord, 10000)
	n, _ := runtime.MemProfile(records, true)
	var schedulers uint64
	for _, record := range records[:n] {
		var stack []string
		for frames, more := runtime.CallersFrames(record.Stack()), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			stack = append(stack, frame.Function)
		}
		if path := strings.Join(stack, " < "); strings.Contains(path, "runtime.allocm") || strings.Contains(path, "runtime.acquireSudog") || strings.Contains(path, "runtime.(*timers).addHeap") {
			schedulers += uint64(record.AllocObjects)
		} else {
			fmt.Println("allocated", record.AllocObjects, "in", path)
		}
	}
	fmt.Printf("complete=%t allocations=%d besides the scheduler's %d\n", c.phase == 3, c.total-min(schedulers, c.total), schedulers)
}
