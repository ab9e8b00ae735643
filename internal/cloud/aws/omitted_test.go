package aws

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestACallWithoutParametersSetsNothingKnown(t *testing.T) {
	entries := load(t)
	view := func(kind, spec string) (cloud.Kind, catalog.View) {
		o := drift.Observation{
			Resource:     drift.Resource{APIVersion: "s3.aws.upbound.io/v1beta1", Kind: kind},
			ExternalName: "invoices", ForProvider: drift.JSON(spec), AtProvider: `{"id":"invoices"}`,
		}
		k := kindOf(entries, o.Resource)
		return k, viewOf(k, o)
	}
	const block = `{"bucket":"invoices","blockPublicAcls":true,"blockPublicPolicy":true,` +
		`"ignorePublicAcls":true,"restrictPublicBuckets":true}`
	for _, c := range []struct{ kind, spec, call, want string }{
		{"BucketPolicy", `{"bucket":"invoices","policy":"{}"}`, "PutBucketPolicy", "policy=?"},
		{"BucketPublicAccessBlock", block, "PutBucketPublicAccessBlock", "(PutBucketPublicAccessBlock)=?"},
		{"BucketPublicAccessBlock", block, "PutBucketTagging", ""},
		{"Bucket", `{"tags":{"team":"data"}}`, "PutBucketTagging", "(PutBucketTagging)=?"},
		{"Bucket", `{}`, "PutBucketNovelty", "(BucketNovelty)=?"},
	} {
		k, v := view(c.kind, c.spec)
		effect, about := k.Effect(drift.Call{
			Source: "s3.amazonaws.com", Name: c.call, Request: `{"omitted":true,"originalSize":"149893"}`,
			Resources: []string{"arn:aws:iam::111122223333:role/other", "arn:aws:s3:::invoices"},
		}, v)
		if effect.Rest != nil {
			effect.Writes = append(effect.Writes, *effect.Rest)
		}
		var writes []string
		for _, w := range effect.Writes {
			writes = append(writes, fmt.Sprintf("%s=%s", w.Key, w.Value))
		}
		if got := strings.Join(writes, " "); !about || got != c.want {
			t.Errorf("%s on a %s: got %q (about it: %t), want %q", c.call, c.kind, got, about, c.want)
		}
	}
}
