package awstest

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// The queue's settings, short so that tests need not wait.
const (
	visibilityTimeout = 300 * time.Millisecond
	emptyReceive      = 20 * time.Millisecond
)

type message struct {
	id, body    string
	hiddenUntil time.Time
}

// QueueURL returns the address of the queue.
func (a *AWS) QueueURL() string { return a.url + "/" + Account + "/cloudtrail" }

// Send puts messages in the queue.
func (a *AWS) Send(bodies ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, body := range bodies {
		a.messages = append(a.messages, &message{id: rand.Text(), body: body})
	}
}

// Queued returns the messages that have not been deleted.
func (a *AWS) Queued() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var bodies []string
	for _, m := range a.messages {
		bodies = append(bodies, m.body)
	}
	return bodies
}

func (a *AWS) sqs(ctx context.Context, w http.ResponseWriter, call Request, body []byte) {
	var in struct {
		QueueURL            string `json:"QueueUrl"`
		MaxNumberOfMessages int
		Entries             []struct{ ReceiptHandle string }
	}
	if err := json.Unmarshal(body, &in); err != nil || in.QueueURL != a.QueueURL() {
		refuse(w, "sqs", Fault{Status: http.StatusBadRequest, Code: "QueueDoesNotExist"})
		return
	}
	switch call.Action {
	case "ReceiveMessage":
		messages := a.receive(in.MaxNumberOfMessages)
		if len(messages) == 0 {
			select {
			case <-ctx.Done():
			case <-time.After(emptyReceive):
			}
		}
		reply(w, map[string]any{"Messages": messages})
	case "DeleteMessageBatch":
		a.mu.Lock()
		for _, entry := range in.Entries {
			a.messages = slices.DeleteFunc(a.messages, func(m *message) bool { return m.id == entry.ReceiptHandle })
		}
		a.mu.Unlock()
		reply(w, struct{}{})
	default: // GetQueueAttributes, of a queue without a redrive policy
		reply(w, struct{}{})
	}
}

func (a *AWS) receive(limit int) []map[string]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var messages []map[string]string
	for _, m := range a.messages {
		if now := time.Now(); len(messages) < limit && now.After(m.hiddenUntil) {
			m.hiddenUntil = now.Add(visibilityTimeout)
			messages = append(messages, map[string]string{
				"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body,
				"MD5OfBody": fmt.Sprintf("%x", md5.Sum([]byte(m.body))),
			})
		}
	}
	return messages
}
