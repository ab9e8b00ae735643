package web

import (
	"fmt"
	"net/http"
)

const (
	receiptName   = "driftwindow-recorded"
	receiptFormat = "%d-%d"
	// receiptSeconds is long enough for the browser to follow a redirect.
	receiptSeconds = 60
)

// A receipt tells the list what a review of a selection did. It travels in a cookie,
// since anyone could put it in a link.
type receipt struct {
	// Kept counts the incidents whose earlier verdicts were left standing.
	Recorded, Kept int
}

func (req pageRequest) receiptCookie(r receipt) *http.Cookie {
	return &http.Cookie{ //nolint:gosec // on loopback there is no TLS
		Name: receiptName, Value: fmt.Sprintf(receiptFormat, r.Recorded, r.Kept), Path: "/incidents",
		MaxAge: receiptSeconds, HttpOnly: true, Secure: req.TLS != nil, SameSite: http.SameSiteStrictMode,
	}
}

// receipt returns the request's receipt, if it has one, and the cookie that removes it.
func (req pageRequest) receipt() (r receipt, removal *http.Cookie) {
	cookie, err := req.Cookie(receiptName)
	if err != nil {
		return receipt{}, nil
	}
	_, _ = fmt.Sscanf(cookie.Value, receiptFormat, &r.Recorded, &r.Kept) // what cannot be read is not shown
	removal = req.receiptCookie(receipt{})
	removal.MaxAge = -1
	return r, removal
}
