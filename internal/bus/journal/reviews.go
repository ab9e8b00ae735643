package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	reviewStream  = "DRIFTWINDOW_REVIEWS"
	reviewSubject = "driftwindow-reviews"
	reviewFormat  = "1"
	// The oldest submissions make room. They are in ClickHouse, since none is
	// followed by another before it is.
	reviewBytes = 128 << 20
)

// ErrReviewOvertaken means that another submission was appended first.
var ErrReviewOvertaken = errors.New("another review came first")

// A Submission is one review of one or more incidents. It is a single
// message, and so is recorded whole or not at all.
type Submission struct {
	// First is the sequence of the first of its reviews.
	First         uint64             `json:"first"`
	Time          time.Time          `json:"time"`
	Verdict       drift.Verdict      `json:"verdict"`
	Note          string             `json:"note,omitempty"`
	Ticket        string             `json:"ticket,omitempty"`
	Reviewer      string             `json:"reviewer"`
	Authenticated bool               `json:"authenticated"`
	Revisions     []ReviewedRevision `json:"judged"`
	Ended         time.Time          `json:"ended,omitzero"`
	AcceptedUntil time.Time          `json:"acceptedUntil,omitzero"`
}

// ReviewedRevision names a revision of an incident.
type ReviewedRevision struct {
	Incident     string `json:"incident"`
	ControlPlane string `json:"controlPlane"`
	Revision     int    `json:"revision"`
	Digest       string `json:"substance"`
}

// Reviews returns one review for each incident.
func (s Submission) Reviews() []drift.Review {
	reviews := make([]drift.Review, len(s.Revisions))
	for i, j := range s.Revisions {
		reviews[i] = drift.Review{
			Sequence: s.First + uint64(i), Time: s.Time,
			Incident: j.Incident, ControlPlane: j.ControlPlane, Revision: j.Revision, Digest: j.Digest,
			Verdict: s.Verdict, Note: s.Note, Ticket: s.Ticket, Reviewer: s.Reviewer, Authenticated: s.Authenticated,
			Ended: s.Ended, AcceptedUntil: s.AcceptedUntil,
		}
	}
	return reviews
}

// A ReviewLog puts the submissions of all replicas in one order.
type ReviewLog struct {
	bus    *bus.Bus
	stream jetstream.Stream
}

// A ReviewHead is where the log ended at some moment.
type ReviewHead struct {
	// Last is the sequence of the last review, or 0 if the stream holds none.
	Last uint64
	// These count messages, not reviews. The stream ends after the newest if it has lost some.
	oldest, newest, end uint64
}

// OpenReviewLog returns the log, after making its stream if need be.
func OpenReviewLog(ctx context.Context, b *bus.Bus) (*ReviewLog, error) {
	config := jetstream.StreamConfig{
		Name: reviewStream, Subjects: []string{reviewSubject}, MaxBytes: reviewBytes, Replicas: b.Replicas(),
		DenyDelete: true, DenyPurge: true,
	}
	if _, err := b.EnsureStream(ctx, config); err != nil {
		return nil, err
	}
	stream, err := b.JetStream().Stream(ctx, reviewStream)
	if err != nil {
		return nil, fmt.Errorf("read the NATS stream %s: %w", reviewStream, err)
	}
	return &ReviewLog{b, stream}, nil
}

// Head returns the log's present end.
func (l *ReviewLog) Head(ctx context.Context) (ReviewHead, error) {
	// A handle of its own, since Info on a shared one is a data race.
	stream, err := l.bus.JetStream().Stream(ctx, reviewStream)
	if err != nil {
		return ReviewHead{}, fmt.Errorf("read the NATS stream %s: %w", reviewStream, bus.Explain(err))
	}
	state := stream.CachedInfo().State
	head := ReviewHead{oldest: state.FirstSeq, end: state.LastSeq}
	if state.Msgs == 0 {
		return head, nil
	}
	msg, err := stream.GetLastMsgForSubject(ctx, reviewSubject)
	if err != nil {
		return ReviewHead{}, fmt.Errorf("read the NATS stream %s: %w", reviewStream, bus.Explain(err))
	}
	last, err := submissionOf(msg)
	if err != nil {
		return ReviewHead{}, err
	}
	head.newest, head.end = msg.Sequence, max(head.end, msg.Sequence)
	head.Last = last.First + uint64(len(last.Revisions)) - 1
	return head, nil
}

// Since passes on, in order, the submissions up to a head that have a review
// after the given sequence.
func (l *ReviewLog) Since(ctx context.Context, after uint64, head ReviewHead, each func(Submission) error) error {
	if head.Last <= after {
		return nil
	}
	// Bisect for the last message that begins no later than the first missing review.
	from := head.oldest
	for until := head.newest; from < until; {
		middle := until - (until-from)/2
		s, _, err := l.read(ctx, middle)
		if err != nil {
			return err
		}
		if s.First <= after+1 {
			from = middle
		} else {
			until = middle - 1
		}
	}
	for from <= head.newest {
		s, message, err := l.read(ctx, from)
		if err == nil {
			err = each(s)
		}
		if err != nil {
			return err
		}
		from = message + 1
	}
	return nil
}

// read returns the first submission from a message on, since a power cut can leave a gap.
func (l *ReviewLog) read(ctx context.Context, from uint64) (s Submission, message uint64, err error) {
	msg, err := l.stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(reviewSubject))
	if err != nil {
		return s, 0, fmt.Errorf("read message %d of the NATS stream %s: %w", from, reviewStream, bus.Explain(err))
	}
	s, err = submissionOf(msg)
	return s, msg.Sequence, err
}

func submissionOf(msg *jetstream.RawStreamMsg) (s Submission, _ error) {
	format := msg.Header.Get(bus.FormatHeader)
	err := json.Unmarshal(msg.Data, &s)
	if format != reviewFormat || err != nil || s.First == 0 || len(s.Revisions) == 0 {
		return s, fmt.Errorf("message %d of the NATS stream %s is damaged, or in the format %q of a later release",
			msg.Sequence, reviewStream, format)
	}
	return s, nil
}

// Append adds a submission if the log still ends at head, and returns
// ErrReviewOvertaken if not. After any other error it may have been added.
func (l *ReviewLog) Append(ctx context.Context, head ReviewHead, s Submission) error {
	data, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("publish a review: %w", err)
	}
	id := rand.Text()
	return l.bus.Request(ctx, "publish a review", reviewSubject, func(ctx context.Context) error {
		msg := &nats.Msg{Subject: reviewSubject, Header: nats.Header{bus.FormatHeader: {reviewFormat}}, Data: data}
		_, err := l.bus.JetStream().PublishMsg(ctx, msg, jetstream.WithMsgID(id),
			jetstream.WithExpectLastSequence(head.end))
		if !bus.LostRace(err) {
			return err
		}
		// What came first may be an earlier attempt whose acknowledgement was lost.
		next, err := l.stream.GetMsg(ctx, head.end+1)
		if err == nil && next.Header.Get(jetstream.MsgIDHeader) != id {
			return backoff.Permanent(ErrReviewOvertaken)
		}
		return err
	})
}
