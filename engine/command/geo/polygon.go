package geo

import "math"

// runLength is how many edges are passed over together if they do not reach a latitude.
const runLength = 32

// polygon has edges that are straight on a map of longitudes and latitudes. They may cross each other.
type polygon struct {
	// ring is the vertices, and then the first again.
	ring []point
	runs []run
	box  rectangle
}

// run is some consecutive edges.
type run struct {
	vertices []point
	box      rectangle
}

func newPolygon(vertices []point) *polygon {
	g := &polygon{ring: append(vertices, vertices[0]), box: boxAround(vertices)}
	for at := 0; at < len(vertices); at += runLength {
		part := g.ring[at:min(at+runLength+1, len(g.ring))]
		g.runs = append(g.runs, run{part, boxAround(part)})
	}
	return g
}

func boxAround(points []point) rectangle {
	r := rectangle{west: math.Inf(1), east: math.Inf(-1), south: math.Inf(1), north: math.Inf(-1)}
	for _, p := range points {
		r = rectangle{min(r.west, p.longitude), max(r.east, p.longitude), min(r.south, p.latitude), max(r.north, p.latitude)}
	}
	return r
}

// centre is where distances are measured from: the mean direction of the vertices from the middle of the globe.
func (g *polygon) centre() point {
	vertices := g.ring[:len(g.ring)-1]
	var x, y, z float64
	for _, p := range vertices {
		fromAxis := math.Cos(radians(p.latitude))
		x += float64(fromAxis * math.Cos(radians(p.longitude)))
		y += float64(fromAxis * math.Sin(radians(p.longitude)))
		z += math.Sin(radians(p.latitude))
	}
	return point{math.Atan2(y, x) / radiansPerDegree, math.Atan2(z, math.Hypot(x, y)) / radiansPerDegree}
}

// reach is the metres from a point to the farthest corner of the box.
func (g *polygon) reach(from point) (metres float64) {
	r := g.box
	for _, corner := range [...]point{{r.west, r.south}, {r.west, r.north}, {r.east, r.south}, {r.east, r.north}} {
		metres = max(metres, quick.distance(from, corner))
	}
	return metres
}

// contains reports whether a line from p to the east crosses an odd number of edges.
func (g *polygon) contains(p point) (inside bool) {
	if !g.box.spans(p.latitude) || p.longitude < g.box.west || p.longitude > g.box.east {
		return false
	}
	for i := range g.runs {
		if r := &g.runs[i]; r.box.spans(p.latitude) && r.isCrossedOddly(p) {
			inside = !inside
		}
	}
	return inside
}

func (r *rectangle) spans(latitude float64) bool { return r.south <= latitude && latitude <= r.north }

func (r *run) isCrossedOddly(p point) (odd bool) {
	for i, a := range r.vertices[1:] {
		b := r.vertices[i]
		if (a.latitude > p.latitude) == (b.latitude > p.latitude) {
			continue
		}
		crossing := (b.longitude-a.longitude)*(p.latitude-a.latitude)/(b.latitude-a.latitude) + a.longitude
		if p.longitude < crossing {
			odd = !odd
		}
	}
	return odd
}
