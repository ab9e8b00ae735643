package watch

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A fleet is a made-up cluster, since a real one of this size takes an hour to
// fill. It is served by a child process, whose memory is not measured.
type fleet struct {
	Kinds, Used, Each int
	Churn             int // updates on the watch of each used kind, each with a new value
}

const fleetVariable = "WATCH_TEST_FLEET"

func serveFleetIfAsked() {
	var f fleet
	if json.Unmarshal([]byte(os.Getenv(fleetVariable)), &f) != nil {
		return
	}
	server := httptest.NewUnstartedServer(f)
	server.EnableHTTP2 = true
	server.StartTLS()
	fmt.Printf("%s %q\n", server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func (f fleet) start(b *testing.B) *rest.Config {
	b.Helper()
	settings, _ := json.Marshal(f)
	child := exec.CommandContext(b.Context(), os.Args[0])
	child.Env = append(os.Environ(), fleetVariable+"="+string(settings))
	in, _ := child.StdinPipe()
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		in.Close()
		_ = child.Wait()
	})
	cfg := &rest.Config{QPS: -1}
	if _, err := fmt.Fscanf(bufio.NewReader(out), "%s %q", &cfg.Host, &cfg.CAData); err != nil {
		b.Fatal(err)
	}
	return cfg
}

func (f fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, items, item := f.Kinds, 0, fleetCRD
	if _, err := fmt.Sscanf(r.URL.Path, "/apis/k%d.", &kind); err == nil && kind < f.Used {
		items, item = f.Each, func(i int) string { return fleetResource(kind, i, 1) }
	} else if strings.HasSuffix(r.URL.Path, "definitions") {
		items = f.Kinds
	}
	w.Header().Set("Content-Type", "application/json")
	switch query := r.URL.Query(); {
	case query.Has("sendInitialEvents"):
		w.WriteHeader(http.StatusBadRequest)
	case query.Has("watch"):
		version, _ := strconv.Atoi(query.Get("resourceVersion"))
		for version++; kind < f.Used && version <= f.Churn+1; version++ {
			fmt.Fprintf(w, `{"type":"MODIFIED","object":%s}`, fleetResource(kind, version%f.Each, version))
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		first, _ := strconv.Atoi(query.Get("continue"))
		limit, _ := strconv.Atoi(query.Get("limit"))
		var page []string
		for i := first; i < min(items, first+limit); i++ {
			page = append(page, item(i))
		}
		next := ""
		if first+limit < items {
			next = strconv.Itoa(first + limit)
		}
		fmt.Fprintf(w, `{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":"1","continue":%q},"items":[%s]}`, next, strings.Join(page, ","))
	}
}

func members(n int, format string) string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf(format, i)
	}
	return "{" + strings.Join(all, ",") + "}"
}

func fleetCRD(i int) string {
	return fmt.Sprintf(`{"metadata":{"name":"widgets.k%d.example.com","uid":"crd-%[1]d"},"status":{"conditions":[{"type":"Established","status":"True"}]},`+
		`"spec":{"group":"k%[1]d.example.com","names":{"kind":"Widget","plural":"widgets","categories":["managed"]},`+
		`"versions":[{"name":"v1","served":true,"storage":true,"schema":%s}]}}`,
		i, members(100, `"setting%d":{"type":"string","description":"`+strings.Repeat("words ", 40)+`"}`))
}

// fleetResource declares 10 settings and observes 30, which is a small resource for upjet.
func fleetResource(kind, i, version int) string {
	return fmt.Sprintf(`{"apiVersion":"k%d.example.com/v1","kind":"Widget","metadata":{"name":"production-widget-%d","uid":"%08[1]d-0000-0000-0000-%012[2]d",`+
		`"resourceVersion":"%[3]d","generation":2,"creationTimestamp":"2026-03-01T07:00:00Z","annotations":{"crossplane.io/external-name":"widget-%017[2]d"},`+
		`"managedFields":[{"manager":"argocd-controller","fieldsV1":{"f:spec":{"f:forProvider":%[4]s}}},{"manager":"provider","fieldsV1":{"f:status":{"f:atProvider":%s}}}]},`+
		`"spec":{"managementPolicies":["*"],"providerConfigRef":{"name":"default"},"forProvider":%s},`+
		`"status":{"atProvider":{"revision":%[3]d,%[7]s,"conditions":[{"type":"Ready","status":"True","reason":"Available"},{"type":"Synced","status":"True","reason":"ReconcileSuccess"}]}}`,
		kind, i, version, members(10, `"f:setting%d":{}`), members(30, `"f:setting%d":{}`),
		members(10, `"setting%d":"a declared value"`), members(30, `"setting%d":"an observed value"`)[1:])
}

// liveMB returns the heap and the stacks that are in use.
func liveMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / 1e6
}

// watcherMB returns what a Watcher holds once it has published the whole fleet.
func (f fleet) watcherMB(b *testing.B) float64 {
	b.Helper()
	w, err := New(f.start(b), Options{ControlPlane: "bench", Heartbeat: time.Second})
	if err != nil {
		b.Fatal(err)
	}
	var observations atomic.Int64
	ctx, cancel := context.WithCancel(b.Context())
	before, done := liveMB(), make(chan error)
	go func() {
		done <- w.Run(ctx, func(_ context.Context, batch []drift.Evidence) error {
			for _, e := range batch {
				if e.Observation != nil {
					observations.Add(1)
				}
			}
			return nil
		})
	}()
	eventually(b, "the fleet", func() bool { return w.Ready() && observations.Load() == int64(f.Used*(f.Each+f.Churn)) })
	held := liveMB() - before
	cancel()
	if err := <-done; err != nil {
		b.Fatal(err)
	}
	return held
}

// stockMB returns what client-go's informers hold of the fleet as unstructured objects.
func (f fleet) stockMB(b *testing.B) float64 {
	b.Helper()
	var informers sync.WaitGroup
	defer informers.Wait()
	ctx, cancel := context.WithCancel(quietly(b.Context()))
	defer cancel()
	client, before := dynamic.NewForConfigOrDie(f.start(b)), liveMB()
	for kind := range f.Used {
		widgets := client.Resource(schema.GroupVersionResource{Group: fmt.Sprintf("k%d.example.com", kind), Version: "v1", Resource: "widgets"})
		stock := cache.NewSharedInformer(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (kruntime.Object, error) {
				return widgets.List(ctx, options)
			},
			WatchFuncWithContext: widgets.Watch,
		}, &unstructured.Unstructured{}, 0)
		informers.Go(func() { stock.RunWithContext(ctx) })
		eventually(b, "a stock informer", func() bool { return stock.HasSynced() && len(stock.GetStore().ListKeys()) == f.Each })
	}
	return liveMB() - before
}

func BenchmarkMemoryOf50000Resources(b *testing.B) {
	f := fleet{Kinds: 20, Used: 20, Each: 2500}
	for b.Loop() {
		ours, stock := f.watcherMB(b), f.stockMB(b)
		b.ReportMetric(ours, "MB")
		b.ReportMetric(stock, "stock-MB")
		b.ReportMetric(ours/stock, "of-stock")
	}
}

func BenchmarkMemoryOf2000Kinds(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(fleet{Kinds: 20, Used: 20, Each: 100}.watcherMB(b), "MB/20-kinds")
		b.ReportMetric(fleet{Kinds: 2000, Used: 20, Each: 100}.watcherMB(b), "MB/2000-kinds")
		b.ReportMetric(fleet{Kinds: 2000, Used: 20, Each: 100, Churn: 2000}.watcherMB(b), "MB/after-churn")
	}
}
