package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A move is the direction in which a setting changed, whatever the type of its values.
type move string

const (
	// turnedOn and turnedOff are those of a switch. To be removed, or set to zero, is to be turned off.
	turnedOn  move = "on"
	turnedOff move = "off"
	// set means that there was no value, and that the new one is no switch.
	set move = "set"
	// raised and lowered are those of a number, and of a list that only gained or only lost items.
	raised  move = "up"
	lowered move = "down"
	changed move = "changed"
)

// switchOf reads a value as a switch, and reports whether it is one.
func switchOf(value any) (on, ok bool) {
	switch value := value.(type) {
	case nil:
		return false, true
	case bool:
		return value, true
	case float64:
		return false, value == 0
	case string:
		switch strings.ToLower(value) {
		case "enabled", "enable", "on", "yes", "active", "running", "required", "require", "enforced", "enforce",
			"signing":
			return true, true
		case "", "disabled", "disable", "off", "no", "none", "inactive", "stopped", "suspended", "paused",
			"user_paused", "cancelled", "optional", "not_signing":
			return false, true
		}
	}
	return false, false
}

func isWordForOff(value any) bool {
	word, _ := value.(string)
	on, ok := switchOf(word)
	return word != "" && ok && !on
}

// switches counts the switches of a value that are on, and reports whether it holds nothing else.
// A list of them is one setting of several blocks.
func switches(value any) (on int, only bool) {
	for _, item := range items(value) {
		isOn, ok := switchOf(item)
		if !ok {
			return 0, false
		}
		if isOn {
			on++
		}
	}
	return on, true
}

// move reads a setting such as disableLogging as the opposite of what it names.
func (s *subject) move() move {
	m := moveOf(s.before, s.after, s.field.BeforeKnown)
	leaf := s.field.Setting[strings.LastIndex(s.field.Setting, ".")+1:]
	_, isSwitch := switches(s.before)
	negated := isSwitch && slices.ContainsFunc(split(leaf), negates)
	switch {
	case negated && m == turnedOn:
		return turnedOff
	case negated && m == turnedOff:
		return turnedOn
	}
	return m
}

func moveOf(before, after any, beforeKnown bool) move {
	wereOn, wereSwitches := switches(before)
	areOn, areSwitches := switches(after)
	switch {
	case isWordForOff(before) && isWordForOff(after):
		return changed // from OFF to OPTIONAL takes nothing away
	case areSwitches && (areOn == 0 || areOn < wereOn):
		return turnedOff
	case areSwitches && (areOn > wereOn || len(items(after)) == 1):
		return turnedOn
	case !beforeKnown:
		return changed
	case wereSwitches && wereOn == 0:
		return set
	}

	was, wasNumber := least(before)
	is, isNumber := least(after)
	gained, lost := len(difference(items(after), items(before))), len(difference(items(before), items(after)))
	numbers := wasNumber && isNumber && was != is
	switch {
	case numbers && is > was, !numbers && gained > 0 && lost == 0:
		return raised
	case numbers, lost > 0 && gained == 0:
		return lowered
	}
	return changed
}

// least returns the smallest of a value's numbers, if it holds only numbers.
func least(value any) (smallest float64, ok bool) {
	for i, item := range items(value) {
		number, isNumber := item.(float64)
		if !isNumber {
			return 0, false
		}
		if i == 0 || number < smallest {
			smallest = number
		}
	}
	return smallest, value != nil
}

// leaves returns all the texts, numbers and booleans in a value, as text in lower case.
func leaves(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{strings.ToLower(value)}
	case bool:
		return []string{strconv.FormatBool(value)}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case []any:
		for _, item := range value {
			all = append(all, leaves(item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			all = append(all, leaves(value[name])...)
		}
	}
	return all
}

// gainedLeaves returns the leaves that one value has more often than another.
func gainedLeaves(value, other any) []string {
	had := map[string]int{}
	for _, leaf := range leaves(other) {
		had[leaf]++
	}
	return slices.DeleteFunc(leaves(value), func(leaf string) bool {
		had[leaf]--
		return had[leaf] >= 0
	})
}

// values returns what the setting had and has. A set's member is its own value.
func (s *subject) values() (before, after any) {
	if s.field.Member == "" {
		return s.before, s.after
	}
	asMember := func(value any) any {
		if value == true {
			return []any{true, s.field.Member}
		}
		return value
	}
	return asMember(s.before), asMember(s.after)
}
