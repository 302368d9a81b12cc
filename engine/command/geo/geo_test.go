package geo_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestStoredSearchesAreLoggedAsTheirResult(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("GEOADD g 13.361389 38.115556 Palermo 15.087269 37.502669 Catania")
	n.Expect("GEOSEARCHSTORE out g FROMLONLAT 0 0 BYRADIUS 1 m", "0")
	n.Expect("GEORADIUSBYMEMBER g Palermo 1 km STORE g", "1")
	want := []string{"DEL g", "ZADD g 3479099956230698 Palermo"}
	if got := n.Logged()[1:]; !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestASearchFindsWhatMeasuringEveryPlaceFinds(t *testing.T) {
	const places = 6000
	seed := rand.Uint64()
	r := rand.New(rand.NewPCG(seed, 0))
	n := commandtest.Start(t)
	for i := range places {
		n.Run(fmt.Sprintf("GEOADD g %f %f %d", 10+r.Float64(), 45+r.Float64(), i))
	}
	for _, km := range []float64{2, 10, 40, 200} {
		centre, want := r.IntN(places), 0
		for i := range places {
			// An odd fraction keeps rounded distances off the edge.
			if d, _ := strconv.ParseFloat(string(n.Run(fmt.Sprint("GEODIST g ", centre, " ", i)).Text), 64); d < km*1000+0.00005 {
				want++
			}
		}
		if got := n.Run(fmt.Sprintf("GEOSEARCH g FROMMEMBER %d BYRADIUS %f m", centre, km*1000+0.00005)); len(got.Items) != want {
			t.Errorf("seed %d: %d places within %v km, want %d", seed, len(got.Items), km, want)
		}
	}
}

func TestTheNearestFewAreTheStartOfTheWholeList(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	n := commandtest.Start(t)
	for i := range 3000 {
		// On so coarse a grid, many places share a spot.
		n.Run(fmt.Sprintf("GEOADD g 10.%02d 45.%02d %d", r.IntN(30), r.IntN(30), i))
	}
	for _, area := range []string{
		"FROMLONLAT 10.151 45.149 BYRADIUS 9 km",
		"FROMMEMBER 17 BYRADIUS 20000 km",
		"FROMLONLAT 10.02 45.2 BYBOX 14 6 km",
		"BYPOLYGON 3 10 45 10.3 45.1 10.1 45.3",
	} {
		whole := n.Run("GEOSEARCH g " + area + " ASC WITHDIST")
		all := whole.Items
		for _, count := range []int{1, 2, 7, 60, len(all) / 2, len(all)} {
			whole.Items = all[:count]
			n.Expect(fmt.Sprintf("GEOSEARCH g %s COUNT %d WITHDIST", area, count), commandtest.Text(whole))
		}
	}
}
