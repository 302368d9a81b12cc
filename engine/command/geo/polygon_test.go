package geo_test

import (
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestAPolygonWhoseCentreIsElsewhereMissesNothing(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("GEOADD g 0 35 middle -160 35 west 175 35 outside 0 84.5 north")
	n.Expect("GEOSEARCH g BYPOLYGON 4 -170 30 170 30 170 40 -170 40 ASC", "[west middle]")
	n.Expect("GEOSEARCH g BYPOLYGON 4 -80 84 80 84 80 85 -80 85", "[north]")
}
