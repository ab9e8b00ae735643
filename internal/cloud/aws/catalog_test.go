package aws

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/catalog"
)

const manual = "../../../docs/catalog.md"

func saved(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "ours.yaml")
	err := os.WriteFile(name, []byte(content), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return name
}

func readManual(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheManualsExampleAddsAnEntry(t *testing.T) {
	_, example, _ := strings.Cut(readManual(t), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	utf16 := "\xff\xfe" + strings.Join(strings.Split(example, ""), "\x00") + "\x00"
	for name, content := range map[string]string{
		"as it is":          example,
		"saved on Windows":  "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n"),
		"as UTF-16":         utf16,
		"among other parts": "---\n# none yet\n---\n" + example + "\n\n---\n",
	} {
		c := load(t, saved(t, content))
		o := observed("Stream.kinesis.aws.upbound.io", "clicks", `{"retentionPeriod":48}`, "")
		k := kindOf(c, o.Resource)
		v := viewOf(k, o)
		effect, _ := k.Effect(
			callOn("kinesis:DecreaseStreamRetentionPeriod", `{"streamName":"clicks","retentionPeriodHours":24}`, ""), v,
		)
		got, declared := written(effect)["retentionHours"], v.State.Declared.Get("retentionHours")
		if got != "24" || declared != "48" {
			t.Errorf("%s: the call writes %q over %q, want 24 over 48", name, got, declared)
		}
		if c.Digest() == load(t).Digest() {
			t.Errorf("%s: the digest has not changed", name)
		}
	}
}

func TestAUsersEntryReplacesTheBuiltInOne(t *testing.T) {
	c := load(
		t,
		saved(
			t,
			"objects: [{service: S3.amazonaws.com, name: Bucket, calls: [{name: DeleteBucketPolicy,"+
				" target: bucketName, sets: [{setting: policy, value: gone}]}]}]",
		),
	)
	o := observed("Bucket.s3.aws.upbound.io", "b", `{}`, "")
	k := kindOf(c, o.Resource)
	effect, _ := k.Effect(callOn("s3:DeleteBucketPolicy", `{"bucketName":"b"}`, ""), viewOf(k, o))
	if diff := cmp.Diff(map[catalog.Key]catalog.Value{"policy": `"gone"`}, written(effect)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestErrorsAreReportedWithTheirLine(t *testing.T) {
	const object = "objects:\n  - service: s3\n    name: bucket\n"
	const sets = object + "    calls:\n      - name: PutThing\n        target: bucketName\n        sets:\n          - "
	list := func(element string) string { return "[" + strings.Repeat(element+",", 999) + element + "]" }
	bomb := "objects:\n  - &o {service: a, name: b, calls: [&c {name: c, target: t, sets: [&m {setting: tags," +
		" from: f}, " +
		list("*m")[1:] + "}, " + list("*c")[1:] + "}\n" + strings.Repeat("  - *o\n", 1000)
	for name, tc := range map[string]struct{ content, want string }{
		"not YAML":         {object + "    calls: [\n", "line 4: "},
		"a tab":            {object + "\tcalls: []\n", "found a tab character"},
		"a no-break space": {object + "    calls:\u00a0[a: b]\n", "line 4: "},
		"a misspelled key": {object + "    call: []\n", `line 4: "call" is no key that belongs here`},
		"a key twice":      {object + "    name: other\n", `line 4: mapping key "name" already defined`},
		"text for a list": {
			object + "    calls: PutThing\n", "line 4: text `PutThing` does not belong here",
		},
		"an object without a name": {"objects:\n  - service: s3\n", "line 2: an object needs a service and a name"},
		"an unknown shape": {
			object + "    settings:\n      a: {shape: list}\n", `line 5: shape "list" is unknown`,
		},
		"brackets in a name": {
			object + "    settings:\n      a[b]: {}\n", "line 5: setting \"a[b]\" needs a name without brackets",
		},
		"a kind's whole group": {
			object + "    kinds:\n      - kind: Bucket.s3.aws.upbound.io\n", "line 5: kind ",
		},
		"an unknown provider": {
			object + "    kinds:\n      - kind: Bucket.s3\n        provider: aws\n",
			`line 6: provider "aws" is unknown`,
		},
		"a call without a target": {
			object + "    calls:\n      - {name: PutThing, deletes: true}\n",
			"line 5: a call needs a name and a target",
		},
		"a call that does nothing": {
			object + "    calls:\n      - {name: PutThing, target: a}\n", "line 5: call PutThing does nothing",
		},
		"an unlisted setting": {
			sets + "{setting: colour, from: a}", `line 8: setting "colour" is not among the settings of s3 bucket`,
		},
		"no value": {sets + "{setting: policy}", `line 8: the mapping of "policy" gives no value`},
		"a member of a value": {
			sets + `{setting: policy, member: "{a}"}`, `line 8: setting "policy" has no members`,
		},
		"an unknown filter": {
			sets + `{setting: policy, value: "{a:upper}"}`, "line 8: a template takes {path}",
		},
		"an open template":  {sets + `{setting: policy, value: "{a"}`, "line 8: a template takes {path}"},
		"an unknown reader": {sets + "{setting: policy, from: a, as: xml}", `line 8: as "xml" is unknown`},
		"an inert call's service": {
			"inert:\n  - s3:Get*\n  - PutThing\n", `line 3: "PutThing" needs the form service:Name`,
		},
		"a group without a source":   {"services:\n  logs: []\n", `line 2: group "logs" needs a list of eventSources`},
		"in a later document":        {"noise: [a]\n---\nnoises: [b]\n", `line 3: "noises" is no key`},
		"aliases that multiply":      {bomb, "excessive aliasing"},
		"an alias that holds itself": {"objects: [&a {<<: *a}]", "contains itself"},
		"deep nesting":               {"objects: " + strings.Repeat("[", 100_000), "exceeded max depth"},
		"too large":                  {strings.Repeat("#\n", 1<<20), "larger than 1 MB"},
	} {
		file := saved(t, tc.content)
		_, err := Load(file)
		if err == nil || !strings.Contains(err.Error(), tc.want) ||
			!strings.Contains(err.Error(), filepath.Base(file)) {
			t.Errorf("%s: got %v, want the file's name and %q", name, err, tc.want)
		}
	}
	if _, err := Load("missing.yaml"); err == nil || !strings.Contains(err.Error(), "missing.yaml: no such file") {
		t.Errorf("a missing file: got %v", err)
	}
}

func TestTheManualListsEveryEntry(t *testing.T) {
	const mark = "<!-- Generated from the entries: UPDATE_DOCS=1 go test ./internal/cloud/aws -->\n"
	head, got, found := strings.Cut(readManual(t), mark)
	if !found {
		t.Fatalf("%s lacks the line %s", manual, mark)
	}
	want := listing(load(t))
	if os.Getenv("UPDATE_DOCS") != "" {
		err := os.WriteFile(manual, []byte(head+mark+want), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is out of step; run this test with UPDATE_DOCS=1 (-want +got):\n%s", manual, diff)
	}
}

// listing counts the kinds by what covers them, and names those of two sorts.
func listing(c *Cloud) string {
	written, generated, general := map[string][]string{}, map[string][]string{}, map[string][]string{}
	add := func(into map[string][]string, provider, kind string) {
		if entryOf(c, provider, kind).Kind != "" {
			into = written
		}
		into[provider] = catalog.Union(into[provider], []string{kind})
	}
	for _, service := range c.generated.All() {
		for _, kind := range service.Kinds {
			add(generated, kind.Provider, kind.Name)
		}
		for _, name := range service.Unjoined {
			provider, kind, _ := strings.Cut(name, " ")
			add(general, provider, kind)
		}
	}
	var out strings.Builder
	providers := []string{catalog.Upjet, catalog.Classic}
	out.WriteString("\n| Provider | Kinds | Exact | Generated | Left to the general rules |\n|---|---|---|---|---|\n")
	for _, p := range providers {
		a, b, c := len(written[p]), len(generated[p]), len(general[p])
		fmt.Fprintf(&out, "| %s | %d | %d | %d | %d |\n", p, a+b+c, a, b, c)
	}
	for _, p := range providers {
		fmt.Fprintf(&out, "\nExact in %s: %s.\n", p, strings.Join(written[p], ", "))
		fmt.Fprintf(&out, "\nLeft to the general rules in %s: %s.\n", p, strings.Join(general[p], ", "))
	}
	return out.String()
}
