// Package kubetest runs a real kube-apiserver and etcd for tests, on loopback.
package kubetest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// timeout is generous, for a machine that runs many tests at once.
const timeout = 2 * time.Minute

// A Cluster is an API server with RBAC, and without nodes or controllers.
type Cluster struct {
	// Config is an administrator's.
	Config *rest.Config
	// Client is an administrator's too.
	Client *dynamic.DynamicClient

	assets, dir  string
	args         []string
	etcd, server *process
}

// New starts a cluster that stops with the test. Tests that can share one call
// Start from TestMain instead.
func New(t testing.TB) *Cluster {
	t.Helper()
	c, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

// Start runs the programs in the folder that KUBEBUILDER_ASSETS names, and
// returns once they serve.
func Start() (*Cluster, error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return nil, errors.New(
			"KUBEBUILDER_ASSETS is not set; run make test, or set it to a folder with kube-apiserver and etcd")
	}
	dir, err := os.MkdirTemp("", "kubetest-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{assets: assets, dir: dir}
	if err := c.start(); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd, peer, secure := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], ports[2]
	token := rand.Text()
	if err := c.writeCredentials(token); err != nil {
		return err
	}
	c.etcd, err = c.launch("etcd", "--data-dir="+c.path("etcd"), "--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
		"--unsafe-no-fsync")
	if err != nil {
		return err
	}
	c.args = []string{
		"--etcd-servers=" + etcd, "--cert-dir=" + c.dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + secure,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC", "--token-auth-file=" + c.path("tokens.csv"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=" + c.path("accounts.key"),
		"--service-account-signing-key-file=" + c.path("accounts.key"),
	}
	c.Config = &rest.Config{
		Host: "https://127.0.0.1:" + secure, BearerToken: token, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAFile: c.path("apiserver.crt")},
	}
	return c.StartServer()
}

func (c *Cluster) writeCredentials(token string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(c.path("accounts.key"), text, 0o600),
		os.WriteFile(c.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
	)
}

// StartServer starts the API server again after KillServer, with its data and address.
func (c *Cluster) StartServer() (err error) {
	c.server, err = c.launch("kube-apiserver", c.args...)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, timeout, true,
		func(ctx context.Context) (bool, error) {
			return c.serves(ctx), errors.Join(c.etcd.failure(), c.server.failure())
		})
	if err != nil {
		return fmt.Errorf("wait for kube-apiserver: %w", err)
	}
	return nil
}

func (c *Cluster) serves(ctx context.Context) bool {
	// The server writes its certificate as it starts, so a client cannot be made before.
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.Config))
	if err != nil || client.Get().AbsPath("readyz").Do(ctx).Error() != nil {
		return false
	}
	if c.Client == nil {
		c.Client = dynamic.New(client)
	}
	return client.Get().AbsPath("api/v1/namespaces/default").Do(ctx).Error() == nil
}

// KillServer ends the API server at once, and leaves etcd running.
func (c *Cluster) KillServer() { c.server.kill() }

// Stop ends both programs and removes their data.
func (c *Cluster) Stop() {
	c.server.kill()
	c.etcd.kill()
	_ = os.RemoveAll(c.dir)
}

// Kubeconfig writes a file for one of a cluster's configurations, and returns its path.
func Kubeconfig(t testing.TB, cfg *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: cfg.Host, CertificateAuthority: cfg.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: cfg.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func (c *Cluster) launch(name string, args ...string) (*process, error) {
	p := &process{log: c.path(name + ".log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd = exec.Command(filepath.Join(c.assets, name), args...)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = log, log, diesWithParent()
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s from KUBEBUILDER_ASSETS: %w", name, err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) failure() error {
	select {
	case <-p.exited:
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s has exited:\n%s", p.cmd.Path, log[max(0, len(log)-2000):])
	default:
		return nil
	}
}

func (p *process) kill() {
	if p != nil {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

func freePorts(n int) ([]string, error) {
	var ports []string
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close() // held until all are chosen, so that they differ
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}
