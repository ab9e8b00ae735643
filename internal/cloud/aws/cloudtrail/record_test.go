package cloudtrail

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestEvidence(t *testing.T) {
	got := only(t, event("a", `"eventSource":"rds.amazonaws.com"`, `"eventName":"ModifyDBInstance"`,
		`"recipientAccountId":"777788889999"`,
		`"requestParameters": {"dBInstanceIdentifier": "db", "masterUserPassword": "hunter2", `+
			`"size": 12345678901234567890}`,
		`"responseElements": {"pendingModifiedValues": {"port": 5433}}`,
		`"resources": [{"ARN": "arn:aws:rds:::db:db"}, {"ARNPrefix": "arn:aws:s3:::"}]`)).Evidence(drift.ChannelS3)
	want := drift.Evidence{
		ID: "a", Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), Origin: drift.Origin{Channel: drift.ChannelS3},
		Call: &drift.Call{
			EventID: "a", Source: "rds.amazonaws.com", Name: "ModifyDBInstance", Account: "777788889999",
			Region: "eu-west-1",
			Actor: drift.Actor{
				Name: "oncall", ARN: "arn:aws:iam::111122223333:user/oncall", Type: "IAMUser",
				Address: "192.0.2.1", Channel: drift.ToolCLI, UserAgent: "aws-cli/2.30.0",
			},
			Request:   `{"dBInstanceIdentifier":"db","masterUserPassword":"[redacted]","size":12345678901234567890}`,
			Response:  `{"pendingModifiedValues":{"port":5433}}`,
			Resources: []string{"arn:aws:rds:::db:db"},
		}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOddRequests(t *testing.T) {
	for name, c := range map[string]struct{ recorded, want drift.JSON }{
		"omitted":          {`null`, ``},
		"in a string":      {`"{\"name\": \"a\"}"`, `{"name":"a"}`},
		"masked whole":     {`"HIDDEN_DUE_TO_SECURITY_REASONS"`, `"[redacted]"`},
		"a repeated name":  {`{"a":1,"a":[12345678901234567890]}`, `{"a":[12345678901234567890]}`},
		"half a character": {`{"a":"\ud800"}`, "{\"a\":\"\ufffd\"}"},
	} {
		if got := only(t, event("a", `"requestParameters":`+string(c.recorded))).Request; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAccountFallsBack(t *testing.T) {
	for want, file := range map[string]string{
		"777788889999": envelope(event("a", `"recipientAccountId":"777788889999"`)),
		"444455556666": envelope(event("a")),
		"111122223333": event("a"),
	} {
		if got := only(t, file).Account; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTimeSpellings(t *testing.T) {
	for _, spelled := range []string{
		"2026-03-01T11:00:00+01:00", "2026-03-01T10:00:00.000Z", "2026-03-01 10:00:00Z", "2026-03-01T10:00:00+0000",
		"2026-03-01 10:00:00 UTC",
	} {
		if got := only(t, event("a", `"eventTime":"`+spelled+`"`)).Time; got != time.Date(2026, 3, 1, 10, 0, 0, 0,
			time.UTC) {
			t.Errorf("%s: got %s", spelled, got)
		}
	}
}

func TestNamesLoseTheirAPIVersion(t *testing.T) {
	for recorded, want := range map[string]string{
		"CreateFunction20150331":       "CreateFunction",
		"AddPermission20150331v2":      "AddPermission",
		"UpdateDistribution2020_05_31": "UpdateDistribution",
		"CreateClusterV2":              "CreateClusterV2",
	} {
		if got := only(t, event("a", `"eventName":"`+recorded+`"`)).Name; got != want {
			t.Errorf("%s: got %s, want %s", recorded, got, want)
		}
	}
}

func TestWrite(t *testing.T) {
	for name, c := range map[string]struct {
		members string
		want    bool
	}{
		"a management call":          {`"readOnly":false,"eventType":"AwsApiCall","eventCategory":"Management"`, true},
		"readOnly as a string":       {`"readOnly":"false"`, true},
		"no error":                   {`"errorCode":null,"errorMessage":""`, true},
		"a late record":              {`"addendum":{"reason":"DELIVERY_DELAY"}`, true},
		"not a dry run":              {`"requestParameters":{"dryRun":false,"job":{"dryRun":true}}`, true},
		"an error of a part":         {`"responseElements":{"failed":[{"errorCode":"x"}]}`, true},
		"a verb that starts as Get":  {`"eventName":"CheckoutLicense"`, true},
		"a test that changes things": {`"eventName":"TestFailover","readOnly":false`, true},
		"a read":                     {`"readOnly":true`, false},
		"a read, as a string":        {`"readOnly":"True"`, false},
		"an old read":                {`"eventName":"BatchGetImage"`, false},
		"a search marked as a write": {`"eventName":"SearchUsers","readOnly":false`, false},
		"a failure":                  {`"errorCode":"AccessDenied"`, false},
		"a failure in the response":  {`"responseElements":{"errorCode":"Denied"}`, false},
		"a dry run":                  {`"requestParameters":{"dryRun":true}`, false},
		"a dry run in a wrapper": {
			`"eventName":"ModifyVolume","requestParameters":{"ModifyVolumeRequest":{"DryRun":"true"}}`, false,
		},
		"a data event":          {`"eventName":"PutObject","readOnly":false,"eventCategory":"Data"`, false},
		"an older data event":   {`"eventName":"PutItem","managementEvent":false`, false},
		"the oldest data event": {`"eventName":"PutObject","resources":[{"type":"AWS::S3::Object"}]`, false},
		"an amendment":          {`"addendum":{"reason":"UPDATED_DATA"}`, false},
		"a service's event":     {`"eventType":"AwsServiceEvent","readOnly":false`, false},
		"a new session": {
			`"eventSource":"sts.amazonaws.com","eventName":"AssumeRole","readOnly":false`, false,
		},
		"an insight": {`"eventName":null,"insightDetails":{"eventName":"PutBucketPolicy"}`, false},
	} {
		got := only(t, event("a", c.members))
		if got.Write != c.want || !got.Write && got.Request != "" {
			t.Errorf("%s: got write=%t with the request %q", name, got.Write, got.Request)
		}
	}
}

func TestActorNameAndRole(t *testing.T) {
	const session = `"type":"AssumedRole","arn":"arn:aws:sts::111122223333:assumed-role/Admin/oncall@example.com"`
	const issuer = `"sessionIssuer":{"arn":"arn:aws:iam::111122223333:role/sso/Admin","userName":"Admin"}`
	for name, c := range map[string]struct{ identity, name, role string }{
		"a session": {
			session + `,"sessionContext":{` + issuer + `}`, "oncall@example.com",
			"arn:aws:iam::111122223333:role/sso/Admin",
		},
		"a source identity": {
			session + `,"sessionContext":{"sourceIdentity":"dba",` + issuer + `}`, "dba",
			"arn:aws:iam::111122223333:role/sso/Admin",
		},
		"no issuer":          {session, "oncall@example.com", "arn:aws:iam::111122223333:role/Admin"},
		"no ARN":             {`"type":"AssumedRole","principalId":"ROLE:deploy"`, "deploy", ""},
		"root with an alias": {`"type":"Root","userName":"example-prod"`, "root", ""},
		"a federated user": {
			`"type":"FederatedUser","arn":"arn:aws:sts::111122223333:federated-user/dba",` +
				`"sessionContext":{"sessionIssuer":{"arn":"arn:aws:iam::111122223333:user/broker"}}`, "dba", "",
		},
		"Identity Center": {`"type":"IdentityCenterUser","accountId":"1","onBehalfOf":{"userId":"u-1"}`, "u-1", ""},
		"a service":       {`"type":"AWSService","invokedBy":"backup.amazonaws.com"`, "backup.amazonaws.com", ""},
		"another account": {`"type":"AWSAccount","principalId":"P","accountId":"444455556666"`, "444455556666", ""},
		"an odd member":   {`"accountId":1,"userName":"dba"`, "dba", ""},
		"nothing":         {``, "unknown", ""},
	} {
		if got := only(t, event("a", `"userIdentity":{`+c.identity+`}`)).Actor; got.Name != c.name ||
			got.Role != c.role {
			t.Errorf("%s: got %q as %q, want %q as %q", name, got.Name, got.Role, c.name, c.role)
		}
	}
}

func TestActorChannel(t *testing.T) {
	const terraform, console = "APN/1.0 HashiCorp/1.0 Terraform/1.9.0 " +
		"terraform-provider-aws/6.0.0", `"sessionCredentialFromConsole":"true"`
	for name, c := range map[string]struct {
		agent, members string
		want           drift.Tool
	}{
		"Upjet, with Terraform's agent": {terraform + " crossplane-provider-aws/v2.0.0", `"a":1`, drift.ToolCrossplane},
		"Terraform":                     {"aws-sdk-go/1.0 " + terraform, `"a":1`, drift.ToolTerraform},
		"CloudShell":                    {"aws-cli/2.30.0 exec-env/CloudShell", console, drift.ToolCLI},
		"the console's flag":            {"Coral/Netty", console, drift.ToolConsole},
		"the console's agent":           {"[S3Console/0.4]", `"a":1`, drift.ToolConsole},
		"the console, in old records": {
			"x", `"userIdentity":{"invokedBy":"signin.amazonaws.com"}`, drift.ToolConsole,
		},
		"a stack run from the console": {
			"x", console + `,"sourceIPAddress":"cloudformation.amazonaws.com"`, drift.ToolCloudFormation,
		},
		"a service acting for a person": {
			"x", console + `,"userIdentity":{"invokedBy":"rds.amazonaws.com"}`, drift.ToolService,
		},
		"a service-linked role": {
			"x", `"userIdentity":{"arn":"arn:aws:sts::1:assumed-role/AWSServiceRoleForECS/ecs"}`, drift.ToolService,
		},
		"an SDK": {"Boto3/1.40.0", `"a":1`, drift.ToolAPI},
	} {
		if got := only(t, event("a", `"userAgent":"`+c.agent+`"`, c.members)).Actor.Channel; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestParseLogName(t *testing.T) {
	got, ok := ParseLogName("p/AWSLogs/o-1/111122223333/CloudTrail/us-gov-west-1/2026/03/01/" +
		"111122223333_CloudTrail_us-gov-west-1_20260301T1005Z_a1.json.gz")
	if want := (LogName{"111122223333", "us-gov-west-1", time.Date(2026, 3, 1, 10, 5, 0, 0, time.UTC)}); !ok ||
		got != want {
		t.Errorf("got %v, %t", got, ok)
	}
	for _, key := range []string{
		"111122223333_CloudTrail-Digest_eu-west-1_main_eu-west-1_20260301T100500Z.json.gz",
		"111122223333_CloudTrail-Insight_eu-west-1_20260301T1005Z_a1.json.gz",
		"111122223333_CloudTrail_eu-west-1_20261301T1005Z_a1.json.gz",
		"._111122223333_CloudTrail_eu-west-1_20260301T1005Z_a1.json.gz",
	} {
		if _, ok := ParseLogName(key); ok {
			t.Errorf("%s is taken for a log", key)
		}
	}
}
