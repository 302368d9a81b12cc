// Package version names this build of Cairn, and the release of Redis that it answers as.
package version

import "runtime/debug"

// Redis is the release of Redis whose replies Cairn gives. Libraries choose their commands by it.
const Redis = "8.8.0"

// release is set by the linker in a release build.
var release string

// Cairn is Cairn's own version, which Go records from the module or its git tag.
func Cairn() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
