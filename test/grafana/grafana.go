// Package grafana finds the queries in a dashboard's JSON and expands them as
// Grafana and its ClickHouse plugin do. It knows only the macros and formats that
// the dashboards use, and refuses any other rather than guess.
package grafana

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Target is one query, in SQL or in PromQL.
type Target struct {
	Source struct {
		Type string `json:"type"`
	} `json:"datasource"`
	SQL    string `json:"rawSql"`
	PromQL string `json:"expr"`
	Legend string `json:"legendFormat"`
	// Range asks Prometheus for the whole period, and not just for its end.
	Range bool `json:"range"`
}

// A Panel shows its targets. A row has none.
type Panel struct {
	Title   string   `json:"title"`
	Targets []Target `json:"targets"`
}

// A Variable is one of a dashboard's.
type Variable struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Query    string `json:"query"`
	AllValue string `json:"allValue"`
}

// A Document is a dashboard or, with just a Target, an annotation.
type Document struct {
	Panels     []Panel `json:"panels"`
	Templating struct {
		Variables []Variable `json:"list"`
	} `json:"templating"`
	Time struct {
		From string `json:"from"`
	} `json:"time"`
	Target Target `json:"target"`
}

// Read returns what a file holds.
func Read(path string) (d Document, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return d, err
	}
	return d, json.Unmarshal(text, &d)
}

// A View is what someone has chosen at the top of a dashboard. A variable that
// is not among Chosen is set to All, or else is empty.
type View struct {
	From, To time.Time
	Chosen   map[string]string
}

// Expand returns the text that the data source is sent for a target.
func (d Document) Expand(t Target, v View) (string, error) {
	var replacements []string
	if t.SQL != "" {
		replacements = []string{
			"$__fromTime_ms", fmt.Sprintf("fromUnixTimestamp64Milli(%d)", v.From.UnixMilli()),
			"$__toTime_ms", fmt.Sprintf("fromUnixTimestamp64Milli(%d)", v.To.UnixMilli()),
		}
	} else {
		replacements = []string{"$__range", fmt.Sprintf("%.0fs", v.To.Sub(v.From).Seconds())}
	}
	for _, variable := range d.Templating.Variables {
		value, chosen := v.Chosen[variable.Name]
		pattern := strings.ReplaceAll(regexp.QuoteMeta(value), `\`, `\\`)
		if !chosen {
			value, pattern = variable.AllValue, variable.AllValue
		}
		if t.SQL != "" {
			replacements = append(replacements, "${"+variable.Name+":percentencode}",
				strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		} else {
			replacements = append(replacements, "$"+variable.Name, pattern)
		}
	}
	text := strings.NewReplacer(replacements...).Replace(t.SQL + t.PromQL)
	if unknown := regexp.MustCompile(`\$[\w{][\w:}]*|\[\[\w+`).FindString(text); unknown != "" {
		return "", fmt.Errorf("%s is no macro, and no variable in a format that keeps it text, in:\n%s", unknown, text)
	}
	return text, nil
}

// Name returns what the legend calls a series of a target.
func (t Target) Name(label func(name string) string) string {
	return regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(t.Legend, func(field string) string {
		return label(strings.Trim(field, "{}"))
	})
}
