package aws

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestBucketACL(t *testing.T) {
	full := func(id string) string { return `{"grantee":{"id":"` + id + `"},"permission":"FULL_CONTROL"}` }
	for grants, want := range map[string]catalog.Value{
		`"public-read-write"`:                                                `"AllUsers READ, AllUsers WRITE"`,
		`{"owner":{"id":"a"},"grant":[` + full("a") + `]}`:                   `"private"`,
		`{"owner":{"id":"a"},"grant":[` + full("b") + `]}`:                   `"b FULL_CONTROL"`,
		`{"owner":{"id":"a"},"grant":[` + full("b") + "," + full("a") + `]}`: `"a FULL_CONTROL, b FULL_CONTROL"`,
		`"aws-exec-read"`: `"aws-exec-read"`,
	} {
		if got := bucketACL([]document.Node{document.Parse(drift.JSON(grants))}); got != want {
			t.Errorf("%s reads as %s, want %s", grants, got, want)
		}
	}
}

// Whatever a spec or a call holds, reading it ends, and gives JSON or nothing.
func FuzzValues(f *testing.F) {
	f.Add(`{"policy":"%7B%22Statement%22:[]%7D","tags":[{"key":"a"}],"bucketName":"b","ingress":[{"protocol":6}]}`)
	f.Add(strings.Repeat(`{"Version":"1","Statement":`, 200) + `"${x}"` + strings.Repeat("}", 200))
	c := load(f)
	f.Fuzz(func(t *testing.T, text string) {
		o := observed("Bucket.s3.aws.crossplane.io", "b", drift.JSON(text), drift.JSON(text))
		k := kindOf(c, o.Resource)
		v := viewOf(k, o)
		all := []map[catalog.Key]catalog.Value{v.State.Declared.Values, v.State.Observed.Values}
		for _, name := range []string{"s3:PutBucketAcl", "s3:PutBucketCors", "s3:TagBucket"} {
			effect, _ := k.Effect(callOn(name, drift.JSON(text), drift.JSON(text)), v)
			all = append(all, written(effect))
		}
		for _, values := range all {
			for key, value := range values {
				if text := value.JSON(); text != "" && document.Parse(text).Kind == 0 {
					t.Errorf("%s is %s, which is not JSON", key, text)
				}
			}
		}
	})
}
