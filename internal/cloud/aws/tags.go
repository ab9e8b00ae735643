package aws

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func isTagging(action, object string) bool {
	return action == "Tag" || action == "Untag" || strings.HasPrefix(object, "Tags") ||
		strings.HasSuffix(object, "Tags")
}

// isTagged reports whether a call that tags names the resource by a type and a plain
// name, as those of Systems Manager, Route 53 and Auto Scaling do.
func (k *kind) isTagged(t target.Target, doc document.Node, id catalog.Identity) bool {
	given, _ := noun(doc.First("resourceType|tags.resourceType"))
	word, _ := noun(k.Object.Name)
	return (fits(given, word) || k.isParentNoun(given)) && k.among(id.Names, parseIdentifier(t.Value))
}

// tagging reads a call that adds or removes tags, whatever its service calls them.
func (k *kind) tagging(action string, doc document.Node, v catalog.View) catalog.Effect {
	r := k.NewReading(doc, nil)
	removing, said := slices.Contains([]string{"Untag", "Remove", "Delete"}, action), false
	for i, name := range doc.Names {
		lower, items := strings.ToLower(name), doc.Items[i].Elements()
		if !strings.Contains(lower, "tag") && lower != "keys" || isHidden(doc.Items[i].Text) {
			continue
		}
		removes := removing || strings.Contains(lower, "remove") || strings.Contains(lower, "delete")
		r.Apply(catalog.Mapping{Setting: catalog.Tags, From: name, Absent: removes})
		// To remove no tags in particular may be to remove them all.
		said = said || len(items) > 0 || !removing
	}
	if !said {
		return catalog.Effect{Inexact: true, Rest: &catalog.Write{Key: "(Tags)", Value: catalog.Unknown}}
	}
	return r.Effect(v)
}

func isHidden(text string) bool {
	return text == drift.Redacted || text == "HIDDEN_DUE_TO_SECURITY_REASONS"
}
