package packaging

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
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

// object has the parts of the StatefulSet and of the Service that matter here.
type object struct {
	Metadata struct{ Name string }
	Spec     struct {
		Replicas                         int
		ServiceName, PodManagementPolicy string
		PublishNotReadyAddresses         bool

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

func readManifest(t *testing.T) (set, service object) {
	manifest, err := os.ReadFile("../../packaging/kubernetes.yaml")
	harness.Check(t, err)
	if out, err := decodeStrictly(t, strings.Replace(string(manifest), "livenessProbe", "livenesProbe", 1)); err == nil {
		t.Fatalf("a misspelt field passes: %s", out)
	}
	out, err := decodeStrictly(t, string(manifest))
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	objects := json.NewDecoder(bytes.NewReader(out))
	harness.Check(t, objects.Decode(&set))
	harness.Check(t, objects.Decode(&service))
	return set, service
}

// argsOf returns a pod's arguments with its variables filled in, and with its HTTP port on a free one of loopback.
func (pod podContainer) argsOf(t *testing.T, name string) (args []string, httpAddr string) {
	httpAddr = harness.FreeAddr(t)
	httpHost, httpPort, err := net.SplitHostPort(httpAddr)
	harness.Check(t, err)
	changes := []string{"0.0.0.0", httpHost}
	for _, port := range pod.Ports {
		if port.Name == "http" {
			changes = append(changes, strconv.Itoa(port.ContainerPort), httpPort)
		}
	}
	values := map[string]string{"CAIRN_PASSWORD": password, "CAIRN_CLUSTER_SECRET": harness.GroupSecret, "POD": name, "NAMESPACE": "shop"}
	for _, variable := range pod.Env {
		changes = append(changes, "$("+variable.Name+")", values[variable.Name])
	}
	for _, arg := range pod.Args {
		args = append(args, strings.NewReplacer(changes...).Replace(arg))
	}
	settings, err := config.Load(args)
	if err != nil || net.JoinHostPort(settings.HTTPBind, strconv.Itoa(settings.HTTPPort)) != httpAddr {
		t.Fatalf("the arguments are not confined to loopback (%v): %q", err, args)
	}
	return args, httpAddr
}

func (pod podContainer) awaitProbes(t *testing.T, httpAddr string) {
	for _, p := range []probe{pod.LivenessProbe, pod.ReadinessProbe} {
		harness.Eventually(t, p.HTTPGet.Path+" passes", func() bool {
			response, err := http.Get("http://" + httpAddr + p.HTTPGet.Path)
			if err != nil {
				return false
			}
			response.Body.Close()
			return response.StatusCode == http.StatusOK && p.HTTPGet.Port == "http"
		})
	}
}

func TestTheStatefulSetCutDownToOneServerPassesItsProbes(t *testing.T) {
	t.Parallel()
	set, _ := readManifest(t)
	pod := set.Spec.Template.Spec.Containers[0]
	args, httpAddr := pod.argsOf(t, "cairn-0")
	var lone []string
	for pair := range slices.Chunk(args, 2) {
		if !strings.HasPrefix(pair[0], "--cluster-") {
			lone = append(lone, pair...)
		}
	}
	c := newContainer(t)
	if pod.VolumeMounts[0].MountPath != c.volume {
		t.Errorf("the volume is at %s", pod.VolumeMounts[0].MountPath)
	}
	limit, err := config.ParseMemory(strings.Replace(pod.Resources.Limits.Memory, "i", "b", 1))
	harness.Check(t, err)
	expectMemoryFits(t, c.run(lone...), password, limit)
	pod.awaitProbes(t, httpAddr)
}

func TestTheStatefulSetFoundsAGroup(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	set, service := readManifest(t)
	if set.Spec.PodManagementPolicy != "Parallel" || !service.Spec.PublishNotReadyAddresses || service.Metadata.Name != set.Spec.ServiceName {
		t.Error("the pods would wait for each other for ever")
	}
	var pods, hosts []string
	for i := range set.Spec.Replicas {
		pods = append(pods, set.Metadata.Name+"-"+strconv.Itoa(i))
		hosts = append(hosts, pods[i]+"."+set.Spec.ServiceName+".shop.svc")
	}
	pod := set.Spec.Template.Spec.Containers[0]
	group := newMembers(t, hosts)
	var httpAddrs []string
	for i, name := range pods {
		args, httpAddr := pod.argsOf(t, name)
		httpAddrs = append(httpAddrs, httpAddr)
		group.launch(i, args)
	}
	for _, httpAddr := range httpAddrs {
		pod.awaitProbes(t, httpAddr)
	}
	group.expectWhole()
}
