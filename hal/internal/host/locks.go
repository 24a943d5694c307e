package host

import (
	"errors"
	"sync"
	"time"

	"github.com/vsm/vsm/hal"
)

// LockSoon locks a byte that others hold only for moments.
func (file *File) LockSoon(kind LockKind, at int64) error {
	for range 1000 {
		if locked, err := file.Lock(kind, at, 1); locked || err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return errors.New("a stopped process holds a lock on the card")
}

// Waiters lets one thread of all processes wait for each type of event.
type Waiters struct {
	threads [4]sync.Mutex // file locks do not exclude those that share the file
}

// Wait calls wait, unless the type has a waiter. That holds the file's byte at.
func (w *Waiters) Wait(kind hal.EventType, file *File, at int64, wait func() (hal.Event, error)) (hal.Event, error) {
	if !validKind(kind) {
		return hal.Event{}, hal.ErrEvent
	}
	if !w.threads[kind-hal.Event1].TryLock() {
		return hal.Event{}, hal.ErrBusy
	}
	defer w.threads[kind-hal.Event1].Unlock()
	alone, err := file.Lock(Exclusive, at, 1)
	if err != nil {
		return hal.Event{}, err
	}
	if !alone {
		return hal.Event{}, hal.ErrBusy
	}
	defer func() { _, _ = file.Lock(Unlocked, at, 1) }()
	return wait()
}
