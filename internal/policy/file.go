package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
)

// A scalar is a value in a policy file, with its place for errors.
type scalar struct {
	text string
	line int
	// block means that the text begins on the next line, after | or >.
	block bool
}

func (s scalar) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", s.line, fmt.Sprintf(format, args...))
}

func at(node *yaml.Node) scalar {
	return scalar{text: strings.TrimSpace(node.Value), line: node.Line, block: node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0}
}

// An entry is a YAML mapping whose keys have been checked.
type entry struct {
	scalar
	values map[string]*yaml.Node
}

// entryOf reads a mapping that may have the given keys, in any letter case.
func entryOf(node *yaml.Node, keys ...string) (entry, error) {
	e := entry{at(node), map[string]*yaml.Node{}}
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return e, e.errorf("expected lines of \"key: value\" with the keys %s", strings.Join(keys, ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := strings.ToLower(at(pair[0]).text)
		switch {
		case !slices.Contains(keys, key):
			return e, at(pair[0]).errorf("%q is none of %s", pair[0].Value, strings.Join(keys, ", "))
		case e.values[key] != nil:
			return e, at(pair[0]).errorf("%s is given twice", key)
		}
		e.values[key] = cmp.Or(pair[1].Alias, pair[1])
	}
	return e, nil
}

// list returns the items under a key. A single value is a list of one.
func (e entry) list(key string) []*yaml.Node {
	switch node := e.values[key]; {
	case node == nil || node.Tag == "!!null":
		return nil
	case node.Kind != yaml.SequenceNode:
		return []*yaml.Node{node}
	default:
		return node.Content
	}
}

// get returns the value of a key, which must be text if the key is there.
func (e entry) get(key string, required bool) (scalar, error) {
	node := e.values[key]
	switch {
	case node == nil && required:
		return scalar{}, e.errorf("%s is missing", key)
	case node == nil:
		return scalar{}, nil
	case node.Kind != yaml.ScalarNode || node.Tag == "!!null" || at(node).text == "":
		return scalar{}, at(node).errorf("%s needs one value, in quotes if it begins with a bracket", key)
	}
	return at(node), nil
}

// add reads a file's documents into the policy.
func (p *Policy) add(env environments, content string) error {
	// The parser may drop such a negation without a trace.
	if found := regexp.MustCompile(`(?im)^[^#\n]*\bwhen:\s*!`).FindStringIndex(content); found != nil {
		return scalar{line: 1 + strings.Count(content[:found[1]], "\n")}.errorf("when begins with !, which YAML takes for a tag: put it in quotes")
	}
	decoder, named := yaml.NewDecoder(strings.NewReader(content)), map[string]bool{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s; it is not valid YAML", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		file, err := entryOf(document.Content[0], "rules", "windows", "exceptions")
		if err != nil {
			return err
		}
		for _, section := range []struct {
			key string
			add func(*yaml.Node) error
		}{
			{"rules", func(node *yaml.Node) error { return p.addRule(env.rule, node, named) }},
			{"windows", p.addWindows},
			{"exceptions", func(node *yaml.Node) error { return p.addException(env.exception, node) }},
		} {
			for _, node := range file.list(section.key) {
				if err := section.add(node); err != nil {
					return err
				}
			}
		}
	}
}

// addRule adds a rule, in place of a built-in one of the same name.
func (p *Policy) addRule(env *cel.Env, node *yaml.Node, named map[string]bool) error {
	e, err := entryOf(node, "name", "settings", "when", "severity", "risk", "controls")
	if err != nil {
		return err
	}
	name, nameErr := e.get("name", true)
	severity, severityErr := e.get("severity", len(e.list("controls")) == 0)
	risk, riskErr := e.get("risk", false)
	applies, conditionErr := e.condition(env)
	if err := cmp.Or(nameErr, severityErr, riskErr, conditionErr); err != nil {
		return err
	}
	r := rule{condition: applies, finding: finding{name.text, risk.text, drift.Severity(strings.ToLower(severity.text))}}
	switch {
	case named[r.name]:
		return name.errorf("two rules are named %q", r.name)
	case r.severity != "" && r.severity.Rank() == 0:
		return severity.errorf("severity %q is none of %v", severity.text, drift.Severities())
	}
	for _, node := range e.list("controls") {
		framework, id, _ := strings.Cut(at(node).text, ":")
		if framework == "" || id == "" || strings.ContainsAny(framework+id, ", ") {
			return at(node).errorf("control %q is not like soc2:CC8.1, with no space", node.Value)
		}
		r.controls = append(r.controls, strings.ToLower(framework)+":"+id)
	}
	named[r.name] = true
	p.rules = append(slices.DeleteFunc(p.rules, func(old rule) bool { return old.name == r.name }), r)
	return nil
}

func (p *Policy) addException(env *cel.Env, node *yaml.Node) error {
	e, err := entryOf(node, "name", "settings", "when", "reason", "expires")
	if err != nil {
		return err
	}
	name, nameErr := e.get("name", true)
	reason, reasonErr := e.get("reason", true)
	expires, expiresErr := e.get("expires", true)
	applies, conditionErr := e.condition(env)
	if err := cmp.Or(nameErr, reasonErr, expiresErr, conditionErr); err != nil {
		return err
	}
	until, ok := text.ParseTime(expires.text)
	switch {
	case !ok:
		return expires.errorf("expires %q is not like 2027-03-31, with the year first, or 2027-03-31T18:00:00Z", expires.text)
	case applies.when == nil && applies.settings == nil:
		return e.errorf("exception %q would cover everything: give it settings or when", name.text)
	case slices.ContainsFunc(p.exceptions, func(old exception) bool { return old.Name == name.text }):
		return name.errorf("two exceptions are named %q", name.text)
	}
	p.exceptions = append(p.exceptions, exception{applies, drift.Exception{Name: name.text, Reason: reason.text, Expires: drift.Instant(until)}})
	return nil
}

func (e entry) condition(env *cel.Env) (c condition, err error) {
	for _, node := range e.list("settings") {
		setting := at(node).text
		if setting == "" || strings.ContainsAny(setting, "[, ") {
			return c, at(node).errorf("setting %q is not like tags or s3:acl: list settings in brackets, and test a member with field.member in when", setting)
		}
		c.settings = append(c.settings, setting)
	}
	if node := e.values["settings"]; node != nil && c.settings == nil {
		return c, at(node).errorf("settings is empty: name some, or leave it out to mean all")
	}
	when, err := e.get("when", false)
	if err == nil && when.text != "" {
		c.when, err = compile(env, when)
	}
	return c, err
}

func (p *Policy) addWindows(node *yaml.Node) error {
	var severities []string
	for _, severity := range drift.Severities() {
		severities = append(severities, string(severity))
	}
	e, err := entryOf(node, severities...)
	if err != nil {
		return err
	}
	for _, severity := range severities {
		if node := e.values[severity]; node != nil {
			window, ok := parseWindow(node.Value)
			if !ok {
				return at(node).errorf("%q is not a duration such as 15m, 4h or 7d, nor none", node.Value)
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
