package sim

import (
	"cmp"

	"github.com/vsm/vsm/hal"
)

// hasLight reports whether the card at a place is on and is sent light.
func (p *plant) hasLight(place hal.NodeID, now int64) bool {
	before := (place + hal.Nodes - 1) % hal.Nodes
	for before != place && !p.sockets[before].cabled {
		before = (before + hal.Nodes - 1) % hal.Nodes
	}
	return !p.sockets[place].dead(now) && (p.settings.Hub || !p.sockets[before].off)
}

// route appends the places that a packet reaches. A card without light sends nothing,
// and one with the sender's id takes the packet off the ring.
func (p *plant) route(stops []hal.NodeID, from hal.NodeID, now int64) []hal.NodeID {
	if !p.sockets[from].cabled || !p.hasLight(from, now) {
		return stops
	}
	for step := hal.NodeID(1); step <= hal.Nodes; step++ {
		place := (from + step) % hal.Nodes
		switch socket := &p.sockets[place]; {
		case !socket.cabled, socket.dead(now) && p.settings.Hub:
		case socket.dead(now):
			return stops
		case socket.id == p.sockets[from].id:
			return append(stops, place)
		default:
			stops = append(stops, place)
		}
	}
	return stops
}

// delay returns how long a packet takes from one place to another, or all the way round.
func (p *plant) delay(from, to hal.NodeID) int64 {
	hops := p.sockets[to].rank - p.sockets[from].rank
	if to <= from {
		hops += p.cards.Load()
	}
	return int64(hops) * int64(cmp.Or(p.settings.Hop, defaultHop))
}
