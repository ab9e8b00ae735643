package correlate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// An undeclared setting is held against its previous value, which a poll just
// before or after a call, even in its second, must not disturb.
func TestPollsDoNotChangeWhatCallsDidToAnUndeclaredSetting(t *testing.T) {
	const group = "sg-0a1b2c3d4e5f60718"
	settings := map[string]func(tl *timeline) (path string, write, show func(drifted bool)){
		"a value": func(tl *timeline) (string, func(bool), func(bool)) {
			db := tl.database()
			return "Instance publiclyAccessible",
				func(public bool) {
					tl.call(oncall(), "rds", "ModifyDBInstance",
						object{"dBInstanceIdentifier": "ledger", "publiclyAccessible": public}, nil)
				},
				func(public bool) { db.shows("publiclyAccessible", public) }
		},
		"a member of a set": func(tl *timeline) (string, func(bool), func(bool)) {
			sg := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "bastion"), object{"region": region},
				object{"id": group, "ingress": []object{}})
			calls := map[bool]string{true: "AuthorizeSecurityGroupIngress", false: "RevokeSecurityGroupIngress"}
			rules := map[bool][]object{
				true:  {{"protocol": "tcp", "fromPort": 22, "toPort": 22, "cidrBlocks": []string{"0.0.0.0/0"}}},
				false: {},
			}
			return "SecurityGroup ingress[tcp 22 0.0.0.0/0]",
				func(open bool) {
					tl.call(oncall(), "ec2", calls[open],
						object{"groupId": group, "ipPermissions": object{"items": []object{{
							"ipProtocol": "tcp", "fromPort": 22, "toPort": 22,
							"ipRanges": object{"items": []object{{"cidrIp": "0.0.0.0/0"}}},
						}}}}, nil)
				},
				func(open bool) { sg.shows("ingress", rules[open]) }
		},
	}
	for name, setting := range settings {
		t.Run(name, func(t *testing.T) {
			rules := newTimeline(t).rules
			for seed := range uint64(200) {
				r := rand.New(rand.NewPCG(seed, 2))
				tl := &timeline{T: t, rules: rules, now: origin(), since: origin()}
				path, write, show := setting(tl)
				pass := func(scales ...time.Duration) {
					tl.now = tl.now.Add(time.Millisecond + time.Duration(r.Int64N(int64(scales[r.IntN(len(scales))]))))
				}
				var want, log []string
				tl.at("15m")
				for i := range 2 * (1 + r.IntN(3)) {
					second := tl.now.Truncate(time.Second).Sub(origin())
					if i%2 == 0 {
						want = append(want, fmt.Sprintf("%s undone from %s..%s", path, second, second+time.Second))
					} else {
						want[i/2] += fmt.Sprintf(" to %s..%s by oncall", second, second+time.Second)
					}
					write(i%2 == 0)
					log = append(log, fmt.Sprint("call at ", tl.now.Sub(origin())))
					if r.IntN(3) > 0 {
						pass(time.Second, 30*time.Second, 10*time.Minute)
						show(i%2 == 0)
						log = append(log, fmt.Sprint("poll at ", tl.now.Sub(origin())))
					}
					// Calls of one second have no order.
					pass(time.Second, 30*time.Second, 10*time.Minute)
					if tl.now.Sub(origin()) < second+time.Second {
						tl.now = origin().Add(second + time.Second)
					}
				}
				if got := briefs(tl.report().Incidents); !slices.Equal(want, got) {
					t.Fatalf("history %d:\n%s\n(-want +got):\n%s", seed, strings.Join(log, "\n"), cmp.Diff(want, got))
				}
			}
		})
	}
}
