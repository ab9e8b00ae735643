package drift

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// ReviewDigest is a digest of what a reviewer judges: who changed what, for how
// long, how it ended and how severe it is. More evidence for the same facts, or a
// new ID, or the redaction of a secret, leaves it as it was.
func (i Incident) ReviewDigest() string {
	if i.KeptDigest != "" {
		return i.KeptDigest
	}
	digest := sha256.New()
	fmt.Fprintln(digest, i.Outcome, i.Severity, i.Exception != nil, i.Withdrawn, i.MoreChanges,
		i.Window.Start.Earliest.UnixMilli())
	if end := i.Window.End; end != nil {
		fmt.Fprintln(digest, "end", end.Latest.UnixMilli())
	}
	for _, change := range i.Changes {
		fmt.Fprintf(digest, "change %q %q\n", change.EventID, change.Actor.ARN)
	}
	for _, field := range i.Fields {
		fmt.Fprintf(digest, "field %q %q %q\n", field.Path, field.Desired, field.Observed)
	}
	for _, edit := range i.Edits {
		if edit.Flagged {
			fmt.Fprintf(digest, "edit %q %q\n", edit.Field, edit.Manager)
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}
