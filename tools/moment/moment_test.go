package moment

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Date(2027, 3, 10, 12, 0, 0, 0, time.FixedZone("east", 2*3600))
	for text, want := range map[string]string{
		"2027-03-09T08:00:00Z":          "2027-03-09T08:00:00Z",
		"2027-03-09T08:00:00.123+01:00": "2027-03-09T07:00:00.123Z",
		"2027-03-09 08:00:00-01:00":     "2027-03-09T09:00:00Z",
		"2027-03-09 08:00:05":           "2027-03-09T06:00:05Z",
		"2027-03-09T08:00:05.5":         "2027-03-09T06:00:05.5Z",
		"2027-03-09 08:00":              "2027-03-09T06:00:00Z",
		"2027-03-09":                    "2027-03-08T22:00:00Z",
		"0001-01-01T00:00:00Z":          "",
		"10m ago":                       "2027-03-10T09:50:00Z",
		" 1h 30m ago ":                  "2027-03-10T08:30:00Z",
		"2d ago":                        "2027-03-08T10:00:00Z",
		"1d12h ago":                     "2027-03-08T22:00:00Z",
		"":                              "", "ago": "", "10m": "", "-5m ago": "", "yesterday": "", "99999999d ago": "", "2027-02-30": "", "09/03/2027": "",
	} {
		got, err := Parse(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}
