package drift

import (
	"fmt"
	"slices"
	"strings"
)

// ParseLabels reads a filter of KEY=VALUE pairs, of which each text may hold
// several between commas. It returns them as LabelPairs does.
func ParseLabels(texts ...string) ([]string, error) {
	labels := map[string]string{}
	for pair := range strings.SplitSeq(strings.Join(texts, ","), ",") {
		key, value, _ := strings.Cut(pair, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case strings.TrimSpace(pair) == "":
			continue
		case key == "" || value == "" || strings.ContainsAny(key+value, "=! "):
			return nil, fmt.Errorf("%.60q is not like environment=production: separate several with commas", pair)
		case labels[key] != "" && labels[key] != value:
			return nil, fmt.Errorf("%.60q cannot have two values, since all labels must match: keep one", key)
		}
		labels[key] = value
	}
	return LabelPairs(labels), nil
}

// LabelPairs returns labels as KEY=VALUE, in order.
func LabelPairs(labels map[string]string) []string {
	var pairs []string
	for key, value := range labels {
		pairs = append(pairs, key+"="+value)
	}
	slices.Sort(pairs)
	return pairs
}
