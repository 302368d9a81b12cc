package group

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// An application is a running program of testdata.
type application struct {
	name   string
	input  io.Writer
	output *bufio.Scanner
}

func startApplication(t *testing.T, nodes []string, program, name string) application {
	cmd := exec.Command(program, filepath.Join("testdata", name))
	cmd.Env = append(os.Environ(), "NODES="+strings.Join(nodes, ","), "PASSWORD="+harness.GroupPassword,
		"PYTHONDONTWRITEBYTECODE=1", "NODE_PATH="+filepath.Join(filepath.Dir(program), "..", "node_modules"))
	input, err := cmd.StdinPipe()
	harness.Check(t, err)
	output, err := cmd.StdoutPipe()
	harness.Check(t, err)
	harness.Launch(t, cmd)
	return application{name, input, bufio.NewScanner(output)}
}

func (a application) expect(t *testing.T, line string) {
	t.Helper()
	if !a.output.Scan() || a.output.Text() != line {
		t.Fatalf("%s says %q in place of %q", a.name, a.output.Text(), line)
	}
}

func TestClientsCarryOnThroughAKillOfThePrimary(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	killUnderClients(t)
}

func TestClientsCarryOnThroughAKillWithAnOutsideEtcd(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	killUnderClients(t, "--cluster-etcd", harness.StartEtcd(t))
}

func killUnderClients(t *testing.T, directives ...string) {
	node := harness.Tool(t, "node", "node")
	python := harness.Tool(t, "python", "python")
	g := harness.StartGroup(t, directives...)
	// The primary comes first, so that clients lose the Sentinel that they use along with it.
	first := g.AwaitPrimary()
	nodes := []string{first.Addr()}
	for _, m := range othersThan(g, first) {
		nodes = append(nodes, m.Addr())
	}
	var applications []application
	for name, program := range map[string]string{"ioredis.js": node, "bullmq.js": node, "redis_py.py": python, "celery_app.py": python} {
		applications = append(applications, startApplication(t, nodes, program, name))
	}
	w := startWriter(t, g)
	for _, a := range applications {
		a.expect(t, "ready")
	}

	primary := g.AwaitWhole()
	primary.Kill()
	for _, a := range applications {
		_, err := fmt.Fprintln(a.input)
		harness.Check(t, err)
	}
	w.carryOn()
	for _, a := range applications {
		a.expect(t, "done")
	}

	// It comes back with an empty disk, and needs no operator.
	harness.Check(t, os.RemoveAll(primary.Dir))
	harness.Check(t, primary.Launch())
	g.AwaitWhole()
	w.carryOn()
}
