package catalog

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestValuesAreComparedByMeaning(t *testing.T) {
	const plain = `{"Statement": [{"Effect": "Allow", "Action": ["a+b", "c d"]}]}`
	statement := func(members string) string { return `{"Statement":{` + members + `}}` }
	for name, tc := range map[string]struct {
		a, b string
		same bool
	}{
		"order and white space":     {plain, `{"Statement":{"Action":["c d","a+b"],"Effect":"Allow"}}`, true},
		"order of statements":       {`{"Statement":[{"Sid":"a"},{"Sid":"b"}]}`, `{"Statement":[{"Sid":"b"},{"Sid":"a"}]}`, true},
		"a document in a string":    {plain, strconv.Quote("\n " + plain), true},
		"URL encoding":              {plain, strconv.Quote(url.PathEscape(plain)), true},
		"form encoding":             {plain, strconv.Quote(url.QueryEscape(plain)), true},
		"the default Version":       {plain, `{"Version":"2008-10-17",` + plain[1:], true},
		"Version with no variables": {plain, `{"Version":"2012-10-17",` + plain[1:], true},
		"Version with variables":    {statement(`"Resource":"${aws:username}"`), `{"Version":"2012-10-17","Statement":{"Resource":"${aws:username}"}}`, false},
		"everyone":                  {statement(`"Principal":"*"`), statement(`"Principal":{"AWS":["*"]}`), true},
		"an account and its root":   {statement(`"Principal":{"AWS":"111122223333"}`), statement(`"Principal":{"AWS":"arn:aws:iam::111122223333:root"}`), true},
		"another account":           {statement(`"Principal":{"AWS":"111122223333"}`), statement(`"Principal":{"AWS":"arn:aws:iam::444455556666:root"}`), false},
		"one more action":           {statement(`"Action":"a"`), statement(`"Action":["a","b"]`), false},
		"an empty Sid":              {statement(`"Action":"a"`), statement(`"Sid":"","Action":"a"`), true},
		"an empty condition value":  {statement(`"Condition":{"StringLike":{"s3:prefix":["a",""]}}`), statement(`"Condition":{"StringLike":{"s3:prefix":"a"}}`), false},
		"a number in a string":      {`60`, `"60"`, true},
		"versions are no numbers":   {`"1.10"`, `"1.1"`, false},
		"false and absent":          {`"False"`, `""`, true},
		"letter case":               {`"a"`, `"A"`, false},
		"two secrets":               {`"[redacted]"`, `"[redacted]"`, false},
		"two values that AWS hides": {`"HIDDEN_DUE_TO_SECURITY_REASONS"`, `"HIDDEN_DUE_TO_SECURITY_REASONS"`, false},
	} {
		if a, b := valueOf(parse(drift.JSON(tc.a))), valueOf(parse(drift.JSON(tc.b))); a.Same(b) != tc.same || b.Same(a) != tc.same {
			t.Errorf("%s: %s is the same as %s: got %t", name, a, b, !tc.same)
		}
	}
}

func TestResembles(t *testing.T) {
	for pair, want := range map[[2]Value]bool{
		{`15`, `15.4`}: true, {`"GP3"`, `"gp3"`}: true, {`"k"`, `"arn:aws:kms:eu-west-1:1:key/k"`}: true, {`1`, `15`}: false, {Absent, `"a"`}: false,
	} {
		if pair[0].Resembles(pair[1]) != want {
			t.Errorf("%s resembles %s: got %t", pair[0], pair[1], !want)
		}
	}
}

func TestBucketACL(t *testing.T) {
	full := func(id string) string { return `{"grantee":{"id":"` + id + `"},"permission":"FULL_CONTROL"}` }
	for grants, want := range map[string]Value{
		`"public-read-write"`:                                                `"AllUsers READ, AllUsers WRITE"`,
		`{"owner":{"id":"a"},"grant":[` + full("a") + `]}`:                   `"private"`,
		`{"owner":{"id":"a"},"grant":[` + full("b") + `]}`:                   `"b FULL_CONTROL"`,
		`{"owner":{"id":"a"},"grant":[` + full("b") + "," + full("a") + `]}`: `"a FULL_CONTROL, b FULL_CONTROL"`,
		`"aws-exec-read"`: `"aws-exec-read"`,
	} {
		if got := bucketACL([]node{parse(drift.JSON(grants))}); got != want {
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
		k := c.Kind(o.Resource)
		v := viewOf(k, o)
		all := []map[Key]Value{v.State.Declared.Values, v.State.Observed.Values}
		for _, name := range []string{"s3:PutBucketAcl", "s3:PutBucketCors", "s3:TagBucket"} {
			effect, _ := k.Effect(callOn(name, drift.JSON(text), drift.JSON(text)), v)
			all = append(all, written(effect))
		}
		for _, values := range all {
			for key, value := range values {
				if shown := value.JSON(); shown != "" && parse(shown).kind == 0 {
					t.Errorf("%s is %s, which is not JSON", key, shown)
				}
			}
		}
	})
}
