package sim_test

import (
	"crypto/rand"
	"errors"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/vsm/vsm/hal"
	"github.com/vsm/vsm/hal/haltest"
	"github.com/vsm/vsm/hal/open"
)

func plug(t *testing.T, url string) hal.Card {
	t.Helper()
	card, err := open.Card(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = card.Close() })
	return card
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

var ringKinds = []string{"scope=process", "ring=faithful&scope=process"}

func onEveryRing(t *testing.T, test func(t *testing.T, url string)) {
	for _, kind := range ringKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, "sim:tmp-"+rand.Text()+"?"+kind)
		})
	}
}

func TestConformance(t *testing.T) {
	onEveryRing(t, func(t *testing.T, url string) {
		rig := haltest.Rig{
			Open:     func() (hal.Card, error) { return open.Card(url + "&node=7") },
			OpenPeer: func() (hal.Card, error) { return open.Card(url + "&node=200") },
			Offset:   1 << 20, Size: 256 << 10, Broadcast: true,
		}
		is(t, haltest.Run(t.Context(), rig, func(r haltest.Result) {
			if r.Err != nil || r.Skipped {
				t.Errorf("%+v", r)
			}
		}), nil)
	})
}

func TestAccessesDoNotAllocate(t *testing.T) {
	kinds := []string{"ring=fast", "ring=faithful&faults=all&nodes=3"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		kinds = kinds[:1] // the detector moves the buffer of each write to a file to the heap
	}
	for _, kind := range kinds {
		card, block := plug(t, "sim:quiet?scope=process&"+kind), make([]byte, 4096)
		if n := testing.AllocsPerRun(100, func() {
			word, _ := card.Load(0)
			_, _ = card.Wait(hal.Event1, 0)
			_ = card.Send(1, hal.Event1, word)
			_, _, _ = card.Store(0, word), card.Write(64, block), card.Read(64, block)
		}); n > 0 {
			t.Errorf("%s: %g allocations", kind, n)
		}
		is(t, card.Close(), nil)
	}
}

func TestEventsQueueByTypeAndNeverReturnToTheirSender(t *testing.T) {
	onEveryRing(t, func(t *testing.T, url string) {
		a, b, c := plug(t, url+"&node=7"), plug(t, url), plug(t, url)
		for range 3 { // round the queue's end
			for n := range uint32(130) {
				is(t, a.Send(b.NodeID(), hal.Event2, n), nil)
			}
			time.Sleep(time.Millisecond) // for the last to arrive
			for n := range uint32(127) {
				if event, err := b.Wait(hal.Event2, 0); err != nil || event != (hal.Event{Sender: 7, Data: n}) {
					t.Fatalf("event %d: %+v, %v", n, event, err)
				}
			}
			_, err := b.Wait(hal.Event2, time.Millisecond)
			is(t, err, hal.ErrTimeout)
		}
		is(t, a.Send(hal.AllNodes, hal.Event4, 0xFFFFFFFF), nil)
		time.Sleep(time.Millisecond)
		for card, want := range map[hal.Card]error{a: hal.ErrTimeout, b: nil, c: nil} {
			_, err := card.Wait(hal.Event3, 0)
			is(t, err, hal.ErrTimeout)
			_, err = card.Wait(hal.Event4, 0)
			is(t, err, want)
		}
		is(t, a.Send(7, hal.Event1, 0), hal.ErrEvent)
		is(t, a.Send(256, hal.Event1, 0), hal.ErrEvent)
		is(t, a.Send(0, 5, 0), hal.ErrEvent)
	})
}
