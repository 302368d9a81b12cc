package packaging

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
)

type probe struct{ HTTPGet struct{ Path, Port string } }

type podContainer struct {
	Args  []string
	Env   []struct{ Name string }
	Ports []struct {
		Name          string
		ContainerPort int
	}
	LivenessProbe, ReadinessProbe probe
	Resources                     struct{ Limits struct{ Memory string } }
	VolumeMounts                  []struct{ MountPath string }
}

type statefulSet struct {
	Spec struct {
		Template struct {
			Spec struct{ Containers []podContainer }
		}
	}
}

// decodeStrictly runs testdata/kubecheck.
func decodeStrictly(t *testing.T, manifest string) ([]byte, error) {
	cmd := exec.Command(harness.Tool(t, "kubernetes", "kubecheck"))
	cmd.Stdin = strings.NewReader(manifest)
	return cmd.CombinedOutput()
}

func readPodContainer(t *testing.T) podContainer {
	manifest, err := os.ReadFile("../../packaging/kubernetes.yaml")
	harness.Check(t, err)
	if out, err := decodeStrictly(t, strings.Replace(string(manifest), "livenessProbe", "livenesProbe", 1)); err == nil {
		t.Fatalf("a misspelt field passes: %s", out)
	}
	out, err := decodeStrictly(t, string(manifest))
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var first statefulSet
	harness.Check(t, json.NewDecoder(bytes.NewReader(out)).Decode(&first))
	return first.Spec.Template.Spec.Containers[0]
}

func TestTheStatefulSetPassesItsProbes(t *testing.T) {
	t.Parallel()
	pod := readPodContainer(t)
	ports := map[string]string{}
	for _, port := range pod.Ports {
		ports[port.Name] = strconv.Itoa(port.ContainerPort)
	}
	httpAddr := harness.FreeAddr(t)
	httpHost, httpPort, err := net.SplitHostPort(httpAddr)
	harness.Check(t, err)
	confine := strings.NewReplacer("$("+pod.Env[0].Name+")", password, "0.0.0.0", httpHost, ports["http"], httpPort)
	for i, arg := range pod.Args {
		pod.Args[i] = confine.Replace(arg)
	}
	settings, err := config.Load(pod.Args)
	if err != nil || net.JoinHostPort(settings.HTTPBind, strconv.Itoa(settings.HTTPPort)) != httpAddr {
		t.Fatalf("the arguments are not confined to loopback (%v): %q", err, pod.Args)
	}

	c := newContainer(t)
	if pod.VolumeMounts[0].MountPath != c.volume {
		t.Errorf("the volume is at %s", pod.VolumeMounts[0].MountPath)
	}
	limit, err := config.ParseMemory(strings.Replace(pod.Resources.Limits.Memory, "i", "b", 1))
	harness.Check(t, err)
	expectMemoryFits(t, c.run(pod.Args...), password, limit)
	for _, p := range []probe{pod.LivenessProbe, pod.ReadinessProbe} {
		response, err := http.Get("http://" + httpAddr + p.HTTPGet.Path)
		harness.Check(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusOK || p.HTTPGet.Port != "http" {
			t.Errorf("%+v: %s", p, response.Status)
		}
	}
}
