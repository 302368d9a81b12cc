package geo

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/zset"
)

// dialect is one of the ways in which the search commands take their arguments.
type dialect uint8

const (
	aroundPoint  dialect = iota // GEORADIUS
	aroundMember                // GEORADIUSBYMEMBER
	byKeywords                  // GEOSEARCH
)

// query is a search of one set.
type query struct {
	dialect
	writes bool // the command may store
	places *zset.ZSet
	area

	fromMember, fromPoint, byRadius bool
	withDist, withHash, withCoord   bool
	direction                       int // 1 for nearest first, -1 for farthest first, 0 for unsorted
	count                           int64
	takesAny                        bool

	stores, storesDistance bool
	destination            []byte
}

// parse takes the arguments after the source key.
func (q *query) parse(c *engine.Call, args [][]byte) (err error) {
	switch q.dialect {
	case aroundPoint:
		if q.centre, err = parsePoint(args); err == nil {
			err = q.parseRadius(args[2:])
		}
		args = args[4:]
	case aroundMember:
		if err = q.centreOn(args[0]); err == nil && q.places.Len() > 0 {
			err = q.parseRadius(args[1:])
		}
		args = args[3:]
	case byKeywords:
	}
	for err == nil && len(args) > 0 {
		var used int
		used, err = q.parseOption(args[0], args[1:])
		args = args[1+used:]
	}
	if err != nil {
		return err
	}
	return q.check(c.Args[0])
}

// parseOption returns how many of the arguments after word it used.
func (q *query) parseOption(word []byte, rest [][]byte) (used int, err error) {
	switch {
	case spec.Is(word, "WITHDIST"):
		q.withDist = true
	case spec.Is(word, "WITHHASH"):
		q.withHash = true
	case spec.Is(word, "WITHCOORD"):
		q.withCoord = true
	case spec.Is(word, "ANY"):
		q.takesAny = true
	case spec.Is(word, "ASC"):
		q.direction = 1
	case spec.Is(word, "DESC"):
		q.direction = -1
	case spec.Is(word, "COUNT") && len(rest) > 0:
		if q.count, err = spec.Int(rest[0]); err == nil && q.count <= 0 {
			err = spec.Error("ERR COUNT must be > 0")
		}
		return 1, err
	case q.dialect == byKeywords:
		return q.parseKeyword(word, rest)
	case isStoreOption(word) && q.writes && len(rest) > 0:
		q.stores, q.storesDistance, q.destination = true, spec.Is(word, "STOREDIST"), rest[0]
		return 1, nil
	default:
		err = spec.ErrSyntax
	}
	return 0, err
}

func isStoreOption(word []byte) bool { return spec.Is(word, "STORE") || spec.Is(word, "STOREDIST") }

func (q *query) parseKeyword(word []byte, rest [][]byte) (used int, err error) {
	switch {
	case spec.Is(word, "STOREDIST") && q.writes:
		q.storesDistance = true
		return 0, nil
	case spec.Is(word, "BYPOLYGON") && len(rest) >= 2 && !q.fromMember && !q.fromPoint && !q.byRadius && !q.isBox:
		return q.parsePolygon(rest)
	case q.polygon != nil:
		// It is both the centre and the shape.
	case spec.Is(word, "FROMMEMBER") && len(rest) >= 1 && !q.fromPoint:
		q.fromMember = true
		return 1, q.centreOn(rest[0])
	case spec.Is(word, "FROMLONLAT") && len(rest) >= 2 && !q.fromMember:
		q.fromPoint = true
		q.centre, err = parsePoint(rest)
		return 2, err
	case spec.Is(word, "BYRADIUS") && len(rest) >= 2 && !q.isBox:
		return 2, q.parseRadius(rest)
	case spec.Is(word, "BYBOX") && len(rest) >= 3 && !q.byRadius:
		return 3, q.parseBox(rest)
	}
	return 0, spec.ErrSyntax
}

func (q *query) centreOn(member []byte) error {
	p := q.places.Find(member)
	if !p.Found && q.places.Len() > 0 {
		return spec.Error("ERR could not decode requested zset member")
	}
	q.centre = pointOf(p.Score)
	return nil
}

func (q *query) parseRadius(args [][]byte) (err error) {
	radius, ok := number.ParseFloat(args[0])
	switch {
	case !ok:
		return spec.Error("ERR need numeric radius")
	case radius < 0:
		return spec.Error("ERR radius cannot be negative")
	}
	q.byRadius = true
	q.halfWidth = radius
	q.halfHeight = radius
	q.metresPerUnit, err = parseUnit(args[1])
	return err
}

func (q *query) parseBox(args [][]byte) (err error) {
	width, widthOK := number.ParseFloat(args[0])
	height, heightOK := number.ParseFloat(args[1])
	switch {
	case !widthOK:
		return spec.Error("ERR need numeric width")
	case !heightOK:
		return spec.Error("ERR need numeric height")
	case width < 0 || height < 0:
		return spec.Error("ERR height or width cannot be negative")
	}
	q.isBox = true
	q.halfWidth = width / 2
	q.halfHeight = height / 2
	q.metresPerUnit, err = parseUnit(args[2])
	return err
}

func (q *query) parsePolygon(args [][]byte) (used int, err error) {
	count, err := spec.IntBetween(args[0], math.MinInt32, math.MaxInt32, "ERR invalid number of vertices")
	if err != nil {
		return 0, err
	}
	if count < 3 || count > int64(len(args)-1)/2 {
		return 0, spec.Error("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices")
	}
	vertices := make([]point, count, count+1)
	for i := range vertices {
		if vertices[i], err = parsePoint(args[1+2*i:]); err != nil {
			return 0, err
		}
	}
	q.setPolygon(newPolygon(vertices))
	return 1 + 2*len(vertices), nil
}

func (q *query) check(commandName []byte) error {
	const clash = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch keywords := q.dialect == byKeywords; {
	case q.stores && q.details() > 0 && keywords:
		return spec.Error("ERR GEOSEARCHSTORE" + clash)
	case q.stores && q.details() > 0:
		return spec.Error("ERR STORE option in GEORADIUS" + clash)
	case keywords && q.polygon == nil && !q.fromMember && !q.fromPoint:
		return spec.Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", commandName)
	case keywords && q.polygon == nil && !q.byRadius && !q.isBox:
		return spec.Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", commandName)
	case q.takesAny && q.count == 0:
		return spec.Error("ERR the ANY argument requires COUNT argument")
	}
	if q.count > 0 && q.direction == 0 && !q.takesAny {
		q.direction = 1
	}
	return nil
}

// details counts what a reply shows beside each member.
func (q *query) details() (n int) {
	for _, shown := range [...]bool{q.withDist, q.withHash, q.withCoord} {
		if shown {
			n++
		}
	}
	return n
}
