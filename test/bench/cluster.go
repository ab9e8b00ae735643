package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftwindow/driftwindow/test/load"
)

// usedKinds is how many kinds have resources. They are the first.
const usedKinds = 20

// A mockCluster answers lists and watches as an API server does, over HTTP/2 and
// TLS. A real one takes too long to fill with so many resources or kinds.
type mockCluster struct {
	*httptest.Server
	kubeconfig string
	kinds      []*mockKind
	watches    atomic.Int64 // open ones, on managed kinds
}

// A mockKind numbers its own writes. Its list is that of version 1.
type mockKind struct {
	listed [][]byte

	mu      sync.Mutex
	changes [][]byte      // watch events, from version 2 on
	changed chan struct{} // closed by the next change
}

func startMockCluster(dir string, installed, each int) (*mockCluster, error) {
	c := &mockCluster{kubeconfig: filepath.Join(dir, fmt.Sprint("kubeconfig-", installed))}
	for kind := range installed {
		c.kinds = append(c.kinds, &mockKind{changed: make(chan struct{})})
		if kind < usedKinds {
			c.kinds[kind].listed = manifests(kind, each)
		}
	}
	c.Server = httptest.NewUnstartedServer(c)
	c.EnableHTTP2 = true
	c.StartTLS()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw})
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bench": {Server: c.URL, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bench": {Token: "bench"}},
		Contexts:       map[string]*clientcmdapi.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
		CurrentContext: "bench",
	}, c.kubeconfig)
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func widgets(kind int) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: fmt.Sprintf("k%d.example.com", kind), Version: "v1", Resource: "widgets"}
}

func manifests(kind, n int) [][]byte {
	return load.Manifests(uint64(kind), widgets(kind).GroupVersion().String(), "Widget", n)
}

// widgetCRD has a schema of 25 kB.
func widgetCRD(kind int) []byte {
	return fmt.Appendf(
		nil,
		`{"metadata":{"name":"widgets.%[1]s","uid":"crd-%[1]s"},"status":{"conditions":[{"type":"Established",`+
			`"status":"True"}]},`+
			`"spec":{"group":"%[1]s","names":{"kind":"Widget","plural":"widgets","categories":["managed"]},`+
			`"versions":[{"name":"v1","served":true,"storage":true,`+
			`"schema":{"openAPIV3Schema":{"description":"%s"}}}]}}`,
		widgets(kind).Group, strings.Repeat("word ", 5000))
}

func (c *mockCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var number int
	kind, items, item := &mockKind{}, 0, widgetCRD
	_, err := fmt.Sscanf(r.URL.Path, "/apis/k%d.", &number)
	managed := err == nil && number >= 0 && number < len(c.kinds)
	switch {
	case managed:
		kind = c.kinds[number]
		items, item = len(kind.listed), func(i int) []byte { return kind.listed[i] }
	case strings.HasSuffix(r.URL.Path, "/customresourcedefinitions"):
		items = len(c.kinds)
	}
	w.Header().Set("Content-Type", "application/json")
	switch query := r.URL.Query(); {
	case query.Has("sendInitialEvents"): // A stock informer then lists.
		w.WriteHeader(http.StatusBadRequest)
	case query.Has("watch"):
		if managed {
			c.watches.Add(1)
			defer c.watches.Add(-1)
		}
		kind.serveWatch(w, r)
	default:
		first, _ := strconv.Atoi(query.Get("continue"))
		end, next := items, ""
		if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && first+limit < items {
			end, next = first+limit, strconv.Itoa(first+limit)
		}
		var page [][]byte
		for i := first; i < end; i++ {
			page = append(page, item(i))
		}
		fmt.Fprintf(
			w, `{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":"1","continue":%q},"items":[%s]}`,
			next, bytes.Join(page, []byte(",")))
	}
}

func (k *mockKind) serveWatch(w http.ResponseWriter, r *http.Request) {
	version, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	for sent := max(version-1, 0); ; {
		k.mu.Lock()
		changes, changed := k.changes, k.changed
		k.mu.Unlock()
		for ; sent < len(changes); sent++ {
			_, _ = w.Write(changes[sent]) // The request ends if this fails.
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

// change tells the watches of a resource whose status has a new value.
func (k *mockKind) change(change string, manifest []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	version := len(k.changes) + 2
	object := strings.NewReplacer(
		`"resourceVersion":"1"`, fmt.Sprintf(`"resourceVersion":"%d"`, version),
		`"atProvider":{`, fmt.Sprintf(`"atProvider":{"revision":%d,`, version),
	).Replace(string(manifest))
	k.changes = append(k.changes, fmt.Appendf(nil, `{"type":%q,"object":%s}`, change, object))
	close(k.changed)
	k.changed = make(chan struct{})
}
