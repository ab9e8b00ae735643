package cloudtrail_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	logsAll    = `"eventSelectors":[{"readWriteType":"All","includeManagementEvents":true}]`
	logsReads  = `"eventSelectors":[{"readWriteType":"ReadOnly"}]`
	logsNoKMS  = `"eventSelectors":[{"excludeManagementEventSources":["kms.amazonaws.com"]}]`
	management = `{"field":"eventCategory","equals":["Management"]}`
)

func TestWhatSelectorsLeaveOut(t *testing.T) {
	advanced := func(fields string) string { return `"advancedEventSelectors":[{"fieldSelectors":[` + fields + `]}]` }
	all, kms := cloudtrail.Exclusions{All: true}, cloudtrail.Exclusions{Services: []string{"kms"}}
	const noKMS = `,{"field":"eventSource","notEquals":["kms.amazonaws.com"]}`
	for selectors, want := range map[string]cloudtrail.Exclusions{
		logsAll:   {},
		logsReads: all,
		logsNoKMS: kms,
		`"EventSelectors":[{"ReadWriteType":"WriteOnly"}]`:                        {},
		`"eventSelectors":[{"includeManagementEvents":false}]`:                    all,
		`"eventSelectors":[{"includeManagementEvents":false},{}]`:                 {},
		`"eventSelectors":[{"excludeManagementEventSources":["kms.example"]},{}]`: {},

		advanced(management): {},
		advanced(management + `,{"field":"readOnly","equals":["false"]}`):       {},
		advanced(management + `,{"field":"readOnly","equals":["true"]}`):        all,
		advanced(`{"field":"eventCategory","equals":["Data"]}`):                 all,
		advanced(management + noKMS):                                            kms,
		advanced(management + noKMS + `]},{"fieldSelectors":[` + management):    {},
		advanced(management + `,{"field":"eventName","startsWith":["Delete"]}`): {All: true, Filtered: true},
	} {
		parsed, found := cloudtrail.ParseSelectors(drift.JSON("{" + selectors + "}"))
		if got := parsed.Exclusions(); !found || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %+v, want %+v", selectors, got, want)
		}
	}
}

func TestWhenSelectorsLeftSomethingOut(t *testing.T) {
	const account = "111122223333"
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	type step func(*cloudtrail.History)
	write := func(minute int, service, name, request string) step {
		call := drift.Call{Source: service, Name: name, Account: account, Request: drift.JSON(request)}
		return func(h *cloudtrail.History) { h.Note(cloudtrail.Record{Call: call, Time: at(minute), Write: true}) }
	}
	put := func(minute int, name, selectors string) step {
		return write(minute, "cloudtrail", "PutEventSelectors", fmt.Sprintf(`{"trailName":%q,%s}`, name, selectors))
	}
	read := func(minute int, name string, x cloudtrail.Exclusions) step {
		return func(h *cloudtrail.History) { h.Read(cloudtrail.ID{Account: account, Name: name}, at(minute), x) }
	}
	none, all := cloudtrail.Exclusions{}, cloudtrail.Exclusions{All: true}
	audit, second := cloudtrail.ID{Account: account, Name: "audit"}, cloudtrail.ID{Account: account, Name: "second"}

	for name, c := range map[string]struct {
		steps []step
		logs  cloudtrail.Logs
		want  []string
	}{
		"a first reading holds for the past": {
			[]step{read(90, "audit", all)}, cloudtrail.Logs{Trails: []cloudtrail.ID{audit}}, []string{"0-100 "},
		},
		"a change that only readings show": {
			[]step{read(5, "audit", none), read(10, "audit", none), read(20, "audit", none), read(30, "audit", all),
				read(40, "audit", none)},
			cloudtrail.Logs{Trails: []cloudtrail.ID{audit}}, []string{"20-40 "},
		},
		"calls date a change between readings": {
			[]step{read(5, "audit", none), put(20, "audit", logsNoKMS), put(60, "audit", logsAll),
				read(90, "audit", none)},
			cloudtrail.Logs{Trails: []cloudtrail.ID{audit}}, []string{"20-60 kms"},
		},
		"a call on a trail that delivers elsewhere": {
			[]step{read(5, "audit", none), put(20, "data", logsReads)}, cloudtrail.Logs{Trails: []cloudtrail.ID{audit}},
			nil,
		},
		"a second trail logs the rest": {
			[]step{read(5, "audit", all), read(5, "second", none)},
			cloudtrail.Logs{Trails: []cloudtrail.ID{audit, second}}, nil,
		},
		"a call on a trail that may be this one": {
			[]step{put(20, "audit", logsReads), write(21, "s3", "Tag", "")}, cloudtrail.Logs{}, []string{"20-100 "},
		},
		"later writes show that it was not, or not for long": {
			[]step{write(70, "s3", "Tag", ""), write(40, "s3", "Tag", ""), put(20, "audit", logsReads)},
			cloudtrail.Logs{}, []string{"20-40 "},
		},
		"only a service's own writes show that": {
			[]step{put(20, "audit", logsNoKMS), write(40, "s3", "Tag", ""), write(50, "kms", "Tag", "")},
			cloudtrail.Logs{}, []string{"20-50 kms"},
		},
		"another account's trail": {
			[]step{put(20, "audit", logsReads)}, cloudtrail.Logs{Scope: drift.Scope{Account: "444455556666"}}, nil,
		},
		"an organization's trail": {
			[]step{put(20, "audit", logsReads)},
			cloudtrail.Logs{Scope: drift.Scope{Account: "444455556666"}, Organization: true}, []string{"20-100 "},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var h, restarted cloudtrail.History
			for _, step := range c.steps {
				step(&h)
			}
			if c.logs.Scope.Account == "" {
				c.logs.Scope.Account = account
			}
			losses := func(h *cloudtrail.History) (got []string) {
				for _, loss := range h.Losses(c.logs, drift.Span{From: at(0), Until: at(100)}) {
					from, until := loss.From.Sub(start).Minutes(), loss.Until.Sub(start).Minutes()
					got = append(got, fmt.Sprintf("%.0f-%.0f %s", from, until, loss.Service))
				}
				return got
			}
			if diff := cmp.Diff(c.want, losses(&h)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			kept, err := h.Encoded()
			expect.OK(t, err)
			expect.OK(t, json.Unmarshal([]byte(kept), &restarted))
			if got := losses(&restarted); !slices.Equal(got, c.want) {
				t.Errorf("after a restart: got %q", got)
			}
		})
	}
}
