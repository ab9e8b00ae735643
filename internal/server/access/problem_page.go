package access

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// problemPages shows problem details to a browser as a page. The pages link to the API's
// exports and records, so a reader can meet any of its errors.
func problemPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !browser(r) {
			next.ServeHTTP(w, r)
			return
		}
		held := &heldProblem{ResponseWriter: w}
		next.ServeHTTP(held, r)
		if held.status != 0 {
			held.notice().show(w, held.status)
		}
	})
}

// A heldProblem keeps back an answer that is problem details, and passes on any other.
type heldProblem struct {
	http.ResponseWriter
	status int // zero unless the answer is kept back
	body   bytes.Buffer
}

func (h *heldProblem) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.Contains(h.Header().Get("Content-Type"), "json") {
		h.status = status
		return
	}
	h.ResponseWriter.WriteHeader(status)
}

func (h *heldProblem) Write(p []byte) (int, error) {
	if h.status != 0 {
		return h.body.Write(p)
	}
	return h.ResponseWriter.Write(p)
}

// Unwrap lets an export flush, and set its deadlines.
func (h *heldProblem) Unwrap() http.ResponseWriter { return h.ResponseWriter }

func (h *heldProblem) notice() notice {
	var problem struct {
		Detail string `json:"detail"`
		Errors []struct {
			Location string `json:"location"`
			Message  string `json:"message"`
		} `json:"errors"`
	}
	_ = json.Unmarshal(h.body.Bytes(), &problem) // failing which the status says what it can
	parts := []string{problem.Detail}
	for _, e := range problem.Errors {
		parts = append(parts, strings.TrimSpace(strings.TrimPrefix(e.Location, "query.")+" "+e.Message))
	}
	return notice{
		Title: "The reporter cannot do that",
		Text:  http.StatusText(h.status) + ": " + strings.Join(parts, ": ") + ".",
	}
}
