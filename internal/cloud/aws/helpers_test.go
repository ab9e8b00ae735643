package aws

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	account = "111122223333"
	region  = "eu-west-1"
)

func load(t testing.TB, files ...string) *Cloud {
	t.Helper()
	c, err := Load(files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// resource takes a kind as in Bucket.s3.aws.upbound.io.
func resource(kind string) drift.Resource {
	kind, group, _ := strings.Cut(kind, ".")
	return drift.Resource{APIVersion: group + "/v1beta1", Kind: kind, Name: "example"}
}

// settingsOf returns what reads a resource's spec and status, whatever its cloud.
func settingsOf(c *Cloud, r drift.Resource) catalog.Kind {
	_, k := cloud.Set{c}.ForResource(r)
	return k.Settings()
}

func kindOf(c *Cloud, r drift.Resource) *kind { return c.newKind(kindKey{r.Group(), r.Kind}) }

// callOn takes a call's name as in s3:PutBucketPolicy.
func callOn(name string, request, response drift.JSON) drift.Call {
	service, name, _ := strings.Cut(name, ":")
	return drift.Call{
		Source: service + ".amazonaws.com", Name: name, Account: account, Region: region, Request: request,
		Response: response,
	}
}

func viewOf(k *kind, o drift.Observation) catalog.View {
	state := k.State(o)
	return catalog.View{Identity: k.Identity(o), State: state, Own: k.PartSettings(state)}
}

// reaches reports whether a call is filed where the resource looks for calls.
func reaches(c *Cloud, k *kind, v catalog.View, call drift.Call) bool {
	own := k.CallHandles(v.Identity)
	return slices.ContainsFunc(c.Handles(call), func(handle string) bool { return slices.Contains(own, handle) })
}

func written(effect catalog.Effect) map[catalog.Key]catalog.Value {
	values := map[catalog.Key]catalog.Value{}
	for _, write := range effect.Writes {
		values[write.Key] = write.Value
	}
	if effect.Rest != nil {
		values[effect.Rest.Key] = effect.Rest.Value
	}
	return values
}
