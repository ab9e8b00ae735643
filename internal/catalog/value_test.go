package catalog

import (
	"net/url"
	"strconv"
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestValuesAreComparedByMeaning(t *testing.T) {
	const plain = `{"Statement": [{"Effect": "Allow", "Action": ["a+b", "c d"]}]}`
	statement := func(members string) string { return `{"Statement":{` + members + `}}` }
	for name, tc := range map[string]struct {
		a, b string
		same bool
	}{
		"order and white space": {plain, `{"Statement":{"Action":["c d","a+b"],"Effect":"Allow"}}`, true},
		"order of statements": {`{"Statement":[{"Sid":"a"},{"Sid":"b"}]}`, `{"Statement":[{"Sid":"b"},` +
			`{"Sid":"a"}]}`, true},
		"a document in a string":    {plain, strconv.Quote("\n " + plain), true},
		"URL encoding":              {plain, strconv.Quote(url.PathEscape(plain)), true},
		"form encoding":             {plain, strconv.Quote(url.QueryEscape(plain)), true},
		"the default Version":       {plain, `{"Version":"2008-10-17",` + plain[1:], true},
		"Version with no variables": {plain, `{"Version":"2012-10-17",` + plain[1:], true},
		"Version with variables": {statement(`"Resource":"${aws:username}"`), `{"Version":"2012-10-17",` +
			`"Statement":{"Resource":"${aws:username}"}}`, false},
		"everyone": {statement(`"Principal":"*"`), statement(`"Principal":{"AWS":["*"]}`), true},
		"an account and its root": {
			statement(`"Principal":{"AWS":"111122223333"}`),
			statement(`"Principal":{"AWS":"arn:aws:iam::111122223333:root"}`), true,
		},
		"another account": {
			statement(`"Principal":{"AWS":"111122223333"}`),
			statement(`"Principal":{"AWS":"arn:aws:iam::444455556666:root"}`), false,
		},
		"one more action": {statement(`"Action":"a"`), statement(`"Action":["a","b"]`), false},
		"an empty Sid":    {statement(`"Action":"a"`), statement(`"Sid":"","Action":"a"`), true},
		"an empty condition value": {
			statement(`"Condition":{"StringLike":{"s3:prefix":["a",""]}}`),
			statement(`"Condition":{"StringLike":{"s3:prefix":"a"}}`), false,
		},
		"a number in a string":      {`60`, `"60"`, true},
		"versions are no numbers":   {`"1.10"`, `"1.1"`, false},
		"false and absent":          {`"False"`, `""`, true},
		"letter case":               {`"a"`, `"A"`, false},
		"two secrets":               {`"[redacted]"`, `"[redacted]"`, false},
		"two values that AWS hides": {`"HIDDEN_DUE_TO_SECURITY_REASONS"`, `"HIDDEN_DUE_TO_SECURITY_REASONS"`, false},
	} {
		a, b := ValueOf(document.Parse(drift.JSON(tc.a))), ValueOf(document.Parse(drift.JSON(tc.b)))
		if a.Same(b) != tc.same || b.Same(a) != tc.same {
			t.Errorf("%s: %s is the same as %s: got %t", name, a, b, !tc.same)
		}
	}
}
