package spec

import (
	"slices"
	"strings"
)

// absent are the commands of Redis 8.8 that Cairn lacks.
var absent = strings.Fields(`
	lolwut pfdebug pfselftest restore-asking trimslots
	arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop arring arscan arseek arset
	vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim`)

// IsAbsent reports whether a name such as "lolwut" or "module|load", which the
// table does not have, is one of Redis's. Settings that mention it are no slip, and change nothing.
func IsAbsent(name string) bool {
	name, _, isSub := strings.Cut(strings.ToLower(name), "|")
	return slices.Contains(absent, name) || isSub && name == "module"
}
