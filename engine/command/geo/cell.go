package geo

import "math"

// point is a place in degrees.
type point struct{ longitude, latitude float64 }

const (
	maxLongitude = 180
	// maxLatitude is the edge of the Web Mercator square.
	maxLatitude float64 = 85.05112878
	// finestLevel makes a cell's number fit the 52 bits that a score holds exactly.
	finestLevel = 26
)

// cell is one square of a grid that halves both axes level times.
type cell struct {
	x, y  uint32
	level int
}

// cellAt is the cell that holds p, in a grid that reaches to a latitude.
func cellAt(p point, level int, topLatitude float64) cell {
	index := func(degrees, limit float64) uint32 { return uint32(math.Ldexp((degrees+limit)/(2*limit), level)) }
	return cell{index(p.longitude, maxLongitude), index(p.latitude, topLatitude), level}
}

// number interleaves the bits of x and y, so that a cell's parts have consecutive numbers.
func (c cell) number() uint64 { return spread(c.x)<<1 | spread(c.y) }

// Each of these has every other run of so many bits.
const (
	ones     = 0x5555555555555555
	twos     = 0x3333333333333333
	fours    = 0x0f0f0f0f0f0f0f0f
	eights   = 0x00ff00ff00ff00ff
	sixteens = 0x0000ffff0000ffff
)

// spread moves bit i to bit 2i.
func spread(n uint32) uint64 {
	bits := uint64(n)
	bits = (bits | bits<<16) & sixteens
	bits = (bits | bits<<8) & eights
	bits = (bits | bits<<4) & fours
	bits = (bits | bits<<2) & twos
	return (bits | bits<<1) & ones
}

// gather undoes spread.
func gather(bits uint64) uint32 {
	bits &= ones
	bits = (bits | bits>>1) & twos
	bits = (bits | bits>>2) & fours
	bits = (bits | bits>>4) & eights
	bits = (bits | bits>>8) & sixteens
	return uint32(bits | bits>>16)
}

// scores is the range, without its end, of the scores of the places in c.
func (c cell) scores() (from, to float64) {
	shift := 2 * (finestLevel - c.level)
	return float64(c.number() << shift), float64((c.number() + 1) << shift)
}

// neighbour wraps around both axes.
func (c cell) neighbour(east, north int) cell {
	mask := uint32(1)<<c.level - 1
	if east != 0 {
		c.x = (c.x + uint32(east)) & mask
	}
	if north != 0 {
		c.y = (c.y + uint32(north)) & mask
	}
	return c
}

type rectangle struct{ west, east, south, north float64 }

func (c cell) rectangle() rectangle {
	side := 1 / float64(uint64(1)<<c.level)
	// Here and elsewhere, converting a product forbids a fused multiply-add,
	// which would round differently on arm64.
	edge := func(index uint32, limit float64) float64 { return float64(float64(index)*side*(2*limit)) - limit }
	return rectangle{edge(c.x, maxLongitude), edge(c.x+1, maxLongitude), edge(c.y, maxLatitude), edge(c.y+1, maxLatitude)}
}

func scoreOf(p point) float64 { return float64(cellAt(p, finestLevel, maxLatitude).number()) }

// pointOf is the centre of the cell that a score names.
func pointOf(score float64) point {
	number := cellNumber(score)
	r := cell{gather(number >> 1), gather(number), finestLevel}.rectangle()
	return point{min((r.west+r.east)/2, maxLongitude), min((r.south+r.north)/2, maxLatitude)}
}

// cellNumber converts any score, since ZADD can store any. Where Go leaves the
// conversion to the processor, it gives what Redis does on amd64.
func cellNumber(score float64) uint64 {
	switch {
	case score >= 1<<64:
		return 0
	case score < 0:
		return uint64(int64(max(score, math.MinInt64)))
	}
	return uint64(score)
}

// geohashOf is the standard text form, whose grid reaches the poles. A score
// has no bits for the last character.
func geohashOf(p point) (text [11]byte) {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	number := cellAt(p, finestLevel, 90).number()
	for i := range len(text) - 1 {
		text[i] = alphabet[number>>(2*finestLevel-5*(i+1))%32]
	}
	text[len(text)-1] = alphabet[0]
	return text
}
