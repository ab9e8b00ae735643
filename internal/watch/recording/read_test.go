package recording

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

// widget is a managed resource whose status was written at a time.
func widget(name string, version int, written string, size int) string {
	return fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":%q,"uid":"u-%[1]s",`+
		`"resourceVersion":"%d",`+
		`"creationTimestamp":"2026-03-01T07:00:00Z","managedFields":[{"manager":"provider","time":"2026-03-01T%sZ",`+
		`"fieldsV1":{"f:status":{}}}]},`+
		`"spec":{"forProvider":{"size":1}},"status":{"atProvider":{"size":%d}}}`, name, version, written, size)
}

// updated is an Event about the widget a.
func updated(count int, last string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Event","type":"Normal","metadata":{"name":"a.1"},`+
		`"reason":"UpdatedExternalResource","count":%d,`+
		`"lastTimestamp":"2026-03-01T%sZ","involvedObject":{"apiVersion":"example.com/v1","kind":"Widget",`+
		`"name":"a","uid":"u-a"}}`, count, last)
}

func timed(at, kind, object string) string {
	return fmt.Sprintf(`{"time":"2026-03-01T%sZ","type":%q,"object":%s}`+"\n", at, kind, object)
}

func untimed(kind, object string) string {
	return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", kind, object)
}

func list(items ...string) string {
	return `{"apiVersion":"v1","items":[` + strings.Join(items,
		",") + `],"kind":"List","metadata":{"resourceVersion":""}}`
}

// revert is a recording of a drift and its end.
func revert() string {
	return timed("09:00:00.1", "ADDED", widget("a", 1, "08:00:00", 1)) +
		timed("09:00:00.2", "ADDED", updated(1, "08:30:00")) +
		timed("09:01:00.1", "MODIFIED", widget("a", 2, "09:01:00", 1)) +
		timed("09:02:00.1", "MODIFIED", updated(2, "09:02:00")) +
		timed("09:02:00.2", "MODIFIED", widget("a", 3, "09:02:00", 2)) +
		timed("09:02:00.3", "MODIFIED", widget("a", 4, "09:02:00", 1)) +
		timed("09:03:00.1", "DELETED", widget("a", 5, "09:02:00", 1)) +
		timed("09:04:00.1", "DELETED", updated(2, "09:02:00"))
}

func read(input io.Reader) ([]drift.Evidence, error) {
	var all []drift.Evidence
	_, err := Read(context.Background(), "-", input, "prod", ruleset.Controllers(),
		func(_ context.Context, batch []drift.Evidence) error {
			all = append(all, batch...)
			return nil
		})
	return all, err
}

func mustRead(t *testing.T, text string) []drift.Evidence {
	t.Helper()
	all, err := read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func timeline(evidence []drift.Evidence) []string {
	lines := watchtest.Summaries(evidence)
	for i, e := range evidence {
		lines[i] = e.Time.Format("15:04:05.999") + " " + lines[i]
	}
	return lines
}

func TestFiles(t *testing.T) {
	const (
		fresh = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","uid":"u-a","generation":1},` +
			`"spec":{"forProvider":{}}}`
		secret = `{"apiVersion":"v1","kind":"Secret","type":"Opaque","metadata":{"name":"s","uid":"u-s"},` +
			`"data":{"key":"aGk="}}`
	)
	for _, tc := range []struct {
		name, file string
		want       []string
	}{
		{"a recording with times", revert(), []string{
			`09:00:00.1 a {"size":1} listed`, "08:30:00.999 a UpdatedExternalResource x1 listed",
			"09:02:00.1 a UpdatedExternalResource x2",
			`09:02:00.2 a {"size":2}`, `09:02:00.3 a {"size":1}`, `09:03:00.1 a {"size":1} gone`,
			"09:04:00.1 covered from 09:00:00.1",
		}},
		{
			"a resource that is made during the recording",
			timed("09:00:00", "ADDED", fresh) + timed("09:00:01.5", "ADDED", updated(1, "09:00:01")),
			[]string{"09:00:00 a", "09:00:01.5 a UpdatedExternalResource x1", "09:00:01.5 covered from 09:00:00"},
		},
		{
			"kubectl's watch has no times, and is covered from its first change",
			untimed("ADDED", widget("a", 1, "08:00:00", 1)) + untimed("MODIFIED", widget("a", 2, "09:00:00", 2)) +
				untimed("MODIFIED", widget("a", 3, "08:59:00", 3)) + untimed("MODIFIED", widget("a", 4, "09:05:00", 1)),
			[]string{
				`08:00:00.999 a {"size":1} listed`, `09:00:00.999 a {"size":2} listed`,
				`09:00:00.999 a {"size":3} listed`,
				`09:05:00.999 a {"size":1} listed`, "09:05:00.999 covered from 09:00:00.999",
			},
		},
		{
			"the watch of another kind that follows keeps its own times",
			untimed("MODIFIED", widget("a", 2, "09:00:00", 2)) + untimed("MODIFIED",
				strings.Replace(widget("b", 1, "08:50:00", 2), "Widget", "Gadget", 1)),
			[]string{
				`09:00:00.999 a {"size":2} listed`, `08:50:00.999 b {"size":2} listed`,
				"09:00:00.999 covered from 08:50:00.999",
			},
		},
		{
			"a list covers only an instant, and its other kinds are skipped",
			list(widget("a", 1, "08:00:00", 1), secret, updated(4, "08:30:00")),
			[]string{
				`08:00:00.999 a {"size":1} listed`, "08:30:00.999 a UpdatedExternalResource x4 listed",
				"08:30:00.999 covered from 08:30:00.999",
			},
		},
		{
			"one object", widget("a", 1, "08:00:00", 1),
			[]string{`08:00:00.999 a {"size":1} listed`, "08:00:00.999 covered from 08:00:00.999"},
		},
		{
			"an error in the watch breaks the coverage",
			timed("09:00:00", "MODIFIED", widget("a", 1, "09:00:00", 1)) +
				timed("09:01:00", "BOOKMARK", `{"kind":"Widget","metadata":{"resourceVersion":"7"}}`) +
				timed("09:05:00", "ERROR", `{"kind":"Status","status":"Failure","reason":"Expired","code":410}`) +
				timed("09:06:00", "ADDED", widget("a", 9, "09:04:00", 2)),
			[]string{
				`09:00:00 a {"size":1}`, "09:01:00 covered from 09:00:00", `09:06:00 a {"size":2} listed`,
				"09:06:00 covered from 09:06:00",
			},
		},
		{
			"parts joined in the wrong order lose nothing",
			timed("09:05:00", "MODIFIED", widget("a", 9, "09:05:00", 1)) + timed("09:00:00", "MODIFIED",
				widget("a", 1, "09:00:00", 1)),
			[]string{`09:05:00 a {"size":1}`, `09:00:00 a {"size":1}`, "09:05:00 covered from 09:00:00"},
		},
		{"an empty list covers nothing", list(), nil},
	} {
		t.Run(tc.name, func(t *testing.T) { check(t, tc.want, timeline(mustRead(t, tc.file))) })
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	eachLine := func(change func(string) string) string {
		var all strings.Builder
		for line := range strings.Lines(revert()) {
			all.WriteString(change(line))
		}
		return all.String()
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(revert())
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, revert())
	zipper.Close()

	for name, file := range map[string]string{
		"every line twice":           eachLine(func(l string) string { return l + l }),
		"the whole file twice":       revert() + revert(),
		"a BOM, CRLF and empty rows": "\ufeff\r\n" + strings.ReplaceAll(revert(), "\n", "\r\n\r\n"),
		"UTF-16":                     wide,
		"gzip":                       zipped.String(),
		"an array":                   "[" + strings.ReplaceAll(strings.TrimSpace(revert()), "\n", ",") + "]",
		"types in lower case":        strings.ReplaceAll(revert(), "MODIFIED", "modified"),
		"times in another zone": strings.NewReplacer("T09:02:00.2Z", " 10:02:00,2+0100", "T07:00:00Z",
			"T02:00:00-05:00").Replace(revert()),
		"indented": eachLine(func(l string) string {
			v := jsontext.Value(l)
			_ = v.Indent()
			return string(v)
		}),
		"YAML": eachLine(func(l string) string {
			converted, _ := yaml.JSONToYAML([]byte(l))
			return "---\n# next\n" + string(converted)
		}),
	} {
		t.Run(name, func(t *testing.T) { check(t, mustRead(t, revert()), mustRead(t, file)) })
	}
}

func TestFilesLearnAccounts(t *testing.T) {
	config := `{"apiVersion":"aws.upbound.io/v1beta1","kind":"ProviderConfig","metadata":{"name":"default"},` +
		`"spec":{"assumeRoleChain":[{"roleARN":"arn:aws:iam::111111111111:role/a"}]}}`
	bucket := strings.Replace(widget("a", 1, "08:00:00", 1), "example.com", "s3.aws.upbound.io", 1)
	check(t, "111111111111", mustRead(t, list(config, bucket))[0].Observation.Account)
}

func TestFilesKeepNoSecret(t *testing.T) {
	published, err := json.Marshal(mustRead(t, watchtest.Database))
	if err != nil || !bytes.Contains(published, []byte("db-ABC")) || bytes.Contains(published, []byte("hunter2")) {
		t.Errorf("got %s, %v", published, err)
	}
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestBadFiles(t *testing.T) {
	good := timed("09:00:00", "MODIFIED", widget("a", 1, "09:00:00", 1))
	nested := func(depth int) string {
		return strings.Replace(widget("b", 2, "09:00:00", 1), `{"size":1}`,
			strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth), 1)
	}
	for _, tc := range []struct{ name, rest, want string }{
		{"truncated", good[:100], "entry 2 is cut off"},
		{"truncated after a name", `{"time":`, "entry 2 is cut off"},
		{"a truncated list", `{"items":[`, "entry 2 is cut off"},
		{"CloudTrail", `{"Records":[{"eventName":"PutBucketAcl"}]}`, "entry 2: not a Kubernetes object"},
		{"a manifest", strings.Replace(widget("b", 2, "09:00:00", 1), `"uid":"u-b",`, "", 1), "not a manifest"},
		{
			"a time without a zone", strings.Replace(good, "09:00:00Z", "09:00:00", 1),
			`"2026-03-01T09:00:00" is not a time with a zone`,
		},
		{"a time before Kubernetes", strings.Replace(good, "2026", "1970", 1), "no time between"},
		{
			"a number as text", strings.Replace(good, `"uid"`, `"generation":"1","uid"`, 1),
			`"/object/metadata/generation" has a type`,
		},
		{"a stray comma", ",", "entry 2: not valid JSON at byte"},
		{
			"a time that cannot be written",
			strings.Replace(good, "2026-03-01T07:00:00Z", "9999-12-31T23:00:00-05:00", 1), "is not a time",
		},
		{"an unknown type", strings.Replace(good, "MODIFIED", "CHANGED", 1), `"CHANGED" is not a type`},
		{"a spec that is too deep", nested(kube.MaxDepth + 1), "nested more than 128 levels"},
		{"JSON that is too deep", nested(20_000), "depth"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			evidence, err := read(strings.NewReader(good + tc.rest))
			watchtest.CheckError(t, err, tc.want)
			check(t, []string{`a {"size":1}`, "covered from 09:00:00"}, watchtest.Summaries(evidence))
		})
	}
	mustRead(t, nested(kube.MaxDepth))

	for _, tc := range []struct {
		name  string
		input io.Reader
		want  string
	}{
		{"an endless string", io.MultiReader(strings.NewReader(`{"kind":"`), endless('a')), "larger than 16 MiB"},
		{"an empty file", strings.NewReader("\r\n"), "is empty"},
		{
			"countless values", strings.NewReader(`{"kind":"A","a":[` + strings.Repeat("{},", maxValues) + "{}]}"),
			"500000 values",
		},
		{"YAML aliases", strings.NewReader("kind: &a A\nb: [*a, *a]"), "aliases"},
		{"endless YAML", endless('a'), "larger than"},
		{"kubectl's table", strings.NewReader("NAME   READY\na      True\n"), "-o json"},
		{"bytes that are no text", strings.NewReader("\x00\x01\x02"), "neither JSON nor YAML"},
		{"only other kinds", strings.NewReader("{kind: Pod, metadata: {name: a}}"), "standard input"},
		{
			"a list of other kinds", strings.NewReader(list(`{"kind":"Pod","metadata":{"name":"a"}}`)),
			"holds no managed resource",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := read(tc.input)
			watchtest.CheckError(t, err, tc.want)
		})
	}
}

func TestFilesByPath(t *testing.T) {
	folder := t.TempDir()
	path, full := filepath.Join(folder, "kube.jsonl"), errors.New("full")
	refuse := func(context.Context, []drift.Evidence) error { return full }
	publish := func(path string) error {
		_, err := Read(t.Context(), path, nil, "prod", ruleset.Controllers(), refuse)
		return err
	}
	watchtest.CheckError(t, publish(path), "kube.jsonl: no such file")
	watchtest.CheckError(t, publish(folder), "is a folder")
	if err := os.WriteFile(path, []byte(revert()), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := publish(path); !errors.Is(err, full) {
		t.Errorf("got %v, want the sink's error", err)
	}
}

func TestAListMayBeLargerThanAnObject(t *testing.T) {
	items := make([]string, maxObject>>20+2)
	for i := range items {
		items[i] = `{"padding":"` + strings.Repeat("a", 1<<20) + `",` + widget(fmt.Sprint("w", i), i+1, "08:00:00",
			1)[1:]
	}
	check(t, len(items)+1, len(mustRead(t, list(items...))))
}

func TestAListInYAML(t *testing.T) {
	items := make([]string, 4)
	for i := range items {
		items[i] = strings.Replace(widget(fmt.Sprint("w", i), i+1, "08:00:00", 1), `"size":1`,
			`"script":"a && b\n\n---\n- c\n# d\nitems:\n","items":["a"]`, 1)
	}
	converted, err := yaml.JSONToYAML([]byte(list(items...)))
	if err != nil {
		t.Fatal(err)
	}
	// Together the items are past the limit on one.
	padded := strings.ReplaceAll(string(converted), "  kind: Widget\n",
		"  kind: Widget #"+strings.Repeat("a", maxYAML/len(items))+"\n")
	check(t, true, len(padded) > maxYAML)
	check(t, mustRead(t, list(items...)), mustRead(t, strings.ReplaceAll(padded, "\n", "\r\n")))
}

func FuzzFiles(f *testing.F) {
	f.Add(revert())
	f.Add(watchtest.Database)
	f.Add(list(widget("a", 1, "08:00:00", 1), updated(1, "08:00:00")))
	f.Add(untimed("MODIFIED", widget("a", 1, "08:00:00", 1)))
	f.Fuzz(func(t *testing.T, file string) {
		evidence, _ := read(strings.NewReader(file))
		for _, e := range evidence {
			if _, err := json.Marshal(e); err != nil || e.Validate() != nil {
				t.Errorf("%+v cannot be published: %v, %v", e, err, e.Validate())
			}
		}
		if again, _ := read(strings.NewReader(file)); !reflect.DeepEqual(evidence, again) {
			t.Error("a second reading differs")
		}
	})
}

func check[T any](t *testing.T, want, got T) {
	t.Helper()
	expect.Equal(t, "the result", want, got)
}
