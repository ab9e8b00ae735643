package web_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// A browser is one tab of Chromium.
type browser struct {
	tab    context.Context
	origin string

	mu sync.Mutex
	// faults are violations of the content security policy, and requests that
	// no page should make.
	faults []string
}

func newBrowser(t *testing.T, pages http.Handler) *browser {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v: run make test, or install Chromium, or set CHROMIUM to its path", err)
	}
	server := httptest.NewServer(pages)
	t.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		// Back then loads a page again, as it does for any user whose browser has dropped it.
		chromedp.Flag("disable-back-forward-cache", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	b := &browser{origin: server.URL}
	b.tab, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	t.Cleanup(cancel)
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.faults = append(b.faults, e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if path, own := strings.CutPrefix(e.Request.URL, b.origin+"/"); !own ||
			e.Type != "Document" && !strings.HasPrefix(path, "static/") {
			b.faults = append(b.faults, "a request for "+e.Request.URL)
		}
	}
}

func (b *browser) takeFaults() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults := b.faults
	b.faults = nil
	return faults
}

// load takes a step that leads to a page.
func (b *browser) load(t *testing.T, status int64, step chromedp.Action[chromedp.Void]) {
	t.Helper()
	response, err := chromedp.RunResponse(b.tab, step)
	expect.OK(t, err)
	if response.Status != status {
		t.Fatalf("%s answers %d, not %d:\n%s",
			response.URL, response.Status, status, eval[string](t, b, "document.body.innerText"))
	}
}

func (b *browser) open(t *testing.T, path string) {
	t.Helper()
	b.load(t, http.StatusOK, chromedp.Navigate(b.origin+path))
}

func (b *browser) press(t *testing.T, keys string) {
	t.Helper()
	expect.OK(t, chromedp.Do(b.tab, chromedp.KeyEvent(keys)))
}

// tabTo presses Tab until the focus is on a selector, where it must be visible.
func (b *browser) tabTo(t *testing.T, selector string) {
	t.Helper()
	for range 100 {
		b.press(t, kb.Tab)
		if eval[bool](t, b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			if eval[string](t, b, "getComputedStyle(document.activeElement).outlineStyle") == "none" {
				t.Errorf("the focus on %s cannot be seen", selector)
			}
			return
		}
	}
	t.Fatalf("Tab does not reach %s", selector)
}

func eval[T any](t *testing.T, b *browser, expression string) T {
	t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[T](expression))
	expect.OK(t, err)
	return value
}

// checkLayout checks that the page fits a phone and a small laptop, labels its controls and keeps names as text.
func (b *browser) checkLayout(t *testing.T) {
	t.Helper()
	path := eval[string](t, b, "location.pathname + location.search")
	b.unfold(t)
	for _, width := range []int64{375, 1024} {
		expect.OK(t, chromedp.Do(b.tab, chromedp.EmulateViewport(width, 800)))
		over := eval[int](t, b, "document.documentElement.scrollWidth - document.documentElement.clientWidth")
		if over > 0 {
			t.Errorf("%s is %d px too wide for %d px", path, over, width)
		}
		if broken := eval[[]string](t, b, brokenWords); len(broken) > 0 {
			t.Errorf("at %d px, the tables of %s break %q", width, path, broken)
		}
	}
	bare := eval[[]string](t, b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
		.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`)
	if len(bare) > 0 {
		t.Errorf("%s has no label for %q", path, bare)
	}
	if eval[bool](t, b, `document.querySelector("marquee, script") != null`) {
		t.Errorf("%s took text for markup", path)
	}
}

func (b *browser) unfold(t *testing.T) {
	t.Helper()
	eval[bool](t, b, `[...document.querySelectorAll("details")].every(d => d.open = true)`)
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fill(t)
	_, err := r.reviewService.Submit(access.With(t.Context(), reviewer()),
		review.Judgement{
			Verdict: drift.NeedsFollowUp, Note: markup, Reviewer: markup,
			Ticket: `https://tickets.example.com/"><marquee>`,
		},
		review.On(r.incident(t, "hostile")))
	expect.OK(t, err)
	b := newBrowser(t, r.behindGate(t))
	expect.OK(t, chromedp.Do(b.tab, chromedp.EmulateViewport(1280, 800)))

	t.Run("filtering by keyboard puts the filter in the URL", func(t *testing.T) {
		b.open(t, "/incidents")
		b.tabTo(t, "[name=q]")
		b.press(t, "oncall")
		b.tabTo(t, "summary")
		b.press(t, kb.Enter)
		for _, outcome := range []string{"reverted", "undone"} {
			b.tabTo(t, "[value="+outcome+"]")
			b.press(t, " ")
		}
		b.load(t, http.StatusOK, chromedp.KeyEvent(kb.Enter))
		b.tabTo(t, `th a[href$="sort=resource"]`)
		b.load(t, http.StatusOK, chromedp.KeyEvent(kb.Enter))
		got := eval[string](t, b,
			`[location.search, ...[...document.querySelectorAll("tbody .name")].map(a => a.innerText)].join(" ")`)
		if want := "?outcome=reverted,undone&q=oncall&sort=resource backups invoices"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})

	t.Run("reviewing by keyboard survives a refusal", func(t *testing.T) {
		b.open(t, "/incidents/"+r.ids["scratch"])
		b.tabTo(t, `[href="#review"]`)
		b.press(t, kb.Enter)
		b.tabTo(t, "[name=verdict]")
		b.press(t, kb.ArrowDown+kb.Tab+"No ticket."+kb.Tab+"OPS 7"+kb.Tab+"auditor")
		b.load(t, http.StatusUnprocessableEntity, chromedp.KeyEvent(kb.Enter))
		b.tabTo(t, "[name=ticket]") // which selects its text
		b.press(t, "https://t.example/7")
		b.load(t, http.StatusOK, chromedp.KeyEvent(kb.Enter))
		got := r.incident(t, r.ids["scratch"]).Review.Latest
		if got == nil || got.Verdict != drift.Unauthorized || got.Note != "No ticket." ||
			got.Ticket != "https://t.example/7" || got.Reviewer != "auditor" {
			t.Errorf("recorded %+v", got)
		}
	})

	t.Run("a selection is reviewed by keyboard", func(t *testing.T) {
		b.open(t, "/incidents?from=2026-03-02")
		for _, name := range []string{"backups", "invoices"} {
			b.tabTo(t, `[value="`+r.ids[name]+`"]`)
			b.press(t, " ")
		}
		b.load(t, http.StatusOK, chromedp.KeyEvent(kb.Enter))
		b.tabTo(t, "[name=verdict]")
		b.press(t, " "+strings.Repeat(kb.Tab, 3)+"auditor")
		b.load(t, http.StatusOK, chromedp.KeyEvent(kb.Enter))
		got := eval[[]string](t, b, `[...document.querySelectorAll("tbody td:last-child")].map(td => td.innerText)`)
		if want := []string{"Unauthorized", "Authorized", "Authorized"}; !slices.Equal(got, want) {
			t.Errorf("the list shows %q, want %q", got, want)
		}
	})

	t.Run("reviewing", func(t *testing.T) { r.testReviewing(t, b) })
	t.Run("the queue", func(t *testing.T) { r.testQueue(t, b) })
	t.Run("reading", func(t *testing.T) { r.testReading(t, b) })
	t.Run("an error of the API is shown as a page", func(t *testing.T) { r.testErrors(t, b) })

	t.Run("every page fits a phone, labels its controls and keeps names as text", func(t *testing.T) {
		for _, path := range []string{
			"/", "/incidents?q=marquee", "/incidents?sort=owner", "/timeline", "/coverage", "/incidents/hostile",
			"/groups", "/incidents/queue-0", "/incidents/merged", "/api/v1/exports/report.html?controlPlane=lab",
			"/incidents/" + r.ids["scratch"], "/reviews?incident=hostile&incident=merged",
		} {
			b.open(t, path)
			b.checkLayout(t)
			if strings.Contains(path, "hostile") &&
				!strings.Contains(eval[string](t, b, "document.body.innerText"), markup) {
				t.Errorf("%s does not show the name as it is", path)
			}
		}
	})

	t.Run("text stands out from its ground in light and in dark", func(t *testing.T) {
		b.open(t, "/incidents/hostile")
		var grounds []string
		for _, scheme := range []string{"light", "dark"} {
			_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			expect.OK(t, err)
			grounds = append(grounds, eval[string](t, b, "getComputedStyle(document.body).backgroundColor"))
			if faint := eval[[]string](t, b, faintText); len(faint) > 0 {
				t.Errorf("in %s, the contrast is under 4.5 for %q", scheme, faint)
			}
		}
		if grounds[0] == grounds[1] {
			t.Errorf("both schemes are on %s", grounds[0])
		}
	})

	t.Run("no page broke its policy or asked for anything foreign", func(t *testing.T) {
		if faults := b.takeFaults(); len(faults) > 0 {
			t.Errorf("%q", faults)
		}
		// The policy is in force, and a violation would have been heard.
		if eval[bool](t, b,
			`document.head.appendChild(document.createElement("script")).text = "window.ran = true", "ran" in window`) {
			t.Error("an inline script ran")
		}
		for len(b.takeFaults()) == 0 {
			eval[bool](t, b, "true") // fails at the browser's deadline
		}
	})
}

// brokenWords lists the words of ordinary length that a table spreads over two lines.
const brokenWords = `[...document.querySelectorAll("table")].flatMap(table => {
	const broken = [], texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT)
	while (texts.nextNode()) {
		for (const word of texts.currentNode.data.matchAll(/(?<=^|\s)[\w@.]{2,26}(?=\s|$)/g)) {
			const range = new Range()
			range.setStart(texts.currentNode, word.index)
			range.setEnd(texts.currentNode, word.index + word[0].length)
			if (range.getClientRects().length > 1) broken.push(word[0])
		}
	}
	return broken
})`

// faintText lists the texts whose contrast, as WCAG 2 reckons it, is under 4.5.
const faintText = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true})
	const luminance = colour => {
		canvas.fillStyle = colour
		canvas.fillRect(0, 0, 1, 1)
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
			.map(c => (c /= 255) <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
		return .2126 * r + .7152 * g + .0722 * b + .05
	}
	const ground = e => {
		const colour = getComputedStyle(e).backgroundColor
		return colour == "rgba(0, 0, 0, 0)" ? ground(e.parentElement) : colour
	}
	return [...document.querySelectorAll("body *")].filter(e => e.innerText).filter(e => {
		const ratio = luminance(getComputedStyle(e).color) / luminance(ground(e))
		return Math.max(ratio, 1 / ratio) < 4.5
	}).map(e => e.innerText.slice(0, 40))
})()`
