package redact_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// In these, «» marks what must become the marker. All else must stay.
func secrets() map[string]string {
	return map[string]string{
		"a password": `{"dBInstanceIdentifier":"db","masterUserPassword":"«hunter2»"}`,
		"any spelling of its name": `{"DB_PASSWORD":"«a»","admin-passwd":"«b»","PGPASSWORD":"«c»","db_pass":"«d»",` +
			`"pass\u0077ord":"«e»"}`,
		"a name with an encoding": `{"userDataBase64":"«a»","privateKeyPem":"«b»","sesSmtpPasswordV4":"«c»",` +
			`"passwordWo":"«d»"}`,
		"tokens and keys": `{"authToken":"«a»","tunnel1PresharedKey":"«b»","apiKey":"«c»",` +
			`"keyMaterial":"«d»","clientSecret":"«e»"}`,
		"a secret's value": `{"secretId":"app/db","secretString":"«{\"user\":\"a\"}»",` +
			`"secretBinary":"«AAAA»"}`,
		"temporary credentials": `{"credentials":{"accessKeyId":"id","secretAccessKey":"«a»",` +
			`"sessionToken":"«b»","expiration":"soon"}}`,
		"a list of passwords":       `{"authenticationMode":{"type":"password","passwords":["«a»","«b»"]}}`,
		"user data in a block":      `{"instanceId":"i-1","userData":{"value":"«IyEvYmlu»"}}`,
		"user data as an attribute": `{"value":"«IyEvYmlu»","attribute":"userData"}`,
		"Lambda's environment": `{"environment":{"variables":{"MODE":"«true»","tableName":"«arn:aws:x»",` +
			`"EMPTY":""}}}`,
		"the same as a list": `{"environment":[{"variables":{"mode":"«fast»"}}]}`,
		"a container's environment": `{"environment":[{"name":"MODE","value":"«fast»"}],` +
			`"secrets":[{"name":"DB_PASSWORD","valueFrom":"/app/db"}]}`,
		"CodeBuild's environment": `{"environment":{"image":"ubuntu","privilegedMode":true,` +
			`"environmentVariables":[{"name":"A","value":"«b»","type":"PLAINTEXT"}]}}`,
		"an environment as a map":   `{"environment":{"REGION":"«eu»","model_path":"«/m»"}}`,
		"an environment as strings": `{"env":["MODE=«fast and loose»"]}`,
		"container definitions": `{"containerDefinitions":"[{\"image\":\"app:1\",` +
			`\"environment\":[{\"name\":\"A\",\"value\":\"«b»\"}]}]"}`,
		"stack parameters": `{"parameters":[{"parameterValue":"«a»",` +
			`"parameterKey":"DbPassword"},{"parameterKey":"Size","parameterValue":"2"}]}`,
		"Helm values": `{"set":[{"name":"auth.rootPassword","value":"«a»"},{"name":"replicas",` +
			`"value":"2"}]}`,
		"a tag, in both shapes": `{"tags":{"password":"«a»"},"tagSet":[{"key":"password","value":"«a»"}]}`,
		"headers": `{"headers":[{"name":"Authorization","value":"«a»"}],` +
			`"customHeader":[{"name":"X-Verify","value":"«b»"}]}`,
		"an SSM parameter":        `{"name":"/app/db","type":"SecureString","value":"«a»","keyId":"alias/app"}`,
		"a plain SSM parameter":   `{"type":"String","value":"«a»"}`,
		"a presigned URL by name": `{"preSignedUrl":"«https://rds.example.com/?a=b»"}`,
		"a presigned URL by shape": `{"location":"https://b.example.com/k?X-Amz-Credential=«a%2Fb»&X-Amz-Expires=60&` +
			`X-Amz-Security-Token=«c»&X-Amz-Signature=«d»"}`,
		"an Azure SAS URL": `{"uri":"https://a.example.com/c?sv=2024&sig=«a%3D»"}`,
		"a slash in a password": `{"a":"postgres://app:«k3/Zq+9/x»@db.example.com:5432/app",` +
			`"b":"https://example.com:8443/users/a@example.com"}`,
		"credentials in URLs": `{"a":"postgres://app:«p@ss»@db.example.com/app",` +
			`"b":"https://«tok»@git.example.com/r"}`,
		"a connection string": `{"dsn":"Server=db;Password=«a»;Encrypt=true"}`,
		"a command line": `{"command":["run","--password","«a»","--port","1","--token=«b»"],` +
			`"script":"login --api-key «c» --user me"}`,
		"a script":                `{"commands":["export DB_PASSWORD='«a b»'; run"]}`,
		"YAML":                    `{"values":"db:\n  password: «a b»\n  port: 5432\n"}`,
		"JSON inside other text":  `{"run":"curl -d {\"password\": \"«a»\"} example.com"}`,
		"a private key by shape":  `{"body":"«-----BEGIN EC PRIVATE KEY-----\nAAAA»"}`,
		"a bearer token by shape": `{"authorization":"«Bearer 0123456789abcdef»"}`,
		"AWS's masks": `{"a":"«HIDDEN_DUE_TO_SECURITY_REASONS»","b":"«****»","c":["«***»"],` +
			`"d":"«<sensitiveDataRemoved>»"}`,
		"Azure": `{"administratorLoginPassword":"«a»","primaryAccessKey":"«b»",` +
			`"primaryConnectionString":"«c»","customData":"«d»","appSettings":{"A":"«e»"}}`,
		"GCP": `{"metadata":{"startup-script":"«a»"},"secretData":"«b»",` +
			`"template":[{"env":[{"name":"A","value":"«c»"}]}]}`,
		"an integration's URL": `{"endpoint":"https://events.example.com/integration/«key»/enqueue"}`,
		"Slack":                `{"a":"https://hooks.slack.com/services/«T0AB»/«B0CD»/«secret»"}`,
		"Teams": `{"a":"https://x.webhook.office.com/webhookb2/«A1b2@C3d4»/IncomingWebhook/` +
			`«0f1e2d3c»/«V2ab»"}`,
		"a Teams workflow": `{"a":"https://x.logic.azure.com:443/triggers/manual/paths/` +
			`invoke?api-version=2016-06-01&sig=«ab»"}`,
		"Discord":  `{"a":"https://discord.com/api/webhooks/«123456789012345678»/«token»"}`,
		"Telegram": `{"a":"https://api.telegram.org/«bot123:abc»/sendMessage?chat_id=12"}`,
		"Google Chat": `{"a":"https://chat.googleapis.com/v1/spaces/AAAA/messages?key=«abc»&` +
			`token=«def%3D»"}`,
		"a key anywhere in a path": `{"a":"https://example.com/«9f8e7d6c5b4a3928»/ping",` +
			`"b":"wss://example.com/v3/«zQ4xT9bLw2»"}`,
		"a parameter's plain value": `{"insecureValue":"«hunter2»"}`,
		"a UUID":                    `{"a":"https://example.com/«123e4567-e89b-12d3-a456-426614174000»"}`,
		"keys of letters alone": `{"a":"https://example.com/«qwhzkdlsmvnbxcrtyupoa»/«PLANTEDKEYVALUEX»/` +
			`«aBcDeFgHiJkL»"}`,
		"a key after its name":  `{"a":"https://example.com/trigger/door/with/key/«open»"}`,
		"a phrase after a hook": `{"a":"https://example.com/webhook/«correct-horse-battery»"}`,
		"keys in a query": `{"a":"https://example.com/run?code=«abc»&k=«zQ4xT9bLw2»&` +
			`page=2#«9f8e7d6c5b4a3928»"}`,
		"a key behind API Gateway": `{"a":"https://a1.execute-api.eu-west-1.amazonaws.com/prod/«9f8e7d6c5b4a3928»"}`,
		"a load balancer's path":   `{"a":"https://a1.eu-west-1.elb.amazonaws.com/«zQ4xT9bLw2»"}`,
		"URLs in a list": `{"a":"see (https://a.example.com/«zQ4xT9bLw2»,https://b.example.com/` +
			`«zQ4xT9bLw2»)."}`,
		"a URL as a member's name": `{"https://example.com/«zQ4xT9bLw2»":"on"}`,
		"a URL in a document":      `{"a":"{\"url\":\"https://example.com/«zQ4xT9bLw2»\"}"}`,
		"Zapier":                   `{"a":"https://hooks.zapier.com/hooks/catch/«123456»/«bqwxkzp»/"}`,
		"a webhook of CodeBuild": `{"payloadUrl":"https://codebuild.eu-west-1.amazonaws.com/` +
			`webhooks?t=«zQ4xT9bLw2»&v=1"}`,
		"a device's push address": `{"a":"https://fcm.googleapis.com/fcm/send/«zQ4xT9bLw2»"}`,
		"plain keys in a query":   `{"a":"https://example.com/auth/login?auth=«abc»&access_code=«def»"}`,
		"a token as the user":     `{"a":"HTTPS://«tok»@example.com","b":"wss://«tok»@example.com"}`,
		"a Git URL":               `{"module":"git::https://git.example.com/«zQ4xT9bLw2»/infra.git?ref=v1"}`,
		"white space is kept":     "{ \"a\" : 1.50 ,\n \"token\" : \"«a»\" }",
	}
}

func settings() map[string]string {
	return map[string]string{
		"identifiers": `{"kmsKeyId":"k","secretId":"s","secretArn":"a","accessKeyId":"i","keyName":"n",` +
			`"creationToken":"c","clientToken":"t"}`,
		"settings about secrets": `{"httpTokens":"required","minimumPasswordLength":14,` +
			`"manageMasterUserPassword":true,"passwordReusePrevention":5,"allowUsersToChangePassword":"false"}`,
		"tags": `{"tagKeys":["password"],"tags":[{"key":"Environment","value":"prod"}],` +
			`"labels":{"env":"prod"}}`,
		"a tag resource": `{"key":"team","value":"data","resourceId":"i-1"}`,
		"references": `{"passwordSecretRef":{"name":"db","namespace":"app","key":"password"},` +
			`"secretKeyRef":[{"secret":"db","version":"1"}]}`,
		"a managed secret":      `{"masterUserSecret":[{"kmsKeyId":"k","secretArn":"a","secretStatus":"active"}]}`,
		"a role as credentials": `{"credentials":"arn:aws:iam::111122223333:role/api"}`,
		"a policy": `{"bucketPolicy":{"Statement":[{"Action":"*",` +
			`"Condition":{"StringEquals":{"aws:ResourceTag/secret":"yes"}}}]}}`,
		"a policy in a string": `{"policy":"{\n \"Statement\": [{\"Action\": \"secretsmanager:GetSecretValue\", ` +
			`\"Condition\": {\"Null\": {\"sts:Token\": \"x\"}}}]}"}`,
		"an encoded policy":      `{"assumeRolePolicyDocument":"%7B%22Statement%22%3A%5B%5D%7D"}`,
		"a method's protection":  `{"authorization":"AWS_IAM","apiKeyRequired":true}`,
		"token lifetimes":        `{"tokenValidityUnits":{"accessToken":"hours","refreshToken":"days"}}`,
		"database parameters":    `{"parameter":[{"name":"password_encryption","value":"md5"}]}`,
		"a firewall's variables": `{"ruleVariables":{"ipSets":{"HOME_NET":{"definition":["10.0.0.0/8"]}}}}`,
		"public keys":            `{"publicKey":"ssh-ed25519 AAAA","publicKeyMaterial":"AAAA"}`,
		"addresses with a user": `{"a":"ssh://git@git.example.com/r",` +
			`"b":"https://example.com/oncall@example.com?page=2"}`,
		"prose":                `{"description":"Basic rotation of the secret: monthly"}`,
		"nothing to hide":      `{"password":"","token":null,"secrets":[]}`,
		"no document":          ``,
		"a string like a list": `{"name":"[prod] api"}`,
		"a queue's URL":        `{"id":"https://sqs.eu-west-1.amazonaws.com/111122223333/9f8e7d6c5b4a3928"}`,
		"a queue elsewhere":    `{"queueUrl":"http://127.0.0.1:4566/111122223333/9f8e7d6c5b4a3928"}`,
		"an issuer of EKS": `{"a":"https://oidc.eks.eu-west-1.amazonaws.com/id/` +
			`9F8E7D6C5B4A39289F8E7D6C5B4A3928"}`,
		"another issuer": `{"issuerUrl":"https://login.example.com/oauth2/aus9f8e7d6c5b4a39"}`,
		"an OIDC provider": `{"url":"https://login.example.com/9f8e7d6c5b4a3928",` +
			`"clientIDList":["sts.amazonaws.com"]}`,
		"objects and images": `{"a":"https://b.s3.amazonaws.com/9f8e7d6c5b4a3928.zip",` +
			`"b":"s3://b/9f8e7d6c5b4a3928"}`,
		"an object's version": `{"a":"https://b.s3.amazonaws.com/k?versionId=9f8e7d6c5b4a3928"}`,
		"a registry": `{"a":"https://111122223333.dkr.ecr.eu-west-1.amazonaws.com/v2/app/blobs/` +
			`9f8e7d6c5b4a3928"}`,
		"an ARN":                  `{"a":"arn:aws:iam::111122223333:oidc-provider/login.example.com/9f8e7d6c5b4a3928"}`,
		"other clouds' resources": `{"a":"https://www.googleapis.com/compute/v1/projects/123456789012345678"}`,
		"named paths": `{"a":"https://example.com/oauth2/targetHttpsProxies/route53/` +
			`infra-7f3a9c2b.git?v=2026-01-31"}`,
		"repositories": `{"a":"https://dev.azure.com/acme/PlatformEngineering2024/_git/infra",` +
			`"b":"https://github.com/acme/webhook-service/tree/Main?ref=9f8e7d6c5b4a3928"}`,
		"names with capitals": `{"a":"https://example.com/Payments-Service-Production/DescribeLoadBalancers/` +
			`README_FIRST.md"}`,
		"named hooks": `{"a":"https://example.com/webhooks/v2/github",` +
			`"b":"https://example.com/hooks/{id}/key/${KEY}"}`,
		"a bypass is no password": `{"networkRules":{"bypass":"AzureServices"}}`,
	}
}

func planted(marked string) (in, want drift.JSON) {
	for i, part := range strings.FieldsFunc(marked, func(r rune) bool { return r == '«' || r == '»' }) {
		in += drift.JSON(part)
		if i%2 == 1 {
			part = drift.Redacted
		}
		want += drift.JSON(part)
	}
	return in, want
}

func TestSecretsGo(t *testing.T) {
	for name, marked := range secrets() {
		t.Run(name, func(t *testing.T) {
			in, want := planted(marked)
			if got := drift.WithoutDigests(string(redact.JSON(in))); got != string(want) {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		})
	}
}

func TestSettingsStay(t *testing.T) {
	for name, in := range settings() {
		t.Run(name, func(t *testing.T) {
			if got := redact.JSON(drift.JSON(in)); got != drift.JSON(in) {
				t.Errorf("\n got %s\nwant %s", got, in)
			}
		})
	}
}

func TestOtherValuesBecomeTheMarker(t *testing.T) {
	for name, c := range map[string]struct{ in, want drift.JSON }{
		"a number": {`{"password":1234}`, `{"password":"[redacted]"}`},
		"a Kubernetes Secret": {
			`{"manifest":{"data":{"username":"YQ=="},"kind":"Secret"}}`,
			`{"manifest":{"data":"[redacted]","kind":"Secret"}}`,
		},
		"broken JSON":     {`{"password":"a`, `"[redacted]"`},
		"text after JSON": {`{} password`, `"[redacted]"`},
	} {
		if got := redact.JSON(c.in); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoNumberOfQuotesHidesASecret(t *testing.T) {
	text := `{"password":"hunter2"}`
	for layers := range 10 {
		if got := redact.JSON(drift.JSON(text)); strings.Contains(string(got), "hunter2") {
			t.Errorf("under %d layers: got %s", layers, got)
		}
		text = `{"held":` + strconv.Quote(text) + `}`
	}
}

func TestCallNamesItsSecret(t *testing.T) {
	const request = `{"name":"/app/db","value":"hunter2"}`
	for name, want := range map[string]drift.JSON{
		"PutParameter":      `{"name":"/app/db","value":"[redacted]"}`,
		"CreateApiKey":      `{"name":"/app/db","value":"[redacted]"}`,
		"PutAccountSetting": request,
	} {
		if got := redact.Call(drift.Call{Name: name, Request: request, Response: request}); got.Request != want ||
			got.Response != want {
			t.Errorf("%s: got %s and %s, want %s", name, got.Request, got.Response, want)
		}
	}
}

func TestRedactingTwiceChangesNothing(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"password", "--token", "sig", "a", "=", ": ", `":`, " ", "\n", `"`, "'", `\`, "&", "https://", ":", "@", "/",
		"{", "}", "[", "]",
		"Bearer ", "0123456789abcdef", "***", "true", "arn:aws", `{"env":["A=b"]}`,
		"?", "hook", "key", ",", ".", "%3A%2F%2F", "https",
	}
	for range 20000 {
		var text strings.Builder
		for range 1 + dice.IntN(9) {
			text.WriteString(pieces[dice.IntN(len(pieces))])
		}
		in := drift.JSON(`{"a":` + strconv.Quote(text.String()) + `,"env":[` + strconv.Quote(text.String()) + `]}`)
		if once := redact.JSON(in); redact.JSON(once) != once {
			t.Errorf("%s\n once %s\ntwice %s", in, once, redact.JSON(once))
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, marked := range secrets() {
		in, _ := planted(marked)
		f.Add(string(in))
	}
	for _, in := range settings() {
		f.Add(in)
	}
	f.Fuzz(func(t *testing.T, in string) {
		once := redact.JSON(drift.JSON(in))
		if jsontext.Value(in).IsValid() && !jsontext.Value(once).IsValid() {
			t.Errorf("not JSON any more: %s", once)
		}
		if twice := redact.JSON(once); twice != once {
			t.Errorf("not idempotent:\n once %s\ntwice %s", once, twice)
		}
	})
}

// BenchmarkNoSecret sets the usual case beside the cost of reading its JSON at all.
func BenchmarkNoSecret(b *testing.B) {
	const spec = `{"allocatedStorage":100,"arn":"arn:aws:rds:eu-west-1:111122223333:db:orders",` +
		`"backupRetentionPeriod":7,` +
		`"dbSubnetGroupName":"private","deletionProtection":true,"engine":"postgres","engineVersion":"17.2",` +
		`"instanceClass":"db.m7g.large",` +
		`"kmsKeyId":"arn:aws:kms:eu-west-1:111122223333:key/1","manageMasterUserPassword":true,` +
		`"publiclyAccessible":false,"region":"eu-west-1",` +
		`"tags":{"crossplane-kind":"instance.rds.aws.upbound.io","crossplane-name":"orders","team":"data"},` +
		`"vpcSecurityGroupIds":["sg-1","sg-2"]}`
	b.Run("redact", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			redact.JSON(spec)
		}
	})
	b.Run("validate", func(b *testing.B) {
		for b.Loop() {
			jsontext.Value(spec).IsValid()
		}
	})
}
