package aws

import (
	"maps"
	"os"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

type generatedCase struct {
	Of []struct {
		Kind, Name   string
		Classic      bool
		Spec, Status doc
	}
	By       drift.Tool
	Call     string
	Request  doc
	Writes   map[catalog.Key]catalog.Value
	Possible []catalog.Key
}

func (tc generatedCase) observation(t *testing.T, i int) drift.Observation {
	of, domain := tc.Of[i], ".aws.upbound.io"
	if of.Classic {
		domain = ".aws.crossplane.io"
	}
	status := maps.Clone(of.Spec)
	maps.Copy(status, of.Status)
	return observed(of.Kind+domain, of.Name, encode(t, of.Spec), encode(t, status))
}

func TestGeneratedEntries(t *testing.T) {
	content, err := os.ReadFile("testdata/generated.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases map[string]generatedCase }
	err = yaml.Unmarshal(content, &file)
	if err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	c := load(t)
	for name, tc := range file.Cases {
		t.Run(name, func(t *testing.T) {
			k := kindOf(c, tc.observation(t, 0).Resource)
			v := viewOf(k, tc.observation(t, 0))
			for i := 1; i < len(tc.Of); i++ {
				part := viewOf(kindOf(c, tc.observation(t, i).Resource), tc.observation(t, i))
				if !k.Owns(v.Identity, part.Identity) {
					t.Fatalf("%s is no part of it", tc.Of[i].Kind)
				}
				part.Own.Identity = part.Identity
				v.Parts = append(v.Parts, part.Own)
			}
			call := callOn(tc.Call, encode(t, tc.Request), "")
			call.Actor.Channel = tc.By
			effect, about := k.Effect(call, v)
			if about != (tc.Writes != nil) && (about || len(tc.Writes) > 0) {
				t.Fatalf("about it = %v, with %v", about, written(effect))
			}
			if len(tc.Writes) > 0 && !reaches(c, k, v, call) {
				t.Error("the call is not filed under any of the resource's handles")
			}
			if got := written(effect); !maps.Equal(got, tc.Writes) {
				t.Errorf("writes = %v, want %v", got, tc.Writes)
			}
			var possible []catalog.Key
			for _, w := range effect.Possible {
				possible = append(possible, w.Key)
			}
			if diff := cmp.Diff(tc.Possible, possible); diff != "" {
				t.Errorf("possible writes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestTheWholeCatalogFitsIn20MB(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	c := load(t)
	services := c.generated.All()
	if used := heap() - before; used > 20<<20 || len(services) == 0 {
		t.Errorf("%d services take %d MB", len(services), used>>20)
	}
	runtime.KeepAlive(c)
}

func TestTheDigestFollowsTheMeaningAndNotTheSpelling(t *testing.T) {
	digest := func(content string) string { return load(t, saved(t, content)).Digest() }
	want := digest("inert: [glue:Touch, emr:Touch]\nservices: {a: [b]}\n")
	if digest("# ours\r\nservices:\r\n  a:\r\n    - b\r\n---\r\ninert: ['emr:Touch', glue:Touch]\r\n") != want {
		t.Error("another spelling has another digest")
	}
	if digest("inert: [glue:Touch]\nservices: {a: [b]}\n") == want {
		t.Error("another meaning has the same digest")
	}
}

func TestAGlobalServiceLogsInItsHomeRegion(t *testing.T) {
	c := load(t)
	for kind, want := range map[string]string{"Accelerator.globalaccelerator": "us-west-2", "Role.iam": "us-east-1"} {
		o := observed(kind+".aws.upbound.io", "a", `{"region":"eu-west-1"}`, "")
		k := kindOf(c, o.Resource)
		if got := k.External(o, k.Identity(o)).Region; got != want {
			t.Errorf("%s logs in %s, want %s", kind, got, want)
		}
	}
}
