package sim

import (
	"slices"

	"github.com/vsm/vsm/hal"
)

// A ring's file outlives its users, and anything may have happened to it since.

// deliverLeftovers lands what the last use left on its way, unless that is damaged.
func (c *faithfulCard) deliverLeftovers() {
	if !c.plant.sound() {
		return
	}
	for _, place := range c.plant.cabled() {
		c.plant.stations[place].word.Store(0)
		c.receive(place, forever)
	}
}

func (p *plant) sound() bool {
	if uint32(p.cards.Load()) > hal.Nodes || slices.ContainsFunc(p.cabled(), func(place hal.NodeID) bool { return place >= hal.Nodes }) {
		return false
	}
	for _, from := range p.cabled() {
		sender := &p.stations[from]
		unreachable := func(place hal.NodeID) bool {
			return !spans(p.stations[place].taken[from].Load(), sender.tail.Load(), outboxDepth)
		}
		if !sender.sound() || slices.ContainsFunc(p.cabled(), unreachable) {
			return false
		}
	}
	return true
}

func (s *station) sound() bool {
	return spans(s.head.Load(), s.tail.Load(), outboxDepth) && !s.old.damaged() && s.old.kind == 0 &&
		!slices.ContainsFunc(s.outbox[:], packet.damaged) &&
		!slices.ContainsFunc(s.queues[:], func(q queue) bool { return !spans(q.head, q.tail, queueDepth) })
}

// mend drops a card's packets and events if any is damaged.
func (s *station) mend() {
	if !s.sound() {
		s.head.Store(0)
		s.tail.Store(0)
		s.old, s.queues = packet{}, [len(s.queues)]queue{}
		clear(s.outbox[:])
	}
}

func spans(head, tail, depth int64) bool {
	return head >= 0 && head <= tail && tail-head <= depth && tail < forever/2
}

func (p packet) damaged() bool {
	return p.length > packetSize || p.length%4 != 0 || int64(p.offset)+int64(p.length) > memorySize || p.kind > hal.Event4
}
