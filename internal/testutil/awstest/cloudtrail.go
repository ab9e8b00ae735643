package awstest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// An Event is a call that tags a bucket, or reads its tags. Only ID and Time
// have to be set.
type Event struct {
	ID              string
	Time            time.Time
	Account, Region string
	ReadOnly        bool
	// Role is the name of the role that was assumed.
	Role, UserAgent string
	// Body, if set, is what CloudTrail holds in place of a record.
	Body string
}

func (e Event) account() string { return cmp.Or(e.Account, Account) }
func (e Event) region() string  { return cmp.Or(e.Region, Region) }

// JSON returns the event's CloudTrail record.
func (e Event) JSON() string {
	name, role := "PutBucketTagging", cmp.Or(e.Role, "operator")
	if e.ReadOnly {
		name = "GetBucketTagging"
	}
	return cmp.Or(e.Body,
		fmt.Sprintf(`{"eventVersion":"1.11","eventID":%[1]q,"eventTime":%[2]q,"eventSource":"s3.amazonaws.com",`+
			`"eventName":%[3]q,"readOnly":%[4]t,"awsRegion":%[5]q,"recipientAccountId":%[6]q,"userAgent":%[7]q,`+
			`"eventType":"AwsApiCall","eventCategory":"Management","requestParameters":{"bucketName":"invoices"},`+
			`"userIdentity":{"type":"AssumedRole","accountId":%[6]q,`+
			`"arn":"arn:aws:sts::%[6]s:assumed-role/%[8]s/session",`+
			`"sessionContext":{"sessionIssuer":{"type":"Role","userName":%[8]q,`+
			`"arn":"arn:aws:iam::%[6]s:role/%[8]s"}}}}`,
			e.ID, e.Time.UTC().Format(time.RFC3339), name, e.ReadOnly, e.region(), e.account(),
			cmp.Or(e.UserAgent, "aws-cli/2"), role))
}

// Record makes events visible to LookupEvents, however long ago they happened.
func (a *AWS) Record(events ...Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, events...)
}

type lookupRequest struct {
	StartTime, EndTime float64
	LookupAttributes   []struct{ AttributeKey, AttributeValue string }
	NextToken          string
}

// lookupEvents answers newest first. Before each page but the first it gives an
// empty one, and it refuses a token that was made for another period.
func (a *AWS) lookupEvents(w http.ResponseWriter, call Request, body []byte) {
	const pageSize = 50
	var in lookupRequest
	if err := json.Unmarshal(body, &in); err != nil || in.EndTime < in.StartTime {
		refuse(w, "cloudtrail", Fault{Status: http.StatusBadRequest, Code: "InvalidTimeRangeException"})
		return
	}
	period := fmt.Sprint(in.StartTime, in.EndTime, in.LookupAttributes, " ")
	turn, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(in.NextToken, "0"), period))
	if err != nil {
		refuse(w, "cloudtrail", Fault{Status: http.StatusBadRequest, Code: "InvalidNextTokenException"})
		return
	}

	type element struct {
		ID     string `json:"EventId"`
		Time   int64  `json:"EventTime"`
		Record string `json:"CloudTrailEvent"`
	}
	var out struct {
		Events    []element
		NextToken string `json:",omitempty"`
	}
	found := a.lookUp(call, in)
	if turn%2 == 0 {
		first := min(len(found), turn/2*pageSize)
		for _, e := range found[first:min(len(found), first+pageSize)] {
			out.Events = append(out.Events, element{e.ID, e.Time.Unix(), e.JSON()})
		}
	}
	if turn%2 == 1 || (turn/2+1)*pageSize < len(found) {
		out.NextToken = period + strconv.Itoa(turn+1)
	}
	reply(w, out)
}

func (a *AWS) lookUp(call Request, in lookupRequest) []Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(a.events), func(e Event) bool {
		for _, filter := range in.LookupAttributes {
			if filter.AttributeKey != "ReadOnly" || filter.AttributeValue != strconv.FormatBool(e.ReadOnly) {
				return true
			}
		}
		at := float64(e.Time.Unix())
		return e.account() != call.Account || e.region() != call.Region || at < in.StartTime || at > in.EndTime
	})
	slices.SortStableFunc(found, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return found
}

// A Log is a file of a trail. Only Delivered and Suffix have to be set.
type Log struct {
	// Root is the key up to the account: AWSLogs/, or audit/AWSLogs/o-a1b2c3d4e5/.
	Root            string
	Account, Region string
	Delivered       time.Time
	// Suffix is the random part of the name.
	Suffix string
}

// Key returns where CloudTrail puts the file.
func (l Log) Key() string {
	account, region, at := cmp.Or(l.Account, Account), cmp.Or(l.Region, Region), l.Delivered.UTC()
	return fmt.Sprintf("%s%s/CloudTrail/%s/%s/%s_CloudTrail_%s_%s_%s.json.gz", cmp.Or(l.Root, "AWSLogs/"),
		account, region, at.Format("2006/01/02"), account, region, at.Format("20060102T1504Z"),
		(l.Suffix + strings.Repeat("x", 16))[:16])
}

// Deliver writes a log of one write for each ID, made a minute before the
// delivery, and returns its key.
func (a *AWS) Deliver(l Log, ids ...string) string {
	a.t.Helper()
	var records []string
	for _, id := range ids {
		records = append(records,
			Event{ID: id, Time: l.Delivered.Add(-time.Minute), Account: l.Account, Region: l.Region}.JSON())
	}
	a.Put(l.Key(), Gzip(`{"Records":[`+strings.Join(records, ",")+`]}`))
	return l.Key()
}

// Put writes any object to the bucket.
func (a *AWS) Put(key string, body []byte) {
	a.t.Helper()
	if _, err := a.storage.PutObject(Bucket, key, map[string]string{}, bytes.NewReader(body), int64(len(body)),
		nil); err != nil {
		a.t.Fatal(err)
	}
}

// Gzip compresses a text.
func Gzip(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer does not fail.
	_ = w.Close()
	return b.Bytes()
}
