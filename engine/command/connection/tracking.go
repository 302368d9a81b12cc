package connection

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/tracking"
)

func track(c *engine.ServerCall) error {
	options, err := parseTracking(c)
	if err != nil {
		return err
	}
	choice, err := choose(c.Args[2], spec.ErrSyntax, "OFF", "ON")
	if err != nil {
		return err
	}
	if choice == 0 {
		c.Engine().Tracking.Stop(&c.Client().Tracker)
	} else {
		if err := checkTracking(&c.Client().Tracker, &options); err != nil {
			return err
		}
		c.Engine().Tracking.Start(&c.Client().Tracker, c.Client().ID, c.Client(), options)
	}
	c.Out.OK()
	return nil
}

func parseTracking(c *engine.ServerCall) (options tracking.Options, err error) {
	switches := map[string]*bool{"BCAST": &options.Broadcast, "OPTIN": &options.OptIn, "OPTOUT": &options.OptOut, "NOLOOP": &options.NoLoop}
	for args := c.Args[3:]; len(args) > 0 && err == nil; args = args[1:] {
		switch word := spec.Word(args[0]); {
		case switches[word] != nil:
			*switches[word] = true
		case word == "PREFIX" && len(args) > 1:
			args = args[1:]
			options.Prefixes = append(options.Prefixes, string(args[0]))
		case word != "REDIRECT" || len(args) == 1:
			err = spec.ErrSyntax
		case options.Redirect != 0:
			err = spec.Error("ERR A client can only redirect to a single other client")
		default:
			args = args[1:]
			if options.Redirect, err = spec.Int(args[0]); err == nil && c.Engine().Client(options.Redirect) == nil {
				err = spec.Error("ERR The client ID you want redirect to does not exist")
			}
		}
	}
	return options, err
}

func checkTracking(old *tracking.Tracker, next *tracking.Options) error {
	const disableFirst = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !next.Broadcast && len(next.Prefixes) > 0:
		return spec.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case old.On && old.Broadcast != next.Broadcast:
		return spec.Error("ERR You can't switch BCAST mode on/off" + disableFirst)
	case next.Broadcast && (next.OptIn || next.OptOut):
		return spec.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case next.OptIn && next.OptOut:
		return spec.Error("ERR You can't use both OPTIN and OPTOUT")
	case next.OptIn && old.OptOut || next.OptOut && old.OptIn:
		return spec.Error("ERR You can't switch OPTIN/OPTOUT mode" + disableFirst)
	}
	return checkPrefixes(old.Prefixes, next.Prefixes)
}

// checkPrefixes names the first of the added prefixes that overlaps another, as Redis does. old is sorted.
func checkPrefixes(old, added []string) error {
	overlapping := overlapsAmong(added)
	for i, prefix := range added {
		if !overlapping[prefix] && !overlapsAny(old, prefix) {
			continue
		}
		for kind, others := range [...][]string{old, added[i+1:]} {
			if at := slices.IndexFunc(others, func(other string) bool { return overlap(prefix, other) }); at >= 0 {
				return spec.Errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.",
					prefix, [...]string{"an existing", "another provided"}[kind], others[at])
			}
		}
	}
	return nil
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// overlapsAmong returns the prefixes that overlap another. In sorted order, those that start with a prefix follow it directly.
func overlapsAmong(prefixes []string) map[string]bool {
	overlapping := map[string]bool{}
	var root string
	for i, prefix := range slices.Sorted(slices.Values(prefixes)) {
		if i > 0 && strings.HasPrefix(prefix, root) {
			overlapping[root], overlapping[prefix] = true, true
		} else {
			root = prefix
		}
	}
	return overlapping
}

// overlapsAny looks only at a prefix's neighbours. That is enough, as a client's
// prefixes do not overlap, but for the empty one that BCAST alone may add.
func overlapsAny(sorted []string, prefix string) bool {
	at, _ := slices.BinarySearch(sorted, prefix)
	return len(sorted) > 0 && (sorted[0] == "" || overlap(sorted[max(at-1, 0)], prefix) || overlap(sorted[min(at, len(sorted)-1)], prefix))
}

func caching(c *engine.ServerCall) error {
	tracker := &c.Client().Tracker
	if !tracker.On {
		return spec.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	}
	switch choice, err := choose(c.Args[2], spec.ErrSyntax, "NO", "YES"); {
	case err != nil:
		return err
	case choice == 1 && !tracker.OptIn:
		return spec.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case choice == 0 && !tracker.OptOut:
		return spec.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	tracker.Caching = true
	c.Out.OK()
	return nil
}

func redirectOf(client *engine.Client) int64 {
	if !client.Tracker.On {
		return -1
	}
	return client.Tracker.Redirect
}

func getRedirect(c *engine.ServerCall) error {
	c.Out.Int(redirectOf(c.Client()))
	return nil
}

func trackingInfo(c *engine.ServerCall) error {
	t, w := &c.Client().Tracker, c.Out
	w.Map(3)
	w.BulkString("flags")
	start, count := w.Mark(), 0
	for _, flag := range [...]struct {
		name string
		set  bool
	}{
		{"on", t.On}, {"off", !t.On}, {"bcast", t.Broadcast}, {"optin", t.OptIn}, {"caching-yes", t.OptIn && t.Caching},
		{"optout", t.OptOut}, {"caching-no", t.OptOut && t.Caching}, {"noloop", t.NoLoop}, {"broken_redirect", t.BrokenRedirect},
	} {
		if flag.set {
			w.BulkString(flag.name)
			count++
		}
	}
	w.InsertSet(start, count)
	w.IntField("redirect", redirectOf(c.Client()))
	w.BulkString("prefixes")
	w.Strings(t.Prefixes...)
	return nil
}
