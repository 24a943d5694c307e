package sim

// dice is SplitMix64, whose whole state fits the shared file.
type dice uint64

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

func (d *dice) next() uint64 {
	*d += 0x9E3779B97F4A7C15
	return mix(uint64(*d))
}

func (d *dice) below(n int) int { return int(d.next() % uint64(n)) }

func (d *dice) happens(chance float64) bool { return float64(d.next()>>11) < chance*(1<<53) }
