package bus

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A request for a prompt is one JSON object. It is worth nothing later, so no
// stream keeps it: the reporter repeats it until evidence brings the answer.
const (
	promptFormat   = "1"
	maxPromptBytes = 64 << 10
	// maxWaitingPrompts are kept for a collector that is busy, and more are dropped.
	maxWaitingPrompts = 256
)

// PromptSubject is where the collector of a control plane hears requests.
func PromptSubject(controlPlane string) string {
	return "driftwindow." + token(controlPlane) + ".prompt"
}

// RequestPrompt sends a request to whichever collector listens at present.
func (b *Bus) RequestPrompt(request drift.PromptRequest) error {
	body, err := json.Marshal(request)
	if err == nil {
		err = b.conn.PublishMsg(&nats.Msg{
			Subject: PromptSubject(request.Resource.ControlPlane), Header: nats.Header{FormatHeader: {promptFormat}},
			Data: body,
		})
	}
	if err != nil {
		return fmt.Errorf("request a prompt for %s: %w", request.Resource, Explain(err))
	}
	return nil
}

// HearPrompts hands on the valid requests about one control plane, one at a
// time, until stop is called. It outlasts a lost connection.
func (b *Bus) HearPrompts(controlPlane string, handle func(drift.PromptRequest)) (stop func(), _ error) {
	subscription, err := b.conn.Subscribe(PromptSubject(controlPlane), func(msg *nats.Msg) {
		request, err := decodePrompt(msg, controlPlane)
		if err != nil {
			b.log.Warn("ignored a request for a prompt", "error", err)
			return
		}
		handle(request)
	})
	if err == nil {
		err = subscription.SetPendingLimits(maxWaitingPrompts, maxWaitingPrompts*maxPromptBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", PromptSubject(controlPlane), err)
	}
	stop = func() { _ = subscription.Unsubscribe() } // It fails only once the connection is closed.
	// A denial shows only as the connection's last error, once the server has answered.
	flushErr := b.conn.Flush()
	last := b.conn.LastError()
	denied := errors.Is(last, nats.ErrPermissionViolation) &&
		strings.Contains(last.Error(), strconv.Quote(subscription.Subject))
	if flushErr == nil && denied {
		stop()
		return nil, fmt.Errorf("this NATS user may not subscribe to %s: allow it, or drop --prompt-group",
			subscription.Subject)
	}
	return stop, nil
}

func decodePrompt(msg *nats.Msg, controlPlane string) (request drift.PromptRequest, _ error) {
	if got := msg.Header.Get(FormatHeader); got != promptFormat {
		return request, fmt.Errorf("the format is %.20q, but this collector reads %q", got, promptFormat)
	}
	if len(msg.Data) > maxPromptBytes {
		return request, fmt.Errorf("it is larger than %d KiB", maxPromptBytes>>10)
	}
	if err := json.Unmarshal(msg.Data, &request); err != nil {
		return request, err
	}
	if request.Resource.ControlPlane != controlPlane {
		return request, fmt.Errorf("it is about the control plane %.80q", request.Resource.ControlPlane)
	}
	return request, request.Validate()
}
