package collector_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/collector"
)

// The user's name would clear a terminal, reverse a line and start a new one.
const inspectInput = `{"Records":[
{"eventID":"a","eventTime":"2026-03-01T10:00:00Z","eventSource":"rds.amazonaws.com","eventName":"ModifyDBInstance",` +
	`"awsRegion":"eu-west-1",
 "userIdentity":{"userName":"é\u009b2J\u202e\n","arn":"arn:aws:iam::111122223333:user/dba","accountId":"111122223333"},
 "requestParameters":{"dBInstanceIdentifier":"orders","masterUserPassword":"hunter2"}},
{"eventID":"b","eventTime":"2026-03-01T09:00:00Z","eventSource":"s3.amazonaws.com","eventName":"GetBucketAcl",` +
	`"readOnly":true,
 "userIdentity":{"type":"Root"},"requestParameters":{"bucketName":"logs"}}]}`

func TestInspect(t *testing.T) {
	const (
		write = `{"eventId":"a","eventTime":"2026-03-01T10:00:00Z","eventSource":"rds.amazonaws.com",` +
			`"eventName":"ModifyDBInstance","account":"111122223333","region":"eu-west-1",` +
			`"write":true,"actor":{"name":"é\u009b2J\u202e\n","arn":"arn:aws:iam::111122223333:user/dba",` +
			`"channel":"api"},"targets":["orders"]}` + "\n"
		read = `{"eventId":"b","eventTime":"2026-03-01T09:00:00Z","eventSource":"s3.amazonaws.com",` +
			`"eventName":"GetBucketAcl","account":"","region":"",` +
			`"write":false,"actor":{"name":"root","arn":"","type":"Root","channel":"api"},"targets":[]}` + "\n"
		table = `TIME (UTC)           CALL AND TARGETS                      WRITE  ACTOR                   CHANNEL
2026-03-01 10:00:00  rds:ModifyDBInstance                  yes    é\u009b2J\u202e\n       api
                       orders
2026-03-01 09:00:00  s3:GetBucketAcl                       no     root                    api
`
		summary = "2 records (1 write) in 1 file\n"
	)
	type result struct {
		Out, Err string
		Code     int
	}
	for args, want := range map[string]result{
		"-":                        {table, summary, 0},
		"- --output json":          {write + read, summary, 0},
		"- --output json --writes": {write, summary, 0},
		"- --output json no,such": {
			write + read,
			"2 records (1 write) in 2 files, of which 1 failed\ncollector: no,such: no such file or directory\n", 1,
		},
		"no,such - --output json": {
			write + read,
			"2 records (1 write) in 2 files, of which 1 failed\ncollector: no,such: no such file or directory\n", 1,
		},
	} {
		t.Run(args, func(t *testing.T) {
			var out, log strings.Builder
			streams := cli.Streams{In: strings.NewReader(inspectInput), Out: &out, Err: &log}
			code := cli.Run(t.Context(), "collector", "", &collector.CLI{}, strings.Fields("inspect "+args), streams)
			if diff := cmp.Diff(want, result{out.String(), log.String(), code}); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
