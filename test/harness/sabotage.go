package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Sabotages builds one binary from which the variable SABOTAGE removes the safeguard that it names. The sources stay as they are.
// Paths are relative to the test's package.
type Sabotages struct {
	t     testing.TB
	texts map[string]string // by path
}

// NewSabotages begins with none.
func NewSabotages(t testing.TB) *Sabotages { return &Sabotages{t: t, texts: map[string]string{}} }

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

// Add puts broken in the place of sound, in a copy of a file. In broken, OFF is a condition that is true only with this sabotage.
func (s *Sabotages) Add(name, path, sound, broken string) {
	s.t.Helper()
	text, copied := s.texts[path]
	if !copied {
		source, err := os.ReadFile(path)
		Check(s.t, err)
		text = packageClause.ReplaceAllString(string(source), `$0; import sabotage "os"`)
	}
	if strings.Count(text, sound) != 1 {
		s.t.Fatalf("%s no longer has exactly one %q", path, sound)
	}
	broken = strings.ReplaceAll(broken, "OFF", fmt.Sprintf("(sabotage.Getenv(%q) == %q)", "SABOTAGE", name))
	s.texts[path] = strings.Replace(text, sound, broken, 1)
}

// Build runs a go command, such as "build" or "test -c", on a package with the copies in it. It returns the binary's path.
func (s *Sabotages) Build(command, pkg string) string {
	s.t.Helper()
	dir := s.t.TempDir()
	binary := filepath.Join(dir, "sabotaged")
	build := exec.Command("go", append(strings.Fields(command), "-buildvcs=false", "-overlay", s.writeOverlay(dir), "-o", binary, pkg)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func (s *Sabotages) writeOverlay(dir string) string {
	replace := map[string]string{}
	for path, text := range s.texts {
		copyPath := filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		Check(s.t, os.WriteFile(copyPath, []byte(text), 0o600))
		replace[path] = copyPath
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	Check(s.t, err)
	overlayPath := filepath.Join(dir, "overlay.json")
	Check(s.t, os.WriteFile(overlayPath, overlay, 0o600))
	return overlayPath
}
