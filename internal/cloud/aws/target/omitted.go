package target

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// withoutRequest returns what a call changed whose parameters CloudTrail left
// out. It gives nothing unless it is sure, since a wrong target would hide the
// call, and with none the call is reported as a blind spot.
func withoutRequest(c drift.Call, a action) []Target {
	found := ofParameters(c, a)
	// The ID of a new version or a rule does not say whose it is.
	if a.isPart() && !slices.ContainsFunc(found, func(t Target) bool { return isARN(t.Value) }) {
		c.Response = ""
		found = ofParameters(c, a)
	}
	if len(found) > 0 || a.makes() && !a.isPart() {
		return found
	}
	for _, arn := range c.Resources {
		if isARN(arn) && a.position(typeOf(arn)) == 0 {
			found = append(found, Target{"resources", arn})
		}
	}
	if len(found) > 1 {
		return nil
	}
	return found
}

func isARN(text string) bool { return strings.HasPrefix(text, "arn:") && strings.Count(text, ":") >= 5 }

// typeOf returns an ARN's resource type as a stem. A bucket's ARN has none.
func typeOf(arn string) string {
	parts := strings.SplitN(arn, ":", 6)
	end := strings.IndexAny(parts[5], ":/")
	if end < 0 && parts[2] == "s3" {
		return "bucket"
	}
	return singular(strings.ToLower(strings.ReplaceAll(parts[5][:max(end, 0)], "-", "")))
}
