//go:build linux

package batch

import (
	"math/rand/v2"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// drainTimeout is how long a full socket may take nothing before a burst stops waiting for it.
const drainTimeout = 50 * time.Millisecond

// Faults is udp.Faults.
type Faults struct {
	Loss, Repeat, Reorder float64
	Seed                  uint64
}

// Target is where a message goes. The zero value is where the socket is connected to.
type Target struct {
	Name Name
	Size uint32
}

// Outbox sends for one goroutine at a time. A message that the kernel refuses is
// lost, like any other.
type Outbox struct {
	slots
	queued  int
	filled  int // buffers; several queued messages may share one
	last    []byte
	stalled bool // the socket did not drain during this burst

	faults Faults
	dice   *rand.Rand // nil without faults
	held   []byte
	heldTo Target
}

// NewOutbox returns an Outbox for messages of up to longest bytes.
func NewOutbox(fd, longest int, faults Faults) *Outbox {
	out := &Outbox{faults: faults}
	if faults.Loss > 0 || faults.Repeat > 0 || faults.Reorder > 0 {
		out.dice, out.held = rand.New(rand.NewPCG(faults.Seed, 0)), make([]byte, 0, longest)
	}
	out.init(fd, longest)
	return out
}

// Buffer returns the space in which to build the next message. A burst of more
// than one batch goes at the speed at which the interface takes it.
func (out *Outbox) Buffer() []byte {
	if out.filled == Size {
		out.send(true)
		out.filled = 0
	}
	return out.buffers[out.filled]
}

// Queue adds the first length bytes of Buffer to the batch.
func (out *Outbox) Queue(to *Target, length int) {
	out.last = out.Buffer()[:length]
	out.filled++
	out.QueueAgain(to)
}

// QueueAgain adds the message that was last queued, for another target. It may
// not follow a Flush or a Buffer.
func (out *Outbox) QueueAgain(to *Target) {
	switch {
	case out.dice == nil:
		out.accept(to, out.last)
	case out.dice.Float64() < out.faults.Loss:
	case len(out.held) == 0 && out.dice.Float64() < out.faults.Reorder:
		out.heldTo, out.held = *to, append(out.held, out.last...)
	default:
		if out.accept(to, out.last); out.dice.Float64() < out.faults.Repeat {
			out.accept(to, out.last)
		}
		if len(out.held) > 0 && out.dice.IntN(2) == 0 {
			out.accept(&out.heldTo, out.held)
			out.send(false)
			out.held = out.held[:0]
		}
	}
}

func (out *Outbox) accept(to *Target, message []byte) {
	i := out.queued
	out.vectors[i].Base = unsafe.SliceData(message)
	out.vectors[i].SetLen(len(message))
	if out.headers[i].Name, out.headers[i].Namelen = nil, to.Size; to.Size > 0 {
		out.names[i], out.headers[i].Name = to.Name, (*byte)(unsafe.Pointer(&out.names[i]))
	}
	if out.queued++; out.queued == Size {
		out.send(out.filled > 1)
	}
}

// Flush sends the batch, and never waits.
func (out *Outbox) Flush() {
	if out.queued == 1 { // the plain call is the quicker
		_, _, _ = syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(out.fd), uintptr(unsafe.Pointer(out.vectors[0].Base)), uintptr(out.vectors[0].Len), 0,
			uintptr(unsafe.Pointer(out.headers[0].Name)), uintptr(out.headers[0].Namelen))
		out.queued = 0
	} else if out.queued > 1 {
		out.send(false)
	}
	out.filled, out.stalled = 0, false
}

func (out *Outbox) send(patient bool) {
	for sent := 0; sent < out.queued; {
		n, _, errno := syscall.RawSyscall6(unix.SYS_SENDMMSG, uintptr(out.fd), uintptr(unsafe.Pointer(&out.headers[sent])), uintptr(out.queued-sent), 0, 0, 0)
		switch {
		case errno == 0:
			sent += int(n)
		case errno == unix.EAGAIN && patient && !out.stalled:
			out.stalled = !wait(out.fd, unix.POLLOUT, drainTimeout)
		default:
			sent++ // one bad destination must not hold up the others
		}
	}
	out.queued = 0
}
