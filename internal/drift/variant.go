package drift

import "strings"

// VariantMark comes between the ID that a collector gave to a fact and what the
// reporter added to it, because another collector had used it for other content.
const VariantMark = "~"

// GivenID returns an evidence ID as its collector gave it.
func GivenID(id string) string {
	given, _, _ := strings.Cut(id, VariantMark)
	return given
}
