package reporter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// logged saves a write by root in the account and region of recorded's queue.
func logged(t *testing.T, clock, service, name, members string) string {
	t.Helper()
	return saved(t, name+".json", fmt.Sprintf(`{"eventVersion":"1.11","eventID":"at-%s","eventTime":"2026-03-02T%[1]sZ",
		"eventSource":"%s.amazonaws.com","eventName":%q,"awsRegion":"eu-west-1","recipientAccountId":"111122223333",
		"readOnly":false,"userIdentity":{"type":"Root","arn":"arn:aws:iam::111122223333:root"},%s}`,
		clock, service, name, members))
}

func TestReplayDoesNotSayNoCallOfWhatCloudTrailLeftOut(t *testing.T) {
	const note = `"requestParameters":{"omitted":"true","originalSize":"149893","reason":"requestParameters too large"}`
	selectors := func(selector string) string {
		return `"requestParameters":{"trailName":"audit","eventSelectors":[` + selector + `]}`
	}
	for name, c := range map[string]struct {
		service, call, members string
		want                   drift.Attribution
		says                   string
	}{
		"selectors that take all": {"cloudtrail", "PutEventSelectors", selectors(`{}`), drift.NoCall, ""},
		"selectors without writes": {
			"cloudtrail", "PutEventSelectors", selectors(`{"readWriteType":"ReadOnly"}`),
			drift.Awaited, "leave management writes out of the trail audit",
		},
		"selectors without another service": {
			"cloudtrail", "PutEventSelectors", selectors(`{"excludeManagementEventSources":["kms.amazonaws.com"]}`),
			drift.NoCall, "leave the calls of kms out",
		},
		"no parameters": {"sqs", "SetQueueAttributes", note, drift.Awaited, "root called sqs:SetQueueAttributes"},
		"none, in IAM":  {"iam", "PutRolePolicy", `"requestParameters":null`, drift.NoCall, "iam:PutRolePolicy"},
		"none, but a new version's ID": {
			"iam", "CreatePolicyVersion", note + `,"responseElements":{"policyVersion":{"versionId":"v2"}}`,
			drift.NoCall, "iam:CreatePolicyVersion",
		},
		"none, but the resource": {
			"sqs", "SetQueueAttributes", note + `,"resources":[{"ARN":"arn:aws:sqs:eu-west-1:111122223333:orders"}]`,
			drift.Attributed, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			kube, _ := recorded(t)
			const other = `"requestParameters":{"name":"other"}`
			p := launch(t, "replay", "--kube", kube, "-o", "json", "--cloudtrail-complete",
				"--cloudtrail", logged(t, "08:00:00", "sns", "CreateTopic", other),
				"--cloudtrail", logged(t, "09:04:00", c.service, c.call, c.members),
				"--cloudtrail", logged(t, "09:08:01", "sns", "CreateTopic", other)).exits(0, "")
			notes := p.log.String()
			if got := p.only().Attribution; got != c.want {
				t.Errorf("the attribution is %s, want %s", got, c.want)
			}
			if !strings.Contains(notes, c.says) ||
				strings.Contains(notes, "CloudTrail 111122223333") != (c.says != "") {
				t.Errorf("standard error has:\n%s", notes)
			}
		})
	}
}
