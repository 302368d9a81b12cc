// Package geo holds the commands that keep places in sorted sets, each as the
// number of its cell in a fine grid over the globe.
package geo

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/zsets"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/zset"
)

// Commands are the rows of the geo group.
var Commands = slices.Concat(placeCommands, searchCommands)

var readsKey = spec.KeyAt(1, spec.RO|spec.Access)

var placeCommands = []engine.Command{
	{Name: "GEOADD", Arity: -5, Group: spec.GeoGroup, Flags: spec.Write | spec.Grows | spec.Quick,
		Keys: spec.KeyAt(1, spec.RW|spec.Update), Run: geoadd,
		Since: "3.2.0", Syntax: "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]",
		Summary: "Puts members at places on the globe."},
	{Name: "GEOPOS", Arity: -2, Group: spec.GeoGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey,
		Run:   describeEach(writePoint, (*resp.Writer).NullArray),
		Since: "3.2.0", Syntax: "key [member ...]", Summary: "Gives each member's longitude and latitude."},
	{Name: "GEOHASH", Arity: -2, Group: spec.GeoGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey,
		Run:   describeEach(writeGeohash, (*resp.Writer).Null),
		Since: "3.2.0", Syntax: "key [member ...]", Summary: "Gives each member's place as geohash text."},
	{Name: "GEODIST", Arity: -4, Group: spec.GeoGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: geodist,
		Since: "3.2.0", Syntax: "key member1 member2 [M | KM | FT | MI]", Summary: "Measures the great-circle distance between two members."},
}

func parsePoint(args [][]byte) (p point, err error) {
	if p.longitude, err = spec.Float(args[0]); err != nil {
		return p, err
	}
	if p.latitude, err = spec.Float(args[1]); err != nil {
		return p, err
	}
	if math.Abs(p.longitude) > maxLongitude || math.Abs(p.latitude) > maxLatitude {
		return p, spec.Errorf("ERR invalid longitude,latitude pair %s,%s", sixDecimals(p.longitude), sixDecimals(p.latitude))
	}
	return p, nil
}

// sixDecimals is C's %f.
func sixDecimals(f float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'f', 6, 64), "+"))
}

func parseUnit(arg []byte) (metres float64, err error) {
	switch {
	case spec.Is(arg, "M"):
		return 1, nil
	case spec.Is(arg, "KM"):
		return 1000, nil
	case spec.Is(arg, "FT"):
		return 0.3048, nil
	case spec.Is(arg, "MI"):
		return 1609.34, nil
	}
	return 0, spec.Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

func writePoint(w *resp.Writer, p point) {
	w.Array(2)
	w.Double(p.longitude)
	w.Double(p.latitude)
}

func writeGeohash(w *resp.Writer, p point) {
	text := geohashOf(p)
	w.Bulk(text[:])
}

// writeDistance shows four decimals.
func writeDistance(w *resp.Writer, distance float64) {
	const scale = 10_000
	var room [32]byte
	scaled := int64(math.RoundToEven(distance * scale))
	text := number.AppendInt(room[:0], scaled/scale)
	point := len(text)
	// The leading 1 keeps the fraction's zeros, and gives way to the point.
	text = number.AppendInt(text, scale+scaled%scale)
	text[point] = '.'
	w.Bulk(text)
}

func geoadd(c *engine.Call) error {
	var o zsets.AddOptions
	args := c.Args[2:]
	for ; len(args) > 0; args = args[1:] {
		if spec.Is(args[0], "NX") {
			o.NX = true
		} else if spec.Is(args[0], "XX") {
			o.XX = true
		} else if spec.Is(args[0], "CH") {
			o.CH = true
		} else {
			break
		}
	}
	if len(args) == 0 || len(args)%3 != 0 || o.NX && o.XX {
		return spec.ErrSyntax
	}
	var few [4]zset.Entry
	entries := few[:0]
	for place := range slices.Chunk(args, 3) {
		p, err := parsePoint(place)
		if err != nil {
			return err
		}
		entries = append(entries, zset.Entry{Score: scoreOf(p), Member: place[2]})
	}
	return zsets.Add(c, entries, o)
}

func describeEach(present func(*resp.Writer, point), absent func(*resp.Writer)) func(*engine.Call) error {
	return func(c *engine.Call) error {
		_, z, err := zsets.Find(c, c.Args[1])
		if err != nil {
			return err
		}
		c.Out.Array(len(c.Args) - 2)
		for _, member := range c.Args[2:] {
			if p := z.Find(member); p.Found {
				present(c.Out, pointOf(p.Score))
			} else {
				absent(c.Out)
			}
		}
		return nil
	}
}

func geodist(c *engine.Call) (err error) {
	metresPerUnit := 1.0
	if len(c.Args) > 5 {
		return spec.ErrSyntax
	}
	if len(c.Args) == 5 {
		if metresPerUnit, err = parseUnit(c.Args[4]); err != nil {
			return err
		}
	}
	_, z, err := zsets.Find(c, c.Args[1])
	if err != nil {
		return err
	}
	if a, b := z.Find(c.Args[2]), z.Find(c.Args[3]); a.Found && b.Found {
		writeDistance(c.Out, quick.distance(pointOf(a.Score), pointOf(b.Score))/metresPerUnit)
	} else {
		c.Out.Null()
	}
	return nil
}
