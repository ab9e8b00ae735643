package policy

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/cache"
)

// rateByMeaning returns what the general rules make of a field. A value with members,
// such as the parameters of a call, is as grave as the gravest of them.
func (p *Policy) rateByMeaning(s *subject) opinion {
	gravest, members := p.firstGeneral(s), s.members()
	// A member that no rule knows counts as unrated, unless a rule has rated the value as a whole.
	// In a call of unknown effect it always does, since any parameter may be the one that matters.
	countsUnrated := gravest.found.severity == "" || catalog.Key(s.field.Setting).Opaque()
	for _, member := range members {
		o := p.rateByMeaning(member)
		gravest.found, gravest.controls = moreSevere(gravest.found, o.found), append(gravest.controls, o.controls...)
		if countsUnrated {
			gravest.floor = moreSevere(gravest.floor, o.result())
		}
	}
	return gravest
}

// firstGeneral asks the general rules in their order, until one gives a severity.
func (p *Policy) firstGeneral(s *subject) (o opinion) {
	candidates := cache.GetText(p.candidates, string(s.kind+"/"+s.name), func(string) (fitting []*rule) {
		for i := range p.general {
			if p.general[i].fitsWords(s) {
				fitting = append(fitting, &p.general[i])
			}
		}
		return fitting
	})
	for _, r := range candidates {
		o.ask(r, s)
		if o.found.severity != "" {
			break
		}
	}
	return o
}

// members returns the members of the new value that differ, each as a field that is named after both.
func (s *subject) members() (all []*subject) {
	given, _ := s.after.(map[string]any)
	earlier, _ := s.before.(map[string]any)
	if s.after == true && catalog.Key(s.field.Setting).Opaque() { // what a call adds is named by its parameters
		added, _ := decode(drift.JSON(s.field.Member), false)
		given, _ = added.(map[string]any)
	}
	if len(statements(given)) > 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		member := *s
		member.field.Setting = strings.Trim(s.field.Setting, "()") + "." + name
		member.field.Member, member.name = "", nameOf(s.in.Resource, member.field.Setting, "")
		member.after, member.field.AfterKnown = given[name], !isRedacted(given[name])
		member.before, member.field.BeforeKnown = earlier[name]
		if !member.field.AfterKnown || !reflect.DeepEqual(member.before, member.after) {
			all = append(all, &member)
		}
	}
	return all
}
