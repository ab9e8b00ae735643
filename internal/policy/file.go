package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

// add reads a file's documents into the policy.
func (p *Policy) add(env environments, content string) error {
	if err := CheckNegations(content); err != nil {
		return err
	}
	named := map[string]bool{}
	sections := []string{"rules", "general", "windows", "exceptions"}
	var general []rule
	// A file's general rules are tried before those that are there.
	defer func() { p.general = append(general, p.general...) }()
	return yamldoc.Each(content, sections, func(file yamldoc.Entry) error {
		for _, section := range []struct {
			key string
			add func(*yaml.Node) error
		}{
			{"rules", func(node *yaml.Node) error { return p.addRule(&p.rules, env.rule, node, named) }},
			{"general", func(node *yaml.Node) error { return p.addRule(&general, env.rule, node, named) }},
			{"windows", p.addWindows},
			{"exceptions", func(node *yaml.Node) error { return p.addException(env.exception, node) }},
		} {
			for _, node := range file.List(section.key) {
				if err := section.add(node); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// addRule adds a rule to a list, in place of any built-in one of the same name.
func (p *Policy) addRule(list *[]rule, env *cel.Env, node *yaml.Node, named map[string]bool) error {
	e, err := yamldoc.EntryOf(node, "name", "settings", "kinds", "words", "except", "when", "severity", "risk",
		"controls")
	if err != nil {
		return err
	}
	name, nameErr := e.Get("name", true)
	severity, severityErr := e.Get("severity", len(e.List("controls")) == 0)
	risk, riskErr := e.Get("risk", false)
	applies, conditionErr := conditionOf(e, env)
	if err := cmp.Or(nameErr, severityErr, riskErr, conditionErr); err != nil {
		return err
	}
	r := rule{
		condition: applies, finding: finding{name.Text, risk.Text, drift.Severity(strings.ToLower(severity.Text))},
	}
	switch {
	case named[r.name]:
		return name.Errorf("two rules are named %q", r.name)
	case r.severity != "" && r.severity.Rank() == 0:
		return severity.Errorf("severity %q is none of %v", severity.Text, drift.Severities())
	}
	for _, node := range e.List("controls") {
		framework, id, _ := strings.Cut(yamldoc.At(node).Text, ":")
		if framework == "" || id == "" || strings.ContainsAny(framework+id, ", ") {
			return yamldoc.At(node).Errorf("control %q is not like soc2:CC8.1, with no space", node.Value)
		}
		r.controls = append(r.controls, strings.ToLower(framework)+":"+id)
	}
	named[r.name] = true
	replaced := func(old rule) bool { return old.name == r.name }
	p.rules, p.general = slices.DeleteFunc(p.rules, replaced), slices.DeleteFunc(p.general, replaced)
	*list = append(*list, r)
	return nil
}

func conditionOf(e yamldoc.Entry, env *cel.Env) (c condition, err error) {
	for _, node := range e.List("settings") {
		setting := yamldoc.At(node).Text
		if setting == "" || strings.ContainsAny(setting, "[, ") {
			return c, yamldoc.At(node).Errorf("setting %q is not like tags or s3:acl: list settings in brackets, "+
				"and test a member with field.member in when", setting)
		}
		c.settings = append(c.settings, setting)
	}
	if node := e.Values["settings"]; node != nil && c.settings == nil {
		return c, yamldoc.At(node).Errorf("settings is empty: name some, or leave it out to mean all")
	}
	var kindsErr, wordsErr, exceptErr error
	c.kinds, kindsErr = phrasesOf(e, "kinds")
	c.words, wordsErr = phrasesOf(e, "words")
	c.except, exceptErr = phrasesOf(e, "except")
	when, whenErr := e.Get("when", false)
	err = cmp.Or(kindsErr, wordsErr, exceptErr, whenErr)
	if err == nil && when.Text != "" {
		c.when, err = compile(env, when)
	}
	return c, err
}

func phrasesOf(e yamldoc.Entry, key string) (phrases []phrase, _ error) {
	for _, node := range e.List(key) {
		p, ok := parsePhrase(yamldoc.At(node).Text)
		if !ok {
			return nil, yamldoc.At(node).Errorf("%s: %q is not like access log or ^log * bucket$: "+
				"list phrases in brackets, each with a word besides enabled, status and the like", key, node.Value)
		}
		phrases = append(phrases, p)
	}
	if node := e.Values[key]; node != nil && phrases == nil {
		return nil, yamldoc.At(node).Errorf("%s is empty: name some, or leave it out", key)
	}
	return phrases, nil
}

func (p *Policy) addWindows(node *yaml.Node) error {
	var severities []string
	for _, severity := range drift.Severities() {
		severities = append(severities, string(severity))
	}
	e, err := yamldoc.EntryOf(node, severities...)
	if err != nil {
		return err
	}
	for _, severity := range severities {
		if node := e.Values[severity]; node != nil {
			window, ok := parseWindow(node.Value)
			if !ok {
				return yamldoc.At(node).Errorf("%q is not a duration such as 15m, 4h or 7d, nor none", node.Value)
			}
			p.windows[drift.Severity(severity)] = window
		}
	}
	return nil
}

// parseWindow reads a duration that may begin with days. None is zero.
func parseWindow(text string) (time.Duration, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if text == "none" {
		return 0, true
	}
	parts := regexp.MustCompile(`^(?:(\d{1,4})d)?(.*)$`).FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	days, _ := strconv.Atoi(parts[1]) // zero if there are none
	rest, err := time.ParseDuration(cmp.Or(parts[2], "0s"))
	window := time.Duration(days)*24*time.Hour + rest
	return window, err == nil && rest >= 0 && window >= time.Second
}
