package geo

import "math"

// area is a circle, a box or a polygon on the globe.
type area struct {
	centre point
	isBox  bool
	// polygon is nil for the other shapes.
	polygon *polygon
	// The distances from the centre to the sides are in the client's unit. A circle has both equal.
	halfWidth, halfHeight float64
	metresPerUnit         float64
}

// setPolygon also sets the circle around the polygon, by which the grid is chosen.
func (a *area) setPolygon(g *polygon) {
	a.polygon = g
	a.centre = g.centre()
	a.halfWidth = g.reach(a.centre)
	a.metresPerUnit = 1
}

// distanceTo is in metres, and is set only if p is inside.
func (a *area) distanceTo(p point) (metres float64, inside bool) {
	if a.polygon != nil {
		if !a.polygon.contains(p) {
			return 0, false
		}
		return quick.distance(a.centre, p), true
	}
	if a.isBox && meridianDistance(p, a.centre) > a.halfHeight*a.metresPerUnit {
		return 0, false
	}
	if a.isBox && quick.distance(p, point{a.centre.longitude, p.latitude}) > a.halfWidth*a.metresPerUnit {
		return 0, false
	}
	metres = quick.distance(a.centre, p)
	return metres, a.isBox || metres <= a.halfWidth*a.metresPerUnit
}

// horizon hides nothing that is inside.
func (a *area) horizon() horizon {
	h := newHorizon(a.centre)
	if a.polygon == nil && !a.isBox {
		h.metres = a.halfWidth * a.metresPerUnit
	}
	return h
}

func (a *area) bounds() rectangle {
	if a.polygon != nil {
		return a.polygon.box
	}
	height := a.halfHeight * a.metresPerUnit / earthRadius / radiansPerDegree
	south := a.centre.latitude - height
	north := a.centre.latitude + height
	poleward := north
	if a.centre.latitude < 0 {
		poleward = south
	}
	width := a.halfWidth * a.metresPerUnit / earthRadius / math.Cos(radians(poleward)) / radiansPerDegree
	return rectangle{a.centre.longitude - width, a.centre.longitude + width, south, north}
}

// level guesses the finest grid in which nine cells cover the area.
func (a *area) level() int {
	const halfEquator = 20037726.37 // metres
	reach := a.halfWidth
	if a.isBox {
		reach = math.Sqrt(float64(a.halfWidth*a.halfWidth) + float64(a.halfHeight*a.halfHeight))
	}
	reach *= a.metresPerUnit
	if reach == 0 {
		return finestLevel
	}
	level := -1
	for ; reach < halfEquator; reach *= 2 {
		level++
	}
	for _, narrowing := range [...]float64{66, 80} {
		if math.Abs(a.centre.latitude) > narrowing {
			level--
		}
	}
	return min(max(level, 1), finestLevel)
}

// searchOrder gives steps to the east and north. Unsorted replies show this
// order and the choice of grid, so both are Redis's.
var searchOrder = [...][2]int{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// appendCells appends the distinct cells to search.
func (a *area) appendCells(cells []cell) []cell {
	bounds := a.bounds()
	middle := cellAt(a.centre, a.level(), maxLatitude)
	if middle.level > 1 && !middle.neighboursCover(bounds) {
		middle = cellAt(a.centre, middle.level-1, maxLatitude)
	}
	// The centre of such a polygon is off the map or on the far side of the globe, so the cells around it would miss places.
	if a.polygon != nil && (bounds.east-bounds.west >= maxLongitude || math.Abs(a.centre.latitude) >= maxLatitude) {
		middle = cell{level: 1}
	}
	r := middle.rectangle()
	for _, step := range searchOrder {
		east, north := step[0], step[1]
		needless := east < 0 && r.west < bounds.west || east > 0 && r.east > bounds.east ||
			north < 0 && r.south < bounds.south || north > 0 && r.north > bounds.north
		next := middle.neighbour(east, north)
		if len(cells) == 0 || next != cells[len(cells)-1] && (middle.level == 1 || !needless) {
			cells = append(cells, next)
		}
	}
	return cells
}

func (c cell) neighboursCover(r rectangle) bool {
	falls := c.neighbour(0, 1).rectangle().north < r.north || c.neighbour(0, -1).rectangle().south > r.south ||
		c.neighbour(1, 0).rectangle().east < r.east || c.neighbour(-1, 0).rectangle().west > r.west
	return !falls
}
