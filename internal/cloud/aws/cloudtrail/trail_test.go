package cloudtrail

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

// event returns the record of a write. More members go last, so they override.
func event(id string, more ...string) string {
	return `{"eventVersion":"1.11","userIdentity":{"type":"IAMUser","arn":"arn:aws:iam::111122223333:user/oncall",` +
		`"accountId":"111122223333","userName":"oncall"},` +
		`"eventTime":"2026-03-01T10:00:00Z","eventSource":"s3.amazonaws.com","eventName":"PutBucketPolicy",` +
		`"awsRegion":"eu-west-1",` +
		`"sourceIPAddress":"192.0.2.1","userAgent":"aws-cli/2.30.0","requestParameters":{"bucketName":"logs"},` +
		`"responseElements":null,"requestID":"1",` +
		strings.Join(append([]string{`"eventID":"` + id + `"`}, more...), ",") + "}"
}

func read(id string) string {
	return strings.Replace(event(id, `"readOnly":true`), "PutBucketPolicy", "GetBucketPolicy", 1)
}

func logFile(records ...string) string { return `{"Records":[` + strings.Join(records, ",") + `]}` }

func envelope(record string) string {
	return `{"version":"0","detail-type":"AWS API Call via CloudTrail","detail":` + record +
		`,"account":"444455556666","resources":[]}`
}

func notification(message string) string {
	return `{"Type":"Notification","Message":` + strconv.Quote(message) + `}`
}

func subscription(messages ...string) string {
	for i, message := range messages {
		messages[i] = fmt.Sprintf(`{"id":"%d","timestamp":1,"message":%q}`, i, message)
	}
	return `{"messageType":"DATA_MESSAGE","logEvents":[` + strings.Join(messages, ",") + `]}`
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content) // A buffer cannot fail.
	_ = w.Close()
	return out.String()
}

func packedText(content string) string {
	return `"` + base64.StdEncoding.EncodeToString([]byte(zipped(content))) + `"`
}

func decodeAll(r io.Reader, opts Options) (records []Record, err error) {
	err = Decode(r, opts, func(r Record) error {
		records = append(records, r)
		return nil
	})
	return records, err
}

func only(t *testing.T, file string) Record {
	t.Helper()
	records, err := decodeAll(strings.NewReader(file), Options{})
	if err != nil || len(records) != 1 {
		t.Fatalf("got %d records and %v, want one", len(records), err)
	}
	return records[0]
}

func ids(records []Record) string {
	var all []string
	for _, r := range records {
		all = append(all, r.EventID)
	}
	return strings.Join(all, " ")
}
