package outside

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAProgramThatEmbedsANodeDoesNotLinkEtcd(t *testing.T) {
	for name, linksEtcd := range map[string]bool{"recovery/node": false, "test/cairntest": false, "cmd/cairn": true} {
		imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../"+name).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(imports), "go.etcd.io/"); got != linksEtcd {
			t.Errorf("%s imports etcd: %v", name, got)
		}
	}
}
