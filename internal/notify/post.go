package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/driftwindow/driftwindow/internal/bus"
)

const (
	postTimeout = 15 * time.Second
	// longestRetryAfter keeps one mistaken answer from silencing a webhook.
	longestRetryAfter = time.Hour
)

// sends reports whether a notice is posted. People need no opening for an incident
// whose closing follows at once.
func (w Webhook) sends(e cloudEvent) bool { return w.Format != Slack || e.Reason != foundClosed }

// post makes one attempt. Its error holds no part of the URL or of a secret.
func (w Webhook) post(ctx context.Context, e cloudEvent) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := w.request(ctx, e)
	if err != nil {
		return err
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // The status is the answer.
	if response.StatusCode/100 == 2 {
		return nil
	}
	answer := answerError{
		status: response.StatusCode, retryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now()),
	}
	// A receiver may echo the request, so only one of Slack's codes is passed on.
	if w.Format == Slack && regexp.MustCompile(`^[a-z]+(_[a-z]+){1,5}$`).Match(body) &&
		!strings.Contains(request.URL.String(), string(body)) {
		answer.code = string(body)
	}
	return answer
}

func (w Webhook) request(ctx context.Context, e cloudEvent) (*http.Request, error) {
	address, err := w.address()
	if err != nil {
		return nil, err
	}
	encode, contentType := cloudEvent.encode, bus.CloudEventType
	if w.Format == Slack {
		encode, contentType = slackMessage, "application/json; charset=utf-8"
	}
	body, err := encode(e)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errNoURL
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "driftwindow")
	if w.Format == Slack {
		return request, nil
	}
	return request, w.sign(request.Header, e.ID, body)
}

// sign adds the headers of Standard Webhooks, with a signature by each secret.
func (w Webhook) sign(header http.Header, id string, body []byte) error {
	signers, err := w.signers()
	if err != nil {
		return err
	}
	now, signatures := time.Now(), make([]string, len(signers))
	for i, signer := range signers {
		signatures[i], err = signer.Sign(id, now, body)
		if err != nil {
			return err
		}
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}

// An answerError is an answer that is no success.
type answerError struct {
	status     int
	code       string
	retryAfter time.Duration
}

func (a answerError) Error() string {
	said := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", a.status, http.StatusText(a.status)))
	switch {
	case a.code != "":
		return said + ": " + a.code
	case a.status/100 == 3:
		return said + ": no redirect is followed, so give the webhook the new URL"
	}
	return said
}

// refuses reports whether the fault may lie with this notice, and not with the next.
func (a answerError) refuses() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusRequestEntityTooLarge ||
		a.status == http.StatusUnprocessableEntity
}

// retryAfter reads that header, which has seconds or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), longestRetryAfter)
	}
	return 0
}

// unreachable words a failed request anew. The error itself may quote the URL, its
// host, or whatever the receiver sent.
func unreachable(err error) error {
	if _, is := errors.AsType[*net.DNSError](err); is {
		return errors.New("the receiver's name cannot be resolved: check the URL")
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return errors.New("the receiver's certificate is expired, for another name or by an unknown CA: " +
			"a private CA goes in SSL_CERT_FILE")
	}
	if errno, is := errors.AsType[syscall.Errno](err); is {
		return fmt.Errorf("the receiver cannot be reached: %w", errno)
	}
	if timed, is := errors.AsType[net.Error](err); is && timed.Timeout() {
		return errors.New("the receiver did not answer in time")
	}
	return errors.New("the receiver hung up, or its answer is not valid: check the URL's scheme and port")
}
