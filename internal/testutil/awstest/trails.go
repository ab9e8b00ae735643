package awstest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Trail logs every region to the bucket. Only Name has to be set.
type Trail struct {
	Name, Account  string
	Bucket, Prefix string
	Organization   bool
	// Home is its home region, and NotGlobal means that it leaves out global services.
	Home      string
	NotGlobal bool
	// Selectors is the answer of GetEventSelectors. The default logs all management events.
	Selectors string
}

func (t Trail) arn() string {
	return "arn:aws:cloudtrail:" + cmp.Or(t.Home, Region) + ":" + cmp.Or(t.Account, Account) + ":trail/" + t.Name
}

// SetTrails replaces the trails that CloudTrail describes. At first there are none.
func (a *AWS) SetTrails(trails ...Trail) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.trails = trails
}

// visibleTrails returns an account's own trails and those of its organization.
func (a *AWS) visibleTrails(account string) []Trail {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.trails), func(t Trail) bool {
		return !t.Organization && cmp.Or(t.Account, Account) != account
	})
}

func (a *AWS) cloudTrail(w http.ResponseWriter, call Request, body []byte) {
	switch call.Action {
	case "DescribeTrails":
		a.describeTrails(w, call)
	case "GetEventSelectors":
		a.eventSelectors(w, call, body)
	default:
		a.lookupEvents(w, call, body)
	}
}

func (a *AWS) describeTrails(w http.ResponseWriter, call Request) {
	var list []map[string]any
	for _, t := range a.visibleTrails(call.Account) {
		list = append(list, map[string]any{
			"Name": t.Name, "TrailARN": t.arn(), "HomeRegion": cmp.Or(t.Home, Region),
			"IsMultiRegionTrail": true, "IncludeGlobalServiceEvents": !t.NotGlobal,
			"S3BucketName": cmp.Or(t.Bucket, Bucket), "S3KeyPrefix": t.Prefix, "IsOrganizationTrail": t.Organization,
		})
	}
	reply(w, map[string]any{"trailList": list})
}

// eventSelectors answers only in the trail's home region.
func (a *AWS) eventSelectors(w http.ResponseWriter, call Request, body []byte) {
	const all = `{"EventSelectors":[{"ReadWriteType":"All","IncludeManagementEvents":true}]}`
	var in struct{ TrailName string }
	err := json.Unmarshal(body, &in)
	for _, t := range a.visibleTrails(call.Account) {
		if err == nil && t.arn() == in.TrailName && call.Region == cmp.Or(t.Home, Region) {
			reply(w, jsontext.Value(cmp.Or(t.Selectors, all)))
			return
		}
	}
	refuse(w, "cloudtrail", Fault{Status: http.StatusBadRequest, Code: "TrailNotFoundException"})
}
