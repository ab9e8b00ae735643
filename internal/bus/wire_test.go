package bus

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func testCodec(t testing.TB) codec {
	t.Helper()
	c, err := newCodec()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func noon() time.Time { return time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC) }

func callIn(account, id string) drift.Evidence {
	return drift.Call{EventID: id, Account: account}.Evidence(noon(), drift.ChannelLookup)
}

// everyKind is the evidence in testdata/format1.jsonl.
func everyKind() []drift.Evidence {
	at := noon()
	resource := drift.Resource{
		ControlPlane: "prod", APIVersion: "s3.aws.m.upbound.io/v1beta1", Kind: "Bucket", Namespace: "billing",
		Name: "invoices", UID: "u1",
	}
	origin := func(via drift.Channel) drift.Origin {
		return drift.Origin{
			Channel: via, Collector: "prod", Arrived: at.Add(1500 * time.Millisecond), Backfill: via == drift.ChannelS3,
		}
	}
	return []drift.Evidence{
		{ID: "c1", Time: at, Origin: origin(drift.ChannelS3), Call: &drift.Call{
			EventID: "c1", Source: "s3.amazonaws.com", Name: "PutBucketTagging", Account: "111122223333",
			Region: "eu-west-1",
			Actor: drift.Actor{
				Name: "oncall@example.com", ARN: "arn:aws:sts::111122223333:assumed-role/admin/oncall@example.com",
				Type: "AssumedRole",
				Role: "arn:aws:iam::111122223333:role/admin", Address: "192.0.2.1", Channel: drift.ToolCLI,
				UserAgent: "aws-cli/2",
			},
			Request: `{"bucketName":"invoices","n":12345678901234567890}`, Response: `{"ok":true}`,
			Resources: []string{"arn:aws:s3:::invoices"},
		}},
		{ID: "o1", Time: at, Origin: origin(drift.ChannelWatch), Observation: &drift.Observation{
			Resource: resource, Version: 7, Generation: 2, Created: at.Add(-time.Hour), Deleting: at, Gone: true,
			Listed:       true,
			ExternalName: "invoices", ProviderConfig: "default", Account: "111122223333",
			ForProvider: `{"tags":{"a":"<1>"}}`, InitProvider: `{"acl":"private"}`, AtProvider: `{"tags":{}}`,
			Policies: []string{"Observe"}, Orphan: true, Paused: true, PollSeconds: 0.5,
			CreateAttempt: at.Add(-time.Hour),
			Ready:         drift.Condition{Status: "True", Reason: "Available", Since: at},
			Synced:        drift.Condition{Status: "False"}, Async: drift.Condition{Status: "True"},
			Missing: true,
			Writers: []drift.Writer{
				{Manager: "provider", Time: at, Status: true, Fields: []string{"forProvider.tags"}},
			},
			Markers:    map[string]string{"b": "2", "a": "1"},
			Controller: drift.Reference{APIVersion: "example.com/v1", Kind: "Storage", Namespace: "billing", Name: "s"},
		}},
		{ID: "e1", Time: at, Origin: origin(drift.ChannelWatch), Event: &drift.Event{
			Resource: resource, Name: "invoices.1", Reason: drift.ReasonUpdated, Count: 2, First: at.Add(-time.Minute),
			Last: at, Listed: true,
		}},
		{ID: "a1", Time: at, Origin: origin(drift.ChannelWatch), Ancestor: &drift.Ancestor{
			Resource: resource, Role: drift.RoleClaim, Gone: true, Listed: true, Markers: map[string]string{"a": "1"},
			Controller: drift.Reference{Name: "a"}, Claim: drift.Reference{Name: "b"},
			Composite: drift.Reference{Name: "c"}, Composition: "aws-1",
			Writers: []drift.Writer{{Manager: "argocd-controller", Time: at}}, Edited: true,
			Declared: []drift.Revision{{Repository: "https://git.example.com/infra", Path: "db"}},
			Applied:  []drift.Sync{{Sources: []drift.Revision{{Revision: "r1"}}, Started: at, Finished: at}},
			Attempt:  &drift.Sync{Started: at},
			Source:   drift.Reference{Name: "d"}, Guest: true,
			Members: []string{drift.Member("example.com", "Storage", "billing", "s")},
		}},
		{ID: "p1", Time: at, Origin: origin(drift.ChannelWatch), Prompt: &drift.Prompt{
			Resource: resource,
			PromptAnswer: drift.PromptAnswer{
				Change: "c1", Changed: at, Result: drift.PromptRefused, Reason: drift.PromptPaused,
			},
		}},
		{ID: "v1", Time: at, Origin: origin(drift.ChannelWatch), Coverage: &drift.Coverage{
			Scope: drift.Scope{
				Source: drift.SourceKubernetes, ControlPlane: "prod", GroupKind: "Bucket.s3.aws.m.upbound.io",
			},
			Span: drift.Span{From: at.Add(-time.Minute), Until: at}, Problem: "denied", Lost: true,
		}},
	}
}

// The golden file is what released collectors send. A change that needs it
// edited needs a new format.
func TestFormat1(t *testing.T) {
	golden, err := os.ReadFile("testdata/format1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	c := testCodec(t)
	messages, err := c.encode(everyKind())
	if err != nil {
		t.Fatal(err)
	}
	var (
		envelopes []string
		body      []byte
		decoded   []drift.Evidence
	)
	for _, msg := range messages {
		envelopes = append(envelopes, fmt.Sprint(msg.Subject, " ", msg.Header))
		body, err = c.decoder.DecodeAll(msg.Data, body)
		if err != nil {
			t.Fatal(err)
		}
		batch, _, err := c.decode(msg.Subject, msg.Header, msg.Data)
		if err != nil {
			t.Fatal(err)
		}
		decoded = append(decoded, batch...)
	}
	if diff := cmp.Diff([]string{
		"driftwindow.prod.evidence.cloudtrail.111122223333 map[Driftwindow-Format:[1]]",
		"driftwindow.prod.evidence.kubernetes.prod map[Driftwindow-Format:[1]]",
	}, envelopes); diff != "" {
		t.Errorf("subjects and headers:\n%s", diff)
	}
	if !bytes.Equal(golden, body) {
		t.Errorf("the lines differ from the golden file:\n%s", body)
	}
	if diff := cmp.Diff(everyKind(), decoded); diff != "" {
		t.Errorf("decoded:\n%s", diff)
	}
}

func TestCoverageFollowsWhatItCovers(t *testing.T) {
	covered := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceCloudTrail, Account: "1"}, Span: drift.Span{From: noon(), Until: noon()},
	}.Evidence(drift.ChannelS3)
	covered.ID = "coverage"
	c := testCodec(t)
	messages, err := c.encode(
		[]drift.Evidence{callIn("2", "z"), callIn("1", "y"), covered, callIn("2", "x"), callIn("1", "w")})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, msg := range messages {
		batch, _, err := c.decode(msg.Subject, msg.Header, msg.Data)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range batch {
			got = append(got, e.ID)
		}
		got = append(got, "|")
	}
	if got, want := strings.Join(got, " "), "y w | z x | coverage |"; got != want {
		t.Errorf("the messages hold %s, want %s", got, want)
	}
}

func TestUnusableMessages(t *testing.T) {
	const (
		subject = "driftwindow.prod.evidence.cloudtrail.1"
		good    = `{"id":"a","time":"2026-03-31T12:00:00Z","origin":{"collector":"prod"},"call":{"account":"1"}}` + "\n"
	)
	c := testCodec(t)
	pack := func(body string) []byte { return c.encoder.EncodeAll([]byte(body), nil) }
	edit := func(from, to string) []byte { return pack(good + strings.Replace(good, from, to, 1)) }
	for name, tc := range map[string]struct {
		format string
		data   []byte
		want   string
	}{
		"a later format":      {"2", pack(good), `the format is "2"`},
		"not compressed":      {"1", []byte(good), "decompress"},
		"cut short":           {"1", pack(good)[:40], "decompress"},
		"too large unpacked":  {"1", pack(strings.Repeat(" ", maxBodyBytes+1)), "exceeds"},
		"empty":               {"1", nil, "empty"},
		"not JSON":            {"1", pack(good + "hello\n"), "line 2"},
		"nested too deep":     {"1", edit(`"account"`, `"request":`+strings.Repeat("[", 1e5)), "depth"},
		"no fact":             {"1", edit(`"call"`, `"other"`), "0 facts"},
		"an implausible time": {"1", edit("2026", "1970"), "implausible"},
		"another's name":      {"1", edit("prod", "dev"), "belongs on the subject driftwindow.dev."},
		"another account":     {"1", edit(`"1"`, `"2"`), "cloudtrail.2"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, err := c.decode(subject, nats.Header{FormatHeader: {tc.format}}, tc.data); err == nil ||
				!strings.Contains(err.Error(), tc.want) {
				t.Errorf("want an error with %q, got %.300v", tc.want, err)
			}
		})
	}
	if batch, _, err := c.decode(subject, nats.Header{FormatHeader: {format}},
		edit(`"call"`, `"addedLater":1,"call"`)); err != nil || len(batch) != 2 {
		t.Errorf("an unknown member should be passed over: %d pieces, %v", len(batch), err)
	}
}

func TestTokens(t *testing.T) {
	for text, want := range map[string]string{
		"prod-eu_1": "prod-eu_1", "": "=", "=": "=3D", "a.b *>\n": "a=2Eb=20=2A=3E=0A", "é": "=C3=A9",
	} {
		if got := token(text); got != want {
			t.Errorf("token(%q) = %q, want %q", text, got, want)
		}
	}
	if long := strings.Repeat("a", 5000); len(token(long)) > 256 || token(long) == token(long+"a") {
		t.Errorf("long texts should give short, distinct tokens: %s", token(long))
	}
}

// Whatever a collector can encode, the reporter must be able to decode.
func FuzzWhatIsSentIsRead(f *testing.F) {
	f.Add("prod", "111122223333", `{"a":1}`)
	f.Add("a.b \xff", "\xf0\x9f\n*", "{\n\"a\": \"\xff\\ud800\"}")
	c := testCodec(f)
	f.Fuzz(func(t *testing.T, collector, account, request string) {
		e := callIn(account, "id")
		e.Origin.Collector, e.Call.Request = collector, drift.JSON(request)
		messages, _ := c.encode([]drift.Evidence{e})
		for _, msg := range messages {
			if _, _, err := c.decode(msg.Subject, msg.Header, msg.Data); err != nil {
				t.Error(err)
			}
		}
	})
}
