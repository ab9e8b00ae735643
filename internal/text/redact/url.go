package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Text returns a text without the keys in its URLs. Each leaves a digest.
func Text(text string) string { return apply(text, urlKeys(text, false)) }

// Plain is Text for what is never compared, and so needs no digest.
func Plain(text string) string { return drift.WithoutDigests(Text(text)) }

// urlKeys finds the keys in the paths, queries and fragments of a text's URLs.
// The path of an identifier is left whatever it looks like.
func urlKeys(text string, identifier bool) []edit {
	var edits []edit
	for next := 0; ; {
		i := strings.Index(text[next:], "://")
		if i < 0 {
			return edits
		}
		scheme, start := text[:next+i], next+i+len("://")
		next = start
		if !isEndpointScheme(scheme) {
			continue
		}
		next = urlEnd(text, start)
		u := endpoint{text: text[:next]}
		u.path.start = until(u.text, start, "/?#")
		u.path.end = until(u.text, u.path.start, "?#")
		authority := strings.ToLower(text[start:u.path.start])
		u.host, _, _ = strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
		resource := identifier || u.namesResource()
		if !resource {
			edits = append(edits, u.pathKeys()...)
		}
		edits = append(edits, u.queryKeys(resource)...)
	}
}

// isEndpointScheme reports whether a text ends in the scheme of something that is
// called. Others, such as s3 and oci, locate a resource.
func isEndpointScheme(before string) bool {
	tail := []byte(strings.ToLower(before[max(len(before)-len("https"), 0):]))
	return endsIn(tail, "http", "https", "ws", "wss", "rtmp", "rtmps")
}

// urlEnd returns where a URL ends, without the punctuation of the text around it.
func urlEnd(text string, start int) int {
	end := until(text, start, " \t\r\n\"'`<>\\")
	// A list of URLs has a separator before the next scheme.
	if next := strings.Index(text[start:end], "://"); next >= 0 {
		if separator := strings.LastIndexAny(text[start:start+next], ",;|"); separator >= 0 {
			end = start + separator
		}
	}
	address := strings.TrimRight(text[start:end], ".,;)")
	if strings.Count(address, "]") > strings.Count(address, "[") {
		address = strings.TrimRight(strings.TrimSuffix(address, "]"), ".,;)")
	}
	return start + len(address)
}

// An endpoint is a URL that lies at the end of a text.
type endpoint struct {
	text string
	host string
	path span
}

// namesResource reports whether the path is the name of a cloud's resource or of a
// repository. Such paths may look random, grant nothing, and are matched by rules.
func (u endpoint) namesResource() bool {
	for _, service := range []string{".execute-api.", ".elb.", ".compute.", ".compute-1.", "fcm.googleapis."} {
		if strings.Contains(u.host, service) {
			return false // the path is the user's own, or a device's token
		}
	}
	if slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "dev.azure.com"}, u.host) {
		return true
	}
	under := func(domain string) bool { return u.host == domain || strings.HasSuffix(u.host, "."+domain) }
	segments := strings.Split(u.text[u.path.start:u.path.end], "/")
	queue := len(segments) == 3 && len(segments[1]) == 12 && isNumber(segments[1]) && strings.Contains(u.host, "sqs")
	issuer := startsWith(u.host, "oidc.", "token.actions.") || slices.Contains(segments, ".well-known")
	return queue || issuer || slices.ContainsFunc([]string{
		"amazonaws.com", "amazonaws.com.cn", "amazonaws.eu", "api.aws", "awsapps.com", "aws.amazon.com", "ecr.aws",
		"googleapis.com", "pkg.dev", "management.azure.com", "vault.azure.net", "windows.net", "microsoftonline.com",
		"prod-aks.azure.com",
	}, under)
}

func (u endpoint) pathKeys() []edit {
	var edits []edit
	segments := pieces(u.text, u.path, "/")
	segment := func(i int) string {
		if i < 0 || i == len(segments) {
			return ""
		}
		return u.text[segments[i].start:segments[i].end]
	}
	// What a key happens to spell says nothing of the segments after it.
	inHook, announced := startsWith(u.host, "hook", "webhook") || strings.Contains(u.host, ".webhook."), false
	for i, at := range segments {
		pagerDuty := segment(i+1) == "enqueue"
		slack := u.host == "hooks.slack.com" && i > 0
		afterNumber := inHook && isNumber(segment(i-1))
		discord := afterNumber && len(segment(i-1)) >= 10
		zapier := afterNumber && len(segment(i-1)) >= 5 && i == len(segments)-1
		telegram := strings.HasPrefix(segment(i), "bot") && strings.Contains(segment(i), ":")
		byPlace := announced || pagerDuty || slack || discord || zapier || telegram
		byShape := looksRandom(segment(i)) || inHook && !isPlainName(segment(i))
		if mayBeKey(segment(i)) && (byPlace || byShape) {
			edits, announced = append(edits, u.hide(at)), false
		} else {
			inHook, announced = inHook || announcesHook(segment(i)), announcesKey(segment(i))
		}
	}
	return edits
}

// queryKeys keeps the ID and the version of a resource, which may look random.
func (u endpoint) queryKeys(resource bool) []edit {
	var edits []edit
	for _, at := range pieces(u.text, span{u.path.end, len(u.text)}, "?&#;") {
		name, value, named := strings.Cut(u.text[at.start:at.end], "=")
		if !named || strings.Trim(value, "=") == "" {
			name, value = "", u.text[at.start:at.end]
		}
		// A presigned URL is another at each reading, so there is nothing to compare.
		presigned := startsWith(strings.ToLower(name), "x-amz-", "x-goog-")
		if presigned || !mayBeKey(value) || harmless(value) {
			continue
		}
		identifies := resource && (name == "" || endsIn(fold(nil, name), "id", "version", "ref", "arn", "name"))
		if isKeyParameter(name) || !identifies && looksRandom(value) {
			edits = append(edits, u.hide(span{at.end - len(value), at.end}))
		}
	}
	return edits
}

// hide replaces a key with its digest. The host goes into it, so that it does
// not show where else a key is used.
func (u endpoint) hide(at span) edit {
	key := u.text[at.start:at.end]
	if masked(key) {
		return edit{at, drift.Redacted}
	}
	return edit{at, digestOf("endpoint", u.host, unescaped(key)).Marker()}
}

func digestOf(parts ...string) drift.Digest {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return drift.Digest(drift.Unkeyed + hex.EncodeToString(sum[:8]))
}

// pieces splits a part of a text, and leaves out what is empty.
func pieces(text string, within span, separators string) []span {
	var found []span
	for start := within.start; start < within.end; {
		end := until(text[:within.end], start, separators)
		if end > start {
			found = append(found, span{start, end})
		}
		start = end + 1
	}
	return found
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// escapesURL reports whether a text holds a percent-encoded URL and no plain
// one, as a policy document in a response does.
func escapesURL(text string) bool { return hasEncodedURL(text) && !strings.Contains(text, "://") }

func hasEncodedURL(text string) bool {
	return strings.Contains(text, "%3A%2F%2F") || strings.Contains(text, "%3a%2f%2f")
}
