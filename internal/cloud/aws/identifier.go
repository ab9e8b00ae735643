package aws

import (
	"net/url"
	"strings"
	"unicode"
)

// An identifier is a name, an ID, an ARN or a queue's URL, taken apart.
type identifier struct {
	arn, service               string
	partition, region, account string
	resourceType               string // of an ARN
	name                       string // all that follows the type
}

func parseIdentifier(text string) identifier {
	if strings.HasPrefix(text, "arn%3") {
		text, _ = url.PathUnescape(text)
	}
	if arn := strings.TrimSuffix(text, ":*"); strings.HasPrefix(arn, "arn:") && strings.Count(arn, ":") >= 5 {
		parts := strings.SplitN(arn, ":", 6)
		id := identifier{
			arn: arn, partition: parts[1], service: parts[2], region: parts[3], account: parts[4], name: parts[5],
		}
		if i := strings.IndexAny(id.name, ":/"); i > 0 {
			id.resourceType, id.name = id.name[:i], id.name[i+1:]
		}
		if i := len(id.name) - len("-AbCdEf"); id.service == "secretsmanager" && i > 0 && id.name[i] == '-' {
			id.name = id.name[:i]
		}
		if id.service == "iam" && id.resourceType != "oidc-provider" {
			id.name = id.name[strings.LastIndexByte(id.name, '/')+1:] // the path is no part of the name
		}
		return id
	}
	if strings.HasPrefix(text, "http") {
		if parts := strings.Split(text, "/"); len(parts) == 5 && isAccount(parts[3]) {
			return identifier{account: parts[3], name: parts[4]}
		}
	}
	// Route 53 takes a name with or without its last dot, and writes a wildcard in octal.
	text = strings.Replace(strings.TrimSuffix(text, "."), `\052`, "*", 1)
	return identifier{name: strings.TrimPrefix(text, "/hostedzone/")}
}

func isAccount(text string) bool { return len(text) == 12 && strings.Trim(text, "0123456789") == "" }

// short returns what all spellings of an identifier have in common.
func (id identifier) short() string {
	return strings.ToLower(lastName(strings.TrimRight(id.name, "/")))
}

// lastName returns what follows the last colon or slash.
func lastName(text string) string { return text[strings.LastIndexAny(text, ":/")+1:] }

// unique reports whether no thing of another type can have the same identifier,
// which holds for those that AWS makes up: sg-0123abcd, a UUID, a queue's URL,
// an access key.
func (id identifier) unique() bool {
	isAccessKey := len(id.name) == 20 && strings.HasPrefix(id.name, "AKIA")
	if id.arn != "" || id.account != "" || isAccessKey {
		return true
	}
	prefix, rest, _ := strings.Cut(id.name, "-")
	if len(id.name) == 36 && len(prefix) == 8 {
		prefix, rest = "", strings.ReplaceAll(id.name, "-", "")
	}
	hex := rest[strings.LastIndexByte(rest, '-')+1:]
	return len(prefix) <= 8 && len(hex) >= 17 && strings.Trim(hex, "0123456789abcdefABCDEF") == ""
}

// noun returns what an identifier's member or type is named after, in lower
// case: dBClusterIdentifier gives cluster, and log-group gives loggroup.
func noun(member string) (word string, suffixed bool) {
	word = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, member[strings.LastIndexByte(member, '.')+1:])
	for _, suffix := range []string{"identifier", "name", "arn", "url", "id"} {
		if rest, ok := strings.CutSuffix(strings.TrimSuffix(word, "s"), suffix); ok {
			return strings.TrimPrefix(rest, "db"), true
		}
	}
	return strings.TrimPrefix(word, "db"), false
}

// fits reports whether two nouns can be words for one thing: AWS's loggroup is
// the provider's group, and the provider's lbtargetgroup is AWS's targetgroup.
func fits(a, b string) bool {
	a, b = strings.TrimSuffix(a, "s"), strings.TrimSuffix(b, "s")
	return a != "" && b != "" && (strings.HasSuffix(a, b) || strings.HasSuffix(b, a))
}

// leads reports whether a noun is the first words of a kind's name, as bucket is of BucketMetric.
func leads(word, kind string) bool {
	kind = strings.TrimPrefix(kind, "DB")
	if len(word) <= 2 || len(kind) <= len(word) {
		return false
	}
	return strings.EqualFold(kind[:len(word)], word) && unicode.IsUpper(rune(kind[len(word)]))
}

// verb splits a call's name into its first word and the rest.
func verb(call string) (verb, rest string) {
	call = strings.TrimPrefix(call, "Batch")
	for i, r := range call {
		if i > 0 && unicode.IsUpper(r) {
			return call[:i], call[i:]
		}
	}
	return call, ""
}

// GlobalRegion returns the region in which global services log their calls, in
// the partition of the given region.
func GlobalRegion(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "cn-north-1"
	case strings.HasPrefix(region, "us-gov-"):
		return "us-gov-west-1"
	}
	return "us-east-1"
}
