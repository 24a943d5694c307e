package host

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"
)

// A bell is a futex word whose lowest bit says that someone may sleep on it.
// Ringing adds one, which clears the bit; so a sleeper that was killed costs one
// needless wake-up, where a count of sleepers would stay wrong for good.
const (
	armed = 1

	bellBits   = 10
	bellStride = 64
	BellsSize  = bellStride << bellBits
)

// Bells is a table of bells in shared memory, which the caller keeps mapped.
type Bells [BellsSize]byte

// BellAt spreads names over the table. Two that share a bell only wake each
// other's sleepers needlessly. Odd names have the odd words to themselves.
func BellAt(name int64) int64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	if name&1 != 0 {
		return int64(uint64(name)*goldenRatio>>(64-bellBits-3))*(bellStride>>3) + 4
	}
	return int64(uint64(name)*goldenRatio>>(64-bellBits)) * bellStride
}

func (b *Bells) word(name int64) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&b[BellAt(name)]))
}

// Arm is that of hal.Host.
func (b *Bells) Arm(name int64) uint32 {
	ticket := b.word(name).Or(armed) | armed
	Fence() // the caller's check may be a plain load
	return ticket
}

// Sleep is that of hal.Host.
func (b *Bells) Sleep(name int64, ticket uint32, timeout time.Duration) {
	FutexWait(b.word(name), ticket, timeout)
}

// Ring is that of hal.Host.
func (b *Bells) Ring(name int64) {
	bell := b.word(name)
	if state := bell.Load(); state&armed != 0 && bell.CompareAndSwap(state, state+1) {
		FutexWake(bell, math.MaxInt32)
	}
}
