package clients

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestNodeApplications(t *testing.T) {
	t.Parallel()
	node := harness.Tool(t, "node", "node")
	modules := filepath.Join(filepath.Dir(node), "..", "node_modules")
	for _, name := range []string{"bullmq", "ioredis", "node-redis"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runApplication(t, exec.Command(node, filepath.Join("testdata", "node", name+".js")), "NODE_PATH="+modules)
		})
	}
}

func TestPythonApplications(t *testing.T) {
	t.Parallel()
	python := harness.Tool(t, "python", "python")
	for _, name := range []string{"celery_app", "redis_py"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runApplication(t, exec.Command(python, filepath.Join("testdata", "python", name+".py")), "PYTHONDONTWRITEBYTECODE=1")
		})
	}
}
