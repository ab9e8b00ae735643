package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftwindow/driftwindow/internal/coverage"
)

func (p *page) providers(settings []coverage.SharedSetting) {
	if len(settings) > 0 {
		p.heading("Providers")
	}
	for _, s := range settings {
		name, value := strings.ReplaceAll(string(s.Setting), "_", " "), cmp.Or(s.Value, "unknown")
		p.hang(gap, fmt.Sprintf("%s%s: %s %s", s.ControlPlane, prefixed(", ", FirstFew(s.For)), name, value))
		if origin := SettingOrigin(s); origin != "" {
			p.hang(gap+gap, origin)
		}
		if s.Warning != "" {
			p.hang(gap+gap+"! ", s.Warning)
		}
	}
}

// SettingOrigin says where a setting's value came from, and since when it holds.
func SettingOrigin(s coverage.SharedSetting) string {
	text := map[coverage.SettingOrigin]string{
		coverage.OriginGiven: "given", coverage.OriginCluster: "read from the cluster",
		coverage.OriginLearned: "learned",
	}[s.Origin]
	if text == "" {
		return FirstFew(s.Sources)
	}
	text += prefixed(": ", FirstFew(s.Sources))
	if !s.Since.IsZero() {
		text += ", since " + Clock(s.Since)
	}
	return text
}

// FirstFew lists some names, or the first two of many with a count of the rest.
func FirstFew(names []string) string {
	const shown = 2
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
