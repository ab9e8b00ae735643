package deploy

import (
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

// A pod is what a kubelet would make of a template: files, variables and ports.
type pod struct {
	corev1.PodTemplateSpec
	container corev1.Container
	dir       string // stands for /
	env       map[string]string
	// addresses has the loopback address that stands for each of its ports.
	addresses map[int32]string
}

func (c *cluster) get(t *testing.T, namespace, name string, into client.Object) {
	t.Helper()
	expect.OK(t, c.Kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, into))
}

func (c *cluster) secret(t *testing.T, namespace, name, key string) string {
	t.Helper()
	var secret corev1.Secret
	c.get(t, namespace, name, &secret)
	if len(secret.Data[key]) == 0 {
		t.Fatalf("the Secret %s/%s has no %s", namespace, name, key)
	}
	return string(secret.Data[key])
}

// admit has the API server judge a component's pod, and prepares what it would get.
func (c *cluster) admit(t *testing.T, namespace, component string) *pod {
	t.Helper()
	p := &pod{dir: t.TempDir(), env: map[string]string{}, addresses: map[int32]string{}}
	if name := "driftwindow-" + component; component == "clickhouse" {
		var set appsv1.StatefulSet
		c.get(t, namespace, name, &set)
		p.PodTemplateSpec = set.Spec.Template
	} else {
		var deployment appsv1.Deployment
		c.get(t, namespace, name, &deployment)
		p.PodTemplateSpec = deployment.Spec.Template
	}
	p.Namespace, p.Name, p.container = namespace, component, p.Spec.Containers[0]
	expect.OK(t, c.Kube.Create(t.Context(), &corev1.Pod{ObjectMeta: *p.ObjectMeta.DeepCopy(), Spec: *p.Spec.DeepCopy()},
		client.DryRunAll))

	for _, variable := range p.container.Env {
		value := variable.Value
		for earlier, text := range p.env {
			value = strings.ReplaceAll(value, "$("+earlier+")", text)
		}
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ResourceFieldRef != nil:
			limit := p.container.Resources.Limits[corev1.ResourceName(
				strings.TrimPrefix(from.ResourceFieldRef.Resource, "limits."))]
			value = limit.AsDec().String()
		default:
			value = c.secret(t, namespace, from.SecretKeyRef.Name, from.SecretKeyRef.Key)
		}
		p.env[variable.Name] = value
	}
	for _, mount := range p.container.VolumeMounts {
		i := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		c.mount(t, namespace, p.Spec.Volumes[i], filepath.Join(p.dir, mount.MountPath))
	}
	return p
}

func (c *cluster) mount(t *testing.T, namespace string, volume corev1.Volume, dir string) {
	t.Helper()
	expect.OK(t, os.MkdirAll(dir, 0o700))
	var sources []corev1.VolumeProjection
	switch {
	case volume.PersistentVolumeClaim != nil:
		c.get(t, namespace, volume.PersistentVolumeClaim.ClaimName, &corev1.PersistentVolumeClaim{})
	case volume.ConfigMap != nil:
		sources = append(sources, corev1.VolumeProjection{
			ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: volume.ConfigMap.LocalObjectReference},
		})
	case volume.Projected != nil:
		sources = volume.Projected.Sources
	}
	for _, source := range sources {
		if source.Secret != nil {
			var files corev1.Secret
			c.get(t, namespace, source.Secret.Name, &files)
			project(t, dir, files.Data, source.Secret.Items)
			continue
		}
		var files corev1.ConfigMap
		c.get(t, namespace, source.ConfigMap.Name, &files)
		project(t, dir, files.Data, source.ConfigMap.Items)
	}
}

// project writes the listed keys as files, or all if none is listed.
func project[T string | []byte](t *testing.T, dir string, data map[string]T, items []corev1.KeyToPath) {
	t.Helper()
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		content, ok := data[item.Key]
		if !ok {
			t.Fatalf("the volume at %s lacks the key %s", dir, item.Key)
		}
		write(t, filepath.Join(dir, item.Path), string(content))
	}
}

func (p *pod) port(t *testing.T, name string) int32 {
	t.Helper()
	i := slices.IndexFunc(p.container.Ports, func(port corev1.ContainerPort) bool { return port.Name == name })
	if i < 0 {
		t.Fatalf("the %s has no port %s", p.Name, name)
	}
	return p.container.Ports[i].ContainerPort
}

// route follows a Service's port to a pod, if the network policy lets a client of
// the same namespace through. It returns the address in the cluster and on loopback.
func (c *cluster) route(t *testing.T, from *pod, service string, port int32, to *pod) []string {
	t.Helper()
	var s corev1.Service
	c.get(t, to.Namespace, service, &s)
	i := slices.IndexFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 || !labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(to.Labels)) {
		t.Fatalf("%s:%d does not lead to the %s", service, port, to.Name)
	}
	target := to.port(t, s.Spec.Ports[i].TargetPort.StrVal)
	if !c.reaches(t, from.Labels, to, target) {
		t.Fatalf("the network policy keeps the %s from %s:%d", from.Name, service, port)
	}
	return []string{fmt.Sprint(service, ":", port), to.addresses[target]}
}

// reaches reads a pod's network policy for a client in the same namespace.
func (c *cluster) reaches(t *testing.T, from labels.Set, to *pod, port int32) bool {
	t.Helper()
	selects := func(selector *metav1.LabelSelector, pod labels.Set) bool {
		return selector == nil || labels.SelectorFromSet(selector.MatchLabels).Matches(pod)
	}
	var policy networkingv1.NetworkPolicy
	c.get(t, to.Namespace, "driftwindow-"+to.Name, &policy)
	return !selects(&policy.Spec.PodSelector, to.Labels) ||
		slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
			return rule.Ports[0].Port.IntVal == port && (len(rule.From) == 0 ||
				slices.ContainsFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool {
					return selects(peer.PodSelector, from)
				}))
		})
}

// asAccount returns how a pod's service account reaches the API server.
func (c *cluster) asAccount(t *testing.T, p *pod) *rest.Config {
	t.Helper()
	account := &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Spec.ServiceAccountName},
	}
	var request authenticationv1.TokenRequest
	expect.OK(t, c.Kube.SubResource("token").Create(t.Context(), account, &request))
	config := rest.CopyConfig(c.admin)
	config.BearerToken = request.Status.Token
	return config
}

// run starts a pod's program. Mounted paths move into the pod's folder and its
// ports to loopback, and addresses holds further pairs of old and new.
func (c *cluster) run(t *testing.T, p *pod, addresses ...string) {
	t.Helper()
	for _, mount := range p.container.VolumeMounts {
		addresses = append(addresses, mount.MountPath, filepath.Join(p.dir, mount.MountPath))
	}
	mapped := strings.NewReplacer(addresses...).Replace
	config := filepath.Join(p.dir, "etc/driftwindow/config.yaml")
	write(t, config,
		regexp.MustCompile(`listen: .*`).ReplaceAllStringFunc(mapped(read(t, config)), func(line string) string {
			var port int32
			_, err := fmt.Sscan(line[strings.LastIndex(line, ":")+1:], &port)
			expect.OK(t, err)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			expect.OK(t, err)
			defer listener.Close()
			p.addresses[port] = listener.Addr().String()
			return "listen: " + p.addresses[port]
		}))

	cmd := c.Command(t.Context(), p.container.Command[0])
	for _, arg := range p.container.Args {
		cmd.Args = append(cmd.Args, mapped(arg))
	}
	kubeconfig := os.DevNull
	if *p.Spec.AutomountServiceAccountToken {
		kubeconfig = kubetest.Kubeconfig(t, c.asAccount(t, p))
	}
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "HOME="+p.dir)
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+mapped(value))
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	expect.OK(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	expect.OK(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		<-exited
		if t.Failed() {
			t.Logf("the log of %s/%s:\n%s", p.Namespace, p.Name, read(t, log.Name()))
		}
	})

	for _, probe := range []*corev1.Probe{
		p.container.StartupProbe, p.container.LivenessProbe, p.container.ReadinessProbe,
	} {
		address := "http://" + p.addresses[p.port(t, probe.HTTPGet.Port.StrVal)] + probe.HTTPGet.Path
		expect.OK(t, c.Until(t.Context(), func() error {
			select {
			case <-exited:
				t.Fatalf("%s/%s has stopped", p.Namespace, p.Name)
			default:
			}
			return answers(address)
		}))
	}
}

func answers(address string) error {
	response, err := http.Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", address, response.Status)
	}
	return nil
}

// runClickHouse starts the embedded engine in place of the image, with the pod's
// users, and returns its address for HTTP.
func runClickHouse(t *testing.T, p *pod) *url.URL {
	t.Helper()
	etc := filepath.Join(p.dir, "etc/clickhouse-server")
	users := read(t, filepath.Join(etc, "users.xml"))
	for _, name := range slices.Sorted(maps.Keys(p.env)) { // The engine is given no variables.
		users = strings.ReplaceAll(users, `<password from_env="`+name+`"/>`, "<password>"+p.env[name]+"</password>")
	}
	write(t, filepath.Join(etc, "users.xml"), users)
	// The engine, unlike the server, runs its own statements as this user.
	write(t, filepath.Join(etc, "users.d/engine.xml"),
		"<clickhouse><users><default><password/></default></users></clickhouse>")
	access := regexp.MustCompile(`(?s)<access_control_improvements>.*</access_control_improvements>`).FindString(
		read(t, filepath.Join(etc, "config.xml")))
	write(t, filepath.Join(p.dir, "clickhouse/conf.d/chart.xml"),
		"<clickhouse><users_config>"+etc+"/users.xml</users_config>"+access+"</clickhouse>")

	folder, err := embedded.Open(p.dir)
	expect.OK(t, err)
	t.Cleanup(func() { folder.Close() })
	httpDSN, nativeDSN, err := folder.UnguardedClickHouse(t.Context(), embeddedtest.Library(t),
		slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	native, err := url.Parse(nativeDSN)
	expect.OK(t, err)
	p.addresses[p.port(t, "native")] = native.Host
	address, err := url.Parse(httpDSN)
	expect.OK(t, err)
	return address
}
