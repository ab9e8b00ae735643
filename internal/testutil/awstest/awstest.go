// Package awstest is as much of AWS as a collector needs, on loopback and for
// the real SDK: STS, LookupEvents, trails, one S3 bucket and one SQS queue. It reads
// who is calling from a request's signature, and does not verify it.
package awstest

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/go-json-experiment/json"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Where the default credentials and the bucket belong.
const (
	Account = "111122223333"
	Region  = "eu-west-1"
	Bucket  = "audit-logs"
)

// An access key is KEY and its account.
var credentialScope = regexp.MustCompile(`Credential=KEY(\d{12})/\d+/([^/]+)/([^/]+)/`)

// AWS is the server.
type AWS struct {
	t       testing.TB
	url     string
	storage *s3mem.Backend
	s3      http.Handler

	mu       sync.Mutex
	rule     func(Request) *Fault
	requests []Request
	events   []Event
	trails   []Trail
	messages []*message
	lifetime time.Duration
}

// A Request is a call that the server received.
type Request struct {
	Time                    time.Time
	Account, Region, Action string
	// Subject is the role assumed, the key read or the prefix listed, and After
	// is the key after which a listing starts.
	Subject, After string
}

// A Fault is an error with which to answer.
type Fault struct {
	Status int
	Code   string
	// BucketRegion is the region that S3 redirects to.
	BucketRegion string
	// CutShort breaks the connection in the middle of a good answer instead.
	CutShort bool
}

// New starts a server, which stops with the test.
func New(t testing.TB) *AWS {
	t.Helper()
	a := &AWS{t: t, storage: s3mem.New(), lifetime: time.Hour}
	if err := a.storage.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	a.s3 = gofakes3.New(a.storage).Server()
	server := httptest.NewServer(http.HandlerFunc(a.serve))
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

// Config returns settings that point the SDK at the server.
func (a *AWS) Config() aws.Config {
	return aws.Config{
		Region:       Region,
		BaseEndpoint: &a.url,
		Credentials:  credentials.NewStaticCredentialsProvider("KEY"+Account, "secret", ""),
	}
}

// Setenv makes the same settings in the environment, in place of the user's.
func (a *AWS) Setenv() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			a.t.Setenv(name, "") // which restores it afterwards
			os.Unsetenv(name)
		}
	}
	for _, variable := range a.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		a.t.Setenv(name, value)
	}
}

// Environment returns the same settings for another process.
func (a *AWS) Environment() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + a.url, "AWS_REGION=" + Region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=KEY" + Account, "AWS_SECRET_ACCESS_KEY=secret",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Intercept has a rule see each request, one at a time, and fail those for
// which it returns a fault. It replaces the rule before; nil means none.
func (a *AWS) Intercept(rule func(Request) *Fault) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rule = rule
}

// Requests returns the calls of an action so far.
func (a *AWS) Requests(action string) []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.requests), func(r Request) bool { return r.Action != action })
}

// SessionsLast sets how long the credentials of an assumed role are good for.
func (a *AWS) SessionsLast(d time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lifetime = d
}

func (a *AWS) serve(w http.ResponseWriter, r *http.Request) {
	scope := credentialScope.FindStringSubmatch(r.Header.Get("Authorization"))
	body, err := io.ReadAll(r.Body)
	if scope == nil || err != nil {
		http.Error(w, "not a whole, signed request", http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	service := scope[3]
	call := describe(r, service, body)
	call.Account, call.Region = scope[1], scope[2]

	var fault *Fault
	a.mu.Lock()
	a.requests = append(a.requests, call)
	if a.rule != nil {
		fault = a.rule(call)
	}
	a.mu.Unlock()

	switch {
	case fault != nil && fault.CutShort:
		whole := httptest.NewRecorder()
		a.answer(whole, r, service, call, body)
		w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	case fault != nil:
		refuse(w, service, *fault)
	default:
		a.answer(w, r, service, call, body)
	}
}

func describe(r *http.Request, service string, body []byte) Request {
	call := Request{Time: time.Now()}
	query := r.URL.Query()
	switch {
	case service == "sts":
		form, _ := url.ParseQuery(string(body))
		call.Action, call.Subject = form.Get("Action"), form.Get("RoleArn")
	case service == "s3" && query.Has("list-type"):
		call.Action, call.Subject, call.After = "ListObjectsV2", query.Get("prefix"), query.Get("start-after")
	case service == "s3":
		call.Action, call.Subject = "GetObject", strings.TrimPrefix(r.URL.Path, "/"+Bucket+"/")
	default:
		target := r.Header.Get("X-Amz-Target")
		call.Action = target[strings.LastIndex(target, ".")+1:]
	}
	return call
}

func (a *AWS) answer(w http.ResponseWriter, r *http.Request, service string, call Request, body []byte) {
	switch service {
	case "s3":
		a.s3.ServeHTTP(w, r)
	case "sts":
		a.sts(w, call)
	case "cloudtrail":
		a.cloudTrail(w, call, body)
	default:
		a.sqs(r.Context(), w, call, body)
	}
}

func (a *AWS) sts(w http.ResponseWriter, call Request) {
	result := "<Account>" + call.Account + "</Account>"
	if call.Action == "AssumeRole" {
		a.mu.Lock()
		expires := time.Now().Add(a.lifetime).UTC().Format(time.RFC3339)
		a.mu.Unlock()
		result = fmt.Sprintf("<Credentials><AccessKeyId>KEY%s</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>"+
			"<SessionToken>token</SessionToken><Expiration>%s</Expiration></Credentials>",
			html.EscapeString(strings.Split(call.Subject, ":")[4]), expires)
	}
	w.Header().Set("Content-Type", "text/xml")
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>",
		html.EscapeString(call.Action), result)
}

// refuse answers with an error in the service's protocol.
func refuse(w http.ResponseWriter, service string, f Fault) {
	if f.BucketRegion != "" {
		w.Header().Set("X-Amz-Bucket-Region", f.BucketRegion)
	}
	w.WriteHeader(f.Status)
	element := "<Error><Code>" + f.Code + "</Code><Message>Refused.</Message></Error>"
	switch service {
	case "s3":
		fmt.Fprint(w, element)
	case "sts":
		fmt.Fprint(w, "<ErrorResponse>"+element+"</ErrorResponse>")
	default:
		reply(w, map[string]string{"__type": f.Code, "message": "Refused."})
	}
}

func reply(w http.ResponseWriter, value any) {
	_ = json.MarshalWrite(w, value) // The client may have left.
}
