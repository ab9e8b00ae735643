package access

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Problem answers with problem details (RFC 9457), as the API's routes do.
func Problem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	// Fails only if the client has left.
	_ = json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), struct {
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, detail})
}

// A notice is a page for a request that is refused. It loads nothing, since its reader
// may not be let in. Without SignIn it leads to the overview.
type notice struct{ Title, Text, SignIn string }

const (
	noticeStyle = `:root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;` +
		`max-width:34rem;margin:18vh auto;padding:0 1.25rem;overflow-wrap:anywhere}h1{font-size:1.5rem}`
	noticePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s · Driftwindow</title>
<style>%[4]s</style>
<main>
<h1>%[1]s</h1>
<p>%[2]s</p>
<p><a href="%[3]s">%[5]s</a></p>
</main>
</html>
`
)

func (n notice) show(w http.ResponseWriter, status int) {
	style := sha256.Sum256([]byte(noticeStyle))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; base-uri 'none'; "+
		"form-action 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	link, label := n.SignIn, "Sign in to Driftwindow"
	if link == "" {
		link, label = "/", "Go to the overview"
	}
	fmt.Fprintf(w, noticePage, html.EscapeString(n.Title), html.EscapeString(n.Text), html.EscapeString(link),
		noticeStyle, label)
}
