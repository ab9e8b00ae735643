package verify_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
	"github.com/driftwindow/driftwindow/internal/ledger/verify"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/server/api"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/testutil/storetest"
)

const day = 24 * time.Hour

func TestMain(m *testing.M) {
	embedded.Engine()
	os.Exit(m.Run())
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v\nwant %q", err, want)
	}
}

// A folder is a bundle's files, by name.
type folder map[string]string

func bundleOf(t *testing.T, p *pipeline.Pipeline, from, to time.Time) folder {
	t.Helper()
	files := map[string]*strings.Builder{}
	expect.OK(t, api.WriteBundle(t.Context(), p,
		bundle.Request{From: from, To: to, Release: "v0.0.0", Create: func(name string) (io.Writer, error) {
			files[name] = &strings.Builder{}
			return files[name], nil
		}}))
	f := folder{}
	for name, content := range files {
		f[name] = content.String()
	}
	return f
}

func (f folder) with(name string, edit func(string) string) folder {
	edited := folder{name: edit(f[name])}
	for other, content := range f {
		if other != name {
			edited[other] = content
		}
	}
	return edited
}

func (f folder) saved(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		expect.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// signed returns the bundle with a manifest that matches its files.
func (f folder) signed(key *ledger.Key) folder {
	f = f.with(bundle.KeyFile, func(string) string { return key.Public() + "\n" })
	return f.with(bundle.ManifestFile, func(manifest string) string {
		manifest = manifest[:strings.LastIndex(manifest, "\n\n")+1]
		for name, content := range f {
			digest := fmt.Sprintf("%q: \"%x\"", name, sha256.Sum256([]byte(content)))
			manifest = regexp.MustCompile(`"`+name+`": "\w+"`).ReplaceAllString(manifest, digest)
		}
		return expect.Must(key.Sign(manifest))
	})
}

// forked returns the bundle without any trace of the lines that hold some text.
func (f folder) forked(key *ledger.Key, text string) folder {
	listed := fmt.Sprintf("%x", sha256.Sum256([]byte(f["incidents.jsonl"])))
	for _, name := range []string{"leaves.txt", "revisions.jsonl", "reviews.jsonl", "incidents.jsonl"} {
		f = f.with(name, without(text))
	}
	var tree ledger.Tree
	for line := range strings.Lines(f["leaves.txt"]) {
		tree.Add(strings.TrimSuffix(line, "\n"))
	}
	f["checkpoint.txt"] = expect.Must(key.Checkpoint(tree, time.Now()))
	f["report.html"] = strings.ReplaceAll(f["report.html"], listed,
		fmt.Sprintf("%x", sha256.Sum256([]byte(f["incidents.jsonl"]))))
	count := fmt.Sprintf(`"incidents": %d`, strings.Count(f["incidents.jsonl"], "\n"))
	f[bundle.ManifestFile] = regexp.MustCompile(`"incidents": \d+`).ReplaceAllString(f[bundle.ManifestFile], count)
	return f.signed(key)
}

func without(text string) func(string) string {
	return func(content string) string {
		return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(content)), func(line string) bool {
			return strings.Contains(line, text)
		}), "")
	}
}

func replacing(old, with string) func(string) string {
	return func(content string) string { return strings.ReplaceAll(content, old, with) }
}

func TestBundles(t *testing.T) {
	s := expect.Must(store.Open(t.Context(), embeddedtest.ClickHouse(t).HTTP))
	defer s.Close()
	p := pipelinetest.New(t, s, pipelinetest.Rules(t))
	take := func(parts ...[]drift.Evidence) {
		expect.OK(t, pipelinetest.Feed(t.Context(), p, slices.Concat(parts...)))
	}
	daily, open := pipelinetest.Bucket{Plane: "prod", Name: "daily"}, pipelinetest.Bucket{Plane: "prod", Name: "open"}
	drifts := func(n int) []drift.Evidence {
		at := time.Duration(n)*day + time.Hour
		return slices.Concat(daily.Opened(at-time.Minute), daily.Reverted(at, n+1), daily.Closed(at+time.Second),
			pipelinetest.Watched("prod", 0, at+time.Hour))
	}
	take(daily.Seen(0, true), open.Seen(0, true), open.Opened(time.Minute), drifts(0))
	earlier := bundleOf(t, p, time.Time{}, time.Time{}).saved(t)
	take(drifts(1), drifts(2))
	listed, _, err := s.Page(t.Context(), drift.Filter{}, "", "", 10)
	expect.OK(t, err)
	reviewed, lasting := listed[1], listed[3]
	expect.OK(t, p.Reviews(t.Context(), []drift.Review{{
		Sequence: 1, Time: pipelinetest.At(3 * day), Incident: reviewed.ID, Revision: 1,
		Digest: reviewed.ReviewDigest(), Verdict: drift.Unauthorized,
	}}))
	whole := bundleOf(t, p, pipelinetest.At(day), pipelinetest.At(2*day))
	check := func(t *testing.T, f folder) error {
		_, err := verify.Bundle(f.saved(t), p.Key.Trusted, "")
		return err
	}

	t.Run("a period has what overlaps it, however long ago it began", func(t *testing.T) {
		got := expect.Must(verify.Bundle(whole.saved(t), nil, earlier))
		if got.Incidents != 2 || got.Underived != "" || got.Extends == 0 ||
			got.Signer != ledger.Fingerprint(p.Key.Public()) {
			t.Errorf("got %+v", got)
		}
		if list := whole["incidents.jsonl"]; !strings.Contains(list, lasting.ID) ||
			!strings.Contains(list, `"state":"unauthorized"`) {
			t.Errorf("the open incident or the review is not in %s", list)
		}
	})

	t.Run("coverage that was slipped into the table hides no blind spot", func(t *testing.T) {
		const spot = "CloudTrail was not read"
		expect.OK(t, storetest.AddCoverage(t.Context(), s, pipelinetest.Read(0, 3*day)))
		before, after := whole["report.html"], bundleOf(t, p, pipelinetest.At(day), pipelinetest.At(2*day))
		if !strings.Contains(before, spot) || !strings.Contains(after["report.html"], spot) {
			t.Errorf("the blind spot is not in both of\n%s\n%s", before, after["report.html"])
		}
		if got := expect.Must(verify.Bundle(after.saved(t), nil, "")).Watched; len(got.BlindSpots) != 1 {
			t.Errorf("verify found %+v", got)
		}
	})

	t.Run("any change to any file shows", func(t *testing.T) {
		for name := range whole {
			for _, edit := range []func(string) string{
				func(s string) string { return s[:len(s)/2] + string(s[len(s)/2]^1) + s[len(s)/2+1:] },
				func(s string) string { return s[strings.Index(s, "\n")+1:] },
				func(s string) string { return s + s[:strings.Index(s, "\n")+1] },
			} {
				fails(t, check(t, whole.with(name, edit)), name+": ")
			}
			fails(t, check(t, whole.with(name, replacing("\n", "\r\n"))), name+": its line endings")
			fails(t, check(t, whole.with(name, func(s string) string { return "\ufeff" + s })),
				name+": its line endings or encoding")
			dir := whole.saved(t)
			expect.OK(t, os.Remove(filepath.Join(dir, name)))
			_, err := verify.Bundle(dir, nil, "")
			fails(t, err, name)
		}
		fails(t, check(t, whole.with("errata.html", func(string) string { return "" })), "errata.html: it is not part")
		expect.OK(t, check(t, whole.with(".DS_Store", func(string) string { return "" })))
	})

	t.Run("the key's holder cannot edit rows under the same leaves", func(t *testing.T) {
		for _, c := range []struct {
			file string
			edit func(string) string
			want string
		}{
			{"evidence.jsonl", replacing("oncall@", "intern@"), "was edited or added"},
			{"evidence.jsonl", without("open-false"), "evidence open-false-1m0s/lookup-events (leaf"},
			{"evidence.jsonl", func(s string) string { return s + s }, "repeats"},
			{"revisions.jsonl", without(lasting.ID), lasting.ID + "/1 (leaf"},
			{"reviews.jsonl", without(reviewed.ID), "was left out"},
			{"reviews.jsonl", replacing("unauthorized", "authorized"), "was edited or added"},
			{"coverage.jsonl", without("prod"), "was left out"},
			{"rules.jsonl", replacing("10m0s", "1m0s"), "was edited or added"},
			{"incidents.jsonl", without(lasting.ID), lasting.ID + " of BucketPublicAccessBlock/open was left out"},
			{
				"incidents.jsonl", replacing("unauthorized", "authorized"),
				"is not its last revision with its last review",
			},
			{"leaves.txt", without(lasting.ID), "and the signed checkpoint"},
			{"leaves.txt", replacing("/..", "/2026-03-02T10:00:00.000Z"), "do not give the root"},
			{"report.html", func(string) string { return "All is well." }, "reports on another list"},
			{bundle.ManifestFile, replacing("bundle/v3", "bundle/v4"), "use a newer reporter"},
			{bundle.ManifestFile, replacing(`"from": "2026-03-03`, `"from": "2026-03-01`), "was left out"},
		} {
			fails(t, check(t, whole.with(c.file, c.edit).signed(p.Key)), c.want)
		}
	})

	t.Run("a log that was signed anew or forked", func(t *testing.T) {
		resigned := whole.forked(pipelinetest.Key(t), "nothing holds this")
		fails(t, check(t, resigned), "signed with another key")
		if got := expect.Must(
			verify.Bundle(resigned.saved(t), nil, "")); got.Signer == ledger.Fingerprint(p.Key.Public()) {
			t.Error("another key has the same fingerprint")
		}
		_, err := verify.Bundle(resigned.saved(t), nil, earlier)
		fails(t, err, "--since: the earlier bundle was signed with another key")

		_, err = verify.Bundle(whole.forked(p.Key, lasting.ID).saved(t), p.Key.Trusted, earlier)
		fails(t, err, "--since: the ledger was forked")
		fails(t, err, "follows from the evidence, and was not recorded")
		_, err = verify.Bundle(earlier, nil, whole.saved(t))
		fails(t, err, "wrong way round")
	})

	t.Run("a bundle that was packed", func(t *testing.T) {
		packed, unpacked := folder{"q3.zip": "PK"}.saved(t), t.TempDir()
		expect.OK(t, os.Rename(whole.saved(t), filepath.Join(unpacked, "q3")))
		for dir, want := range map[string]string{
			filepath.Join(packed, "q3.zip"): "unpack it first", packed: "but an archive",
			unpacked: "one folder further down", filepath.Join(unpacked, "q3", "report.html"): "give its folder",
		} {
			_, err := verify.Bundle(dir, nil, "")
			fails(t, err, want)
		}
	})

	t.Run("one that breaks off is not kept", func(t *testing.T) {
		for want, last := range map[string]func(func(string, io.Reader) error) error{
			"connection lost":      func(func(string, io.Reader) error) error { return errors.New("connection lost") },
			"did not arrive whole": func(func(string, io.Reader) error) error { return nil },
			"does not know": func(keep func(string, io.Reader) error) error {
				return keep("../x", strings.NewReader(""))
			},
		} {
			dir := filepath.Join(t.TempDir(), "q3")
			_, _, err := verify.Save(dir, func(keep func(string, io.Reader) error) error {
				return errors.Join(keep("leaves.txt", strings.NewReader(whole["leaves.txt"])), last(keep))
			})
			fails(t, err, want)
			if len(expect.Must(os.ReadDir(filepath.Dir(dir)))) > 0 {
				t.Errorf("%s: files were left behind", want)
			}
		}
		_, _, err := verify.Save(earlier, nil)
		fails(t, err, "is not empty")
	})

	t.Run("after expiry and under other rules", func(t *testing.T) {
		if expect.Must(p.Expire(t.Context(), pipelinetest.At(day))) == 0 {
			t.Fatal("nothing expired")
		}
		options := p.Options
		options.Rules.ProviderPrincipals = []string{"*"}
		options.Settings = pipelinetest.Settings(t, options.Rules)
		got := expect.Must(
			verify.Bundle(bundleOf(t, pipeline.New(options), time.Time{}, time.Time{}).saved(t), nil, earlier))
		if got.Incidents != 3 || got.Outdated != 2 || got.Underived != "" || !got.Horizon.Equal(pipelinetest.At(day)) {
			t.Errorf("got %+v", got)
		}

		options.Settings.Version, options.Settings.Fingerprint = "0", "0"
		foreign := bundleOf(t, pipeline.New(options), pipelinetest.At(day), pipelinetest.At(2*day)).saved(t)
		if got := expect.Must(verify.Bundle(foreign, nil, earlier)); !strings.Contains(got.Underived,
			"verify with release v0.0.0") {
			t.Errorf("under another version of the rules, got %+v", got)
		}
		if sample := os.Getenv("KEEP_BUNDLE"); sample != "" { // for testdata, when there is a new format
			expect.OK(t, os.CopyFS(sample, os.DirFS(foreign)))
		}
	})

	t.Run("what other rules take off the list is counted", func(t *testing.T) {
		options := p.Options
		options.Rules.ProviderPrincipals = []string{"*"}
		options.Settings = pipelinetest.Settings(t, options.Rules)
		lenient := pipeline.New(options)
		expect.OK(t, lenient.Recorrelate(t.Context(), func(pipeline.Progress) {}))
		f := bundleOf(t, lenient, time.Time{}, time.Time{})
		if got := expect.Must(verify.Bundle(f.saved(t), nil, "")); got.Withdrawn != 1 ||
			!strings.Contains(f["report.html"], "Withdrawn: 1 incident") {
			t.Errorf("%d were withdrawn, and the report is\n%s", got.Withdrawn, f["report.html"])
		}
	})
}

// The sample is never made again: auditors keep bundles like it.
func TestTheFirstFormatStaysReadable(t *testing.T) {
	got := expect.Must(verify.Bundle(filepath.Join("testdata", "v1"), nil, ""))
	if got.Incidents != 2 || got.Rows[ledger.Review] != 1 {
		t.Errorf("got %+v", got)
	}
	// Its rules are another release's, and CloudTrail was not read in its one day.
	if got.Watched == nil || got.Watched.Summary().UnwatchedSeconds != day.Seconds() {
		t.Errorf("what was watched is %+v", got.Watched)
	}
}
