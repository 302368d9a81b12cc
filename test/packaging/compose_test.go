package packaging

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

const password = `--a "b"`

type composeProject struct {
	Services map[string]struct {
		Build       struct{ Context, Dockerfile string }
		Command     []string
		Environment map[string]string
		Healthcheck struct{ Test []string }
		MemLimit    int64 `json:"mem_limit,string"`
		Volumes     []struct{ Source, Target string }
	}
}

// composeConfig has Docker Compose validate the file and resolve it. That needs no engine.
func composeConfig(t *testing.T, env ...string) ([]byte, error) {
	cmd := exec.Command(harness.Tool(t, "compose", "docker-compose"), "-f", "../../packaging/compose.yaml", "config", "--format", "json")
	cmd.Env = append(env, "HOME="+t.TempDir())
	return cmd.CombinedOutput()
}

func readProject(t *testing.T, env ...string) (project composeProject) {
	out, err := composeConfig(t, append(env, "CAIRN_PASSWORD="+password)...)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	harness.Check(t, json.Unmarshal(out, &project))
	return project
}

func TestTheComposeFileStartsAHealthyServer(t *testing.T) {
	t.Parallel()
	if out, err := composeConfig(t); err == nil || !strings.Contains(string(out), "set CAIRN_PASSWORD") {
		t.Errorf("without a password: %v: %s", err, out)
	}
	project := readProject(t)
	if len(project.Services) != 1 {
		t.Errorf("%d services start by default", len(project.Services))
	}
	service := project.Services["cairn"]
	_, err := os.Stat(filepath.Join(service.Build.Context, service.Build.Dockerfile))
	harness.Check(t, err)

	c := newContainer(t)
	if service.Volumes[0].Target != c.volume || service.Healthcheck.Test[0] != "CMD" {
		t.Errorf("the volume is at %s, and the health check is %q", service.Volumes[0].Target, service.Healthcheck.Test)
	}
	maps.Copy(c.env, service.Environment)
	expectMemoryFits(t, c.run(service.Command...), password, service.MemLimit)
	if out, err := c.command(append(service.Healthcheck.Test[1:], "--port", c.port)...).CombinedOutput(); err != nil {
		t.Errorf("the health check: %v: %s", err, out)
	}
}

func TestTheComposeFileStartsAHealthyGroup(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	project := readProject(t, "COMPOSE_PROFILES=group", "CAIRN_CLUSTER_SECRET="+harness.GroupSecret)
	names := []string{"cairn-1", "cairn-2", "cairn-3"}
	group := newMembers(t, names)
	volumes := map[string]bool{}
	for i, name := range names {
		service := project.Services[name]
		volumes[service.Volumes[0].Source] = true
		maps.Copy(group[i].env, service.Environment)
		group.launch(i, service.Command)
	}
	if len(volumes) != len(names) {
		t.Errorf("the members share volumes: %v", volumes)
	}
	for i, name := range names {
		check := append(project.Services[name].Healthcheck.Test[1:], "--port", group[i].port)
		harness.Eventually(t, name+" is healthy", func() bool { return group[i].command(check...).Run() == nil })
	}
	group.expectWhole()
}
