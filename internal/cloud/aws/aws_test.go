package aws

import (
	"reflect"
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestACachedCloudGivesTheSameAnswers(t *testing.T) {
	call := callOn("s3:PutBucketTagging", `{"bucketName":"a","Tagging":{"TagSet":{"Tag":{"Key":"k","Value":1}}}}`, "")
	answers := func(clouds cloud.Set, o drift.Observation) []any {
		_, k := clouds.ForResource(o.Resource)
		view := catalog.View{Identity: k.Identity(o), State: k.Settings().State(o)}
		effect, about := k.Effect(call, view)
		return []any{view, effect, about}
	}
	plain := cloud.Set{load(t)}
	cached := plain.Cached()
	for _, o := range []drift.Observation{
		observed("Bucket.s3.aws.upbound.io", "a", `{"tags":{"k":"2"}}`, ""),
		observed("Bucket.s3.aws.upbound.io", "b", `{"tags":{"k":"2"}}`, ""),
		observed("Bucket.s3.aws.upbound.io", "a", `{"tags":{"k":"2"}}`, `{"arn":"arn:aws:s3:::a"}`),
		observed("Bucket.s3.aws.crossplane.io", "a", `{"tags":{"k":"2"}}`, ""),
		observed("Bucket.storage.gcp.upbound.io", "a", `{"tags":{"k":"2"}}`, ""),
	} {
		for range 2 {
			if got, want := answers(cached, o), answers(plain, o); !reflect.DeepEqual(got, want) {
				t.Errorf("%s %s: got %+v, want %+v", o.Resource.APIVersion, o.ExternalName, got, want)
			}
		}
	}
}
