package packaging

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

const (
	allAddresses = "* -::*"
	// loopback stands in for allAddresses. Its dash tells it from every other value of bind.
	loopback = "-127.0.0.1"
)

// image is what the Dockerfile says.
type image struct {
	entryPoint      []string
	env             map[string]string
	volume, workDir string
	// layout is the last RUN, which makes the folders and links.
	layout string
}

func readImage(t *testing.T) image {
	text, err := os.ReadFile("../../Dockerfile")
	harness.Check(t, err)
	i := image{env: map[string]string{}}
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", "")) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "ENTRYPOINT":
			harness.Check(t, json.Unmarshal([]byte(rest), &i.entryPoint))
		case "ENV":
			name, value, _ := strings.Cut(rest, "=")
			i.env[name] = strings.Trim(value, `"`)
		case "VOLUME":
			i.volume = rest
		case "WORKDIR":
			i.workDir = rest
		case "RUN":
			i.layout = rest
		}
	}
	return i
}

// container is the image's files in a folder. Its server listens on loopback, on a free port.
type container struct {
	image
	t          *testing.T
	root, port string
}

func newContainer(t *testing.T) *container {
	c := &container{image: readImage(t), t: t, root: t.TempDir()}
	harness.Check(t, os.Symlink(harness.Cairn(t), c.path("/cairn")))
	harness.Check(t, exec.Command("sh", "-ec", strings.ReplaceAll(c.layout, "/image", c.root)).Run())
	// A new ext4 volume has this.
	harness.Check(t, os.Mkdir(c.path(c.volume, "lost+found"), 0o700))
	port, err := harness.FreePort()
	harness.Check(t, err)
	c.port = strconv.Itoa(port)
	confine := strings.NewReplacer(c.volume, c.path(c.volume), allAddresses, loopback)
	c.env["CAIRN_DEFAULTS"] = confine.Replace(c.env["CAIRN_DEFAULTS"]) + " --port " + c.port
	if !strings.Contains(c.env["CAIRN_DEFAULTS"], loopback) {
		t.Fatalf("the image's defaults are not confined to loopback: %s", c.env["CAIRN_DEFAULTS"])
	}
	return c
}

func (c *container) path(inside ...string) string {
	return filepath.Join(c.root, filepath.Join(inside...))
}

// command runs a program of the image, found as a container engine finds it.
func (c *container) command(words ...string) *exec.Cmd {
	program := c.path(words[0])
	if !filepath.IsAbs(words[0]) {
		program = c.path(c.env["PATH"], words[0])
	}
	cmd := exec.Command(program, words[1:]...)
	cmd.Dir = c.path(c.workDir)
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// run starts a server as `docker run IMAGE args...` does, and connects to it.
func (c *container) run(args ...string) *harness.Conn {
	return c.start(slices.Concat(c.entryPoint, args)...)
}

// start is run for a command that replaces the entry point. It waits for the line that test containers wait for.
func (c *container) start(words ...string) *harness.Conn {
	log, err := os.Create(filepath.Join(c.t.TempDir(), "log"))
	harness.Check(c.t, err)
	defer log.Close()
	cmd := c.command(words...)
	cmd.Stdout = log
	harness.Launch(c.t, cmd)
	harness.Eventually(c.t, "the server is ready", func() bool {
		text, _ := os.ReadFile(log.Name()) // an error is as good as an empty log
		return strings.Contains(string(text), "* Ready to accept connections")
	})
	conn, err := harness.Dial("127.0.0.1:" + c.port)
	harness.Check(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	return conn
}

// setting is the value of a directive, for a client that has a password if it needs one.
func setting(t *testing.T, conn *harness.Conn, password, name string) string {
	t.Helper()
	_, err := conn.Must("AUTH", "default", password)
	harness.Check(t, err)
	reply, err := conn.Must("CONFIG", "GET", name)
	harness.Check(t, err)
	return replies.Strings(reply)[1]
}

// expectMemoryFits checks a server's maxmemory against its container's limit.
func expectMemoryFits(t *testing.T, conn *harness.Conn, password string, limit int64) {
	t.Helper()
	maxMemory, err := strconv.ParseInt(setting(t, conn, password, "maxmemory"), 10, 64)
	if err != nil || maxMemory == 0 || maxMemory > memory.MaxMemoryWithin(limit) {
		t.Errorf("maxmemory is %d (%v) under a limit of %d", maxMemory, err, limit)
	}
}
