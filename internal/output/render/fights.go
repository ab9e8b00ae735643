package render

import (
	"fmt"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Round says which round of which series an incident is.
func Round(r drift.Repeat) string {
	if r.Fight {
		return fmt.Sprintf("round %d of the fight that began with incident %s", r.Round, r.Of)
	}
	return "the same change as incident " + r.Of + ", soon after its revert"
}

func (p *page) fights(fights []drift.Fight) {
	if len(fights) > 0 {
		p.heading(Count(len(fights), "fight") + ": automation keeps making a change that the provider reverts")
	}
	for _, f := range fights {
		said := fmt.Sprintf("%s: %s over %s", place(f.Resource), Count(f.Rounds, "round"), strings.Join(f.Fields, ", "))
		if f.Actor != "" {
			said += " with " + f.Actor
		}
		said += fmt.Sprintf(", from %s to %s", Clock(f.First), Clock(f.Last))
		if f.Ongoing {
			said += " and ongoing"
		}
		p.hang(gap, said)
		p.hang(gap+gap+"rounds  ", fmt.Sprintf("%s severity; list them with --fight %s", f.Severity, f.ID))
	}
}
