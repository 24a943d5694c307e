package sim

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/vsm/vsm/hal"
)

// The file of a faithful ring starts like a fast one's, up to the bells. Then
// come a plant, in the layout of this build, and a copy of the memory for each place.
const (
	faithfulMagic = 'v' | 's'<<8 | 'f'<<16 | 2<<24

	usersLock = 512 // shared by all who have the ring open
	plantAt   = queuesAt
	copiesAt  = (plantAt + int64(unsafe.Sizeof(plant{})) + 1<<20) &^ (1<<20 - 1)

	packetSize  = 64
	outboxDepth = 1024
)

func copyAt(place hal.NodeID) int64 { return copiesAt + int64(place)*memorySize }

// plant is the cards and their fibres. No process runs it: a sender leaves each packet
// in its own outbox, and a card takes in what is due from all outboxes whenever it is
// used. So a process that is descheduled holds up no other card.
type plant struct {
	mutex // for changes to the settings and the cabling, which are read without it

	settings Faithful
	faults   Faults
	sockets  [hal.Nodes]socket
	places   [hal.Nodes]hal.NodeID // those that have a card, in the order of their coming
	cards    atomic.Int32

	wireFree atomic.Int64 // the instant at which the ring can take the next packet
	sent     atomic.Int64 // packets
	stations [hal.Nodes]station
}

func (p *plant) cabled() []hal.NodeID { return p.places[:p.cards.Load()] }

// socket is a place in the ring.
type socket struct {
	cabled, off       bool
	id                hal.NodeID
	rank              int32 // how many lower places have a card
	cutFrom, cutUntil int64 // of the fibre that leads here
}

const forever = math.MaxInt64

func (s *socket) dead(now int64) bool { return s.off || s.cutFrom <= now && now < s.cutUntil }

// station is the card at a place. All that is not atomic needs its lock, and nobody holds two.
type station struct {
	mutex
	junk    atomic.Uint64
	badData atomic.Bool
	echoAt  atomic.Int64 // when a packet with its id comes round; 0 if none does
	counts  struct{ loads, stores, read, written, dropped, rogues, torn, lostEvents atomic.Int64 }

	// The receiving side.
	seen         atomic.Int64            // the plant's count of packets when it last looked
	nextDue      atomic.Int64            // of those that were on their way then
	taken        [hal.Nodes]atomic.Int64 // from each outbox
	eventsOnWire atomic.Int64
	queues       [4]queue

	// The sending side.
	dice       dice
	sentAt     int64 // when its last packet left
	dropNext   int
	old        packet       // what a rogue would repeat
	head, tail atomic.Int64 // every card has taken those before head
	outbox     [outboxDepth]packet
}

func (s *station) slot(index int64) *packet { return &s.outbox[index%outboxDepth] }

type queue struct {
	head, tail int64
	events     [queueDepth]hal.Event
}

// packet is a write or, with a kind, an event.
type packet struct {
	sentAt int64
	reach  [hal.Nodes / 8]byte // a bit for each place that gets it
	offset uint32
	length uint8
	kind   hal.EventType
	to     hal.NodeID
	event  hal.Event
	data   [packetSize]byte
}

// scramble turns memory into its stored form, and back. Storing each word under
// a mask makes the untouched pages of a sparse file read as junk.
func (s *station) scramble(offset int64, data []byte) {
	junk := s.junk.Load()
	for i := 0; junk != 0 && i < len(data); i += 4 {
		*(*uint32)(unsafe.Pointer(&data[i])) ^= uint32(mix(junk + uint64(offset) + uint64(i)))
	}
}
