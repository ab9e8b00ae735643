package load

import (
	"bufio"
	"fmt"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	recordsPerTeam  = 2000
	mutatingPerTeam = 128

	providerRole = "crossplane-provider-aws"

	providerAgent = "APN/1.0 HashiCorp/1.0 Terraform terraform-provider-aws/dev aws-sdk-go-v2/1.39.0 os/linux " +
		"lang/go#1.25.1 crossplane-provider-aws/v2.1.0"
	consoleAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	cliAgent     = "aws-cli/2.31.4 md/awscrt#0.27.6 ua/2.1 os/macos#24.6.0 md/arch#arm64 lang/python#3.13.7 " +
		"cfg/retry-mode#standard md/installer#exe"
	sdkAgent = "Boto3/1.40.20 md/Botocore#1.40.20 ua/2.1 os/linux#6.1.141 lang/python#3.12.11"
)

// A session is a caller, as each of its records shows it.
type session struct{ identity, address, agent string }

func (t *team) assume(role, name, agent string) *session {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	return &session{
		agent: agent, address: fmt.Sprint("203.0.113.", 1+t.dice.IntN(250)),
		identity: fmt.Sprintf(`{"type":"AssumedRole","principalId":"AROA%[1]s:%[2]s",`+
			`"arn":"arn:aws:sts::%[3]s:assumed-role/%[4]s/%[2]s","accountId":"%[3]s","accessKeyId":"ASIA%[5]s",`+
			`"sessionContext":{"sessionIssuer":{"type":"Role","principalId":"AROA%[1]s",`+
			`"arn":"arn:aws:iam::%[3]s:role/%[4]s","accountId":"%[3]s","userName":"%[4]s"},`+
			`"attributes":{"creationDate":"%[6]s","mfaAuthenticated":"false"}}}`,
			t.letters(alphabet, 17), name, t.account, role, t.letters(alphabet, 16), second(t.start)),
	}
}

// A call is a record that is yet to be written.
type call struct {
	operation
	on      *resource
	changed bool
	by      *session
	at      time.Time
	read    bool
	refusal string
}

func (t *team) reads() int { return recordsPerTeam - len(t.calls) }

// writeTrail writes a log file: the team's calls in the order of time, among reads.
func (t *team) writeTrail(file *bufio.Writer) error {
	// Real trails are written by zlib, whose default level this one is closest to.
	compressed, err := gzip.NewWriterLevel(file, 7)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(compressed)
	separator := `{"Records":[`
	write := func(c call) {
		_, _ = w.WriteString(separator) // A failure sticks to the writer.
		t.writeRecord(w, c)
		separator = ","
	}
	calls, others := t.calls, otherReads()
	for i := range t.reads() {
		c := call{
			on: t.resources[t.dice.IntN(len(t.resources))], by: t.provider, read: true,
			at: t.start.Add(t.length / time.Duration(t.reads()) * time.Duration(i)),
		}
		c.operation = c.on.kind.read
		if t.dice.IntN(4) == 0 {
			c.operation, c.by = others[t.dice.IntN(len(others))], t.pipeline
		}
		for ; len(calls) > 0 && calls[0].at.Before(c.at); calls = calls[1:] {
			write(calls[0])
		}
		write(c)
	}
	for _, c := range calls {
		write(c)
	}
	_, _ = w.WriteString("]}")
	if err := w.Flush(); err != nil {
		return err
	}
	return compressed.Close()
}

func (t *team) writeRecord(w *bufio.Writer, c call) {
	region, response, refusal := t.region, c.on.fill(c.response, c.changed), ""
	if c.service == "iam" {
		region = "us-east-1"
	}
	if c.refusal != "" {
		response, refusal = "null",
			`"errorCode":"`+c.refusal+`","errorMessage":"A service control policy denies this call",`
	}
	fmt.Fprintf(
		w,
		`{"eventVersion":"1.11","userIdentity":%s,"eventTime":"%s","eventSource":"%s.amazonaws.com","eventName":"%s",`+
			`"awsRegion":"%s","sourceIPAddress":"%s","userAgent":"%s",`+
			`%s"requestParameters":%s,"responseElements":%s,"requestID":"%s","eventID":"%s","readOnly":%t,`+
			`"eventType":"AwsApiCall","managementEvent":true,"recipientAccountId":"%s",`+
			`"eventCategory":"Management","tlsDetails":{"tlsVersion":"TLSv1.3",`+
			`"cipherSuite":"TLS_AES_128_GCM_SHA256","clientProvidedHostHeader":"%[3]s.%[5]s.amazonaws.com"}}`,
		c.by.identity, second(c.at), c.service, c.name, region, c.by.address, c.by.agent,
		refusal, c.on.fill(c.request, c.changed), response, t.uuid(), t.uuid(), c.read, t.account)
}
