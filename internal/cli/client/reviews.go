package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Submission is one verdict on one or more incidents.
type Submission struct {
	Verdict   drift.Verdict `json:"verdict"`
	Note      string        `json:"note,omitempty"`
	Ticket    string        `json:"ticket,omitempty"`
	Reviewer  string        `json:"reviewer,omitempty"`
	Incidents []Seen        `json:"incidents"`

	Ended         time.Time `json:"ended,omitzero"`
	AcceptedUntil time.Time `json:"acceptedUntil,omitzero"`
}

// Seen names an incident as the reviewer saw it.
type Seen struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	// After is the sequence of its latest review, or 0 if it had none.
	After uint64 `json:"after"`
}

type reviewList struct {
	Reviews []drift.Review `json:"reviews"`
}

// Reviews returns an incident's reviews, oldest first.
func (c *Client) Reviews(ctx context.Context, id string) ([]drift.Review, error) {
	var answer reviewList
	err := c.get(ctx, &answer, nil, "incidents", url.PathEscape(id), "reviews")
	return answer.Reviews, err
}

// Review records a verdict on all of a submission's incidents, or on none.
func (c *Client) Review(ctx context.Context, s Submission) ([]drift.Review, error) {
	reviews, err := c.submit(ctx, s, "")
	if err == nil && len(reviews) == 0 {
		err = c.foreign("its answer has no reviews")
	}
	return reviews, err
}

// CheckReview returns why a submission would be refused, and records nothing.
func (c *Client) CheckReview(ctx context.Context, s Submission) error {
	_, err := c.submit(ctx, s, "dryRun=true")
	return err
}

func (c *Client) submit(ctx context.Context, s Submission, query string) ([]drift.Review, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return nil, errors.New("the review is not UTF-8 text: check the terminal's encoding")
	}
	target := c.base.JoinPath("api", "v1", "reviews")
	target.RawQuery = query
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from %s (%w): look whether the review was recorded before you "+
			"submit it again", c.base.Redacted(), cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode != http.StatusCreated {
		return nil, c.refusal(response.Status, body)
	}
	var answer reviewList
	if json.Unmarshal(body, &answer) != nil {
		return nil, c.foreign("its answer is not the API's JSON")
	}
	return answer.Reviews, nil
}
