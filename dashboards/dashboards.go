// Package dashboards builds the Grafana dashboards that are committed beside it.
// It is a module of its own, so that the product does not depend on Grafana's SDK.
package dashboards

import (
	"encoding/json" // whose conventions the SDK's types follow
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// reporterURL is where links lead. Whoever installs the files replaces this text.
const reporterURL = "http://127.0.0.1:8470"

// Files returns the content of each generated file, by its path.
func Files() (map[string][]byte, error) {
	queries, err := loadQueries()
	if err != nil {
		return nil, err
	}
	shading, err := annotation(queries).Build()
	if err != nil {
		return nil, fmt.Errorf("build the annotation: %w", err)
	}
	shading.Placement = nil // The SDK's default tucks it into a menu, as it does links.
	documents := map[string]any{"annotations/drift-windows.json": shading}
	for name, builder := range map[string]*dashboard.DashboardBuilder{
		"overview.json":      overview(),
		"exposure.json":      exposure(queries),
		"investigation.json": investigation(queries),
	} {
		board, err := builder.Build()
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", name, err)
		}
		number(board.Panels)
		for i := range board.Links {
			board.Links[i].Placement = nil
		}
		documents[name] = board
	}

	files := map[string][]byte{}
	for name, document := range documents {
		var text jsontext.Value
		text, err = json.Marshal(document)
		if err == nil {
			err = text.Format(jsontext.WithIndent("  "))
		}
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", name, err)
		}
		files[name] = append(text, '\n')
	}
	return files, nil
}

// number gives panels the IDs by which links and alerts name them.
func number(panels []dashboard.PanelOrRowPanel) {
	for i, p := range panels {
		if id := uint32(i + 1); p.Panel != nil {
			p.Panel.Id = &id
		} else {
			p.RowPanel.Id = id
		}
	}
}

// newDashboard has what all three share. The reporter's address is a constant, so
// that no URL of a dashboard can point its links elsewhere.
func newDashboard(uid, title, description string) *dashboard.DashboardBuilder {
	tags := []string{"driftwindow"}
	return dashboard.NewDashboardBuilder("Driftwindow / " + title).
		Uid("driftwindow-" + uid).Description(description).Tags(tags).
		Timezone("utc").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewConstantVariableBuilder("reporter_url").Value(text(reporterURL))).
		Link(dashboard.NewDashboardLinkBuilder("Driftwindow").Type(dashboard.DashboardLinkTypeDashboards).Tags(tags).
			KeepTime(true)).
		Link(link("Incidents", page("/incidents")+period).Icon("external link")).
		Link(link("Coverage", page("/coverage")+period).Icon("external link"))
}

// period is the dashboard's range, as the reporter's pages take it.
const period = "?from=${__from:date:iso}&to=${__to:date:iso}"

func page(path string) string { return "${reporter_url:raw}" + path }

func link(title, url string) *dashboard.DashboardLinkBuilder {
	return dashboard.NewDashboardLinkBuilder(title).Type(dashboard.DashboardLinkTypeLink).Url(url)
}

func text(s string) dashboard.StringOrMap { return dashboard.StringOrMap{String: &s} }

func option(label, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &label},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

func controlPlanes(all string) *dashboard.QueryVariableBuilder {
	return menu("control_plane", "Control plane", all)
}

// menu begins with all selected, for which a query gets the given text.
func menu(name, label, all string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(label).
		IncludeAll(true).AllValue(all).Current(option("All", "$__all")).
		Refresh(dashboard.VariableRefreshOnDashboardLoad).Sort(dashboard.VariableSortAlphabeticalAsc)
}

type shade struct{ name, color string }

func severityShades() []shade {
	return []shade{
		{"critical", "dark-red"}, {"high", "orange"}, {"medium", "yellow"}, {"low", "blue"}, {"info", "#8e8e8e"},
	}
}

// colored maps each value to its color.
func colored(shades []shade) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for i, s := range shades {
		options[s.name] = dashboard.ValueMappingResult{Color: &s.color, Index: new(int32(i))}
	}
	return []dashboard.ValueMapping{
		{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}},
	}
}

func property(id string, value any) []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{{Id: id, Value: value}}
}

func fixedColor(color string) *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor(color)
}
