package aws

import (
	"context"
	"crypto/md5"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// TrailQueuePath follows a Server's address in the URL of the queue to which an
// EventBridge rule sends the account's writes.
const TrailQueuePath = "/" + Account + "/cloudtrail"

const visibilityTimeout = 30 * time.Second

// A message is a write on its way through the queue.
type message struct {
	id, body string
	visible  time.Time
}

// A trailQueue is guarded by its Server's lock.
type trailQueue struct {
	messages []*message
	// forwarded is the serial number of the last call that the rule has seen.
	forwarded int
}

type sqsInput struct {
	QueueURL                             string `json:"QueueUrl"`
	MaxNumberOfMessages, WaitTimeSeconds int
	Entries                              []struct{ ReceiptHandle string }
}

func (s *Server) sqs(w http.ResponseWriter, r *http.Request, action string) {
	var q sqsInput
	switch {
	case json.UnmarshalRead(r.Body, &q) != nil:
		refuse(w, "SerializationException")
	case !strings.HasSuffix(q.QueueURL, TrailQueuePath):
		refuse(w, "QueueDoesNotExist")
	case action == "ReceiveMessage":
		answer(w, http.StatusOK, object{"Messages": s.longPoll(r.Context(), q)})
	case action == "DeleteMessageBatch":
		s.mu.Lock()
		for _, entry := range q.Entries {
			s.queue.messages = slices.DeleteFunc(s.queue.messages, func(m *message) bool {
				return m.id == entry.ReceiptHandle
			})
		}
		s.mu.Unlock()
		answer(w, http.StatusOK, object{})
	case action == "GetQueueAttributes":
		answer(w, http.StatusOK, object{})
	default:
		refuse(w, "UnknownOperationException")
	}
}

// longPoll returns as soon as there is a message, as SQS does.
func (s *Server) longPoll(ctx context.Context, q sqsInput) []object {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(q.WaitTimeSeconds)*time.Second)
	defer cancel()
	s.mu.Lock()
	s.traffic.Receives++
	s.mu.Unlock()
	for {
		if messages := s.receive(max(q.MaxNumberOfMessages, 1)); len(messages) > 0 {
			return messages
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) receive(limit int) []object {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forward()
	var received []object
	for _, m := range s.queue.messages {
		if now := time.Now(); len(received) < limit && !now.Before(m.visible) {
			m.visible = now.Add(visibilityTimeout)
			received = append(received, object{
				"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body,
				"MD5OfBody": fmt.Sprintf("%x", md5.Sum([]byte(m.body))),
			})
		}
	}
	return received
}

// forward queues the writes made since it last did, in EventBridge's envelope.
func (s *Server) forward() {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	first, _ := slices.BinarySearchFunc(s.cloud.calls, s.queue.forwarded+1, func(call Call, serial int) int {
		return call.serial - serial
	})
	for _, call := range s.cloud.calls[first:] {
		if !call.Write {
			continue
		}
		body, _ := json.Marshal(object{ // The record has been encoded once already.
			"version": "0", "id": newUUID(), "detail-type": "AWS API Call via CloudTrail",
			"source":  "aws." + call.Service,
			"account": Account, "time": call.Time.Format(time.RFC3339), "region": call.Region, "resources": []string{},
			"detail": jsontext.Value(call.record),
		})
		s.queue.messages = append(s.queue.messages,
			&message{id: newUUID(), body: string(body), visible: call.Time.Add(s.opts.Delay)})
	}
	s.queue.forwarded = s.cloud.made
}
