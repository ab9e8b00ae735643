package load

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A team has 40 resources in one account and region, and 23 incidents.
type team struct {
	dice            *rand.Rand
	name            string
	account, region string
	start           time.Time
	length          time.Duration

	provider, person, pipeline *session

	resources []*resource
	updates   []update
	calls     []call
	outcomes  []drift.Outcome
}

func newTeam(seed uint64, number int, start time.Time) *team {
	t := &team{
		dice: rand.New(rand.NewPCG(seed, uint64(number))), start: start, length: duration,
		account: fmt.Sprintf("1%010d%d", seed%1e10, number%10),
		region:  []string{"us-east-1", "eu-west-1", "us-west-2"}[number%3],
	}
	t.name = t.pick("billing", "checkout", "search", "identity", "shipping", "catalog", "analytics")
	t.provider = t.assume(providerRole, strconv.FormatInt(start.UnixNano()+t.dice.Int64N(1e9), 10), providerAgent)
	t.person = t.assume("AWSReservedSSO_AdministratorAccess_5f1c0e7a9b3d2468",
		t.name+"-oncall@example.com", t.pick(consoleAgent, cliAgent))
	t.pipeline = t.assume("release-pipeline", "build-"+t.hex(8), sdkAgent)
	return t
}

// play makes the team's resources and tells each one's story.
func (t *team) play(k kinds) {
	for _, role := range []struct {
		kind    *kind
		stories []story
	}{
		{k.bucket, []story{quiet, quiet, quiet, reverted, edited}},
		{k.publicAccessBlock, []story{reverted, revertedTwice, paused, quiet, quiet}},
		{k.versioning, []story{reverted, undone, quiet, looping}},
		{k.queue, []story{reverted, reverted, adopted, removed, edited, looping, quiet}},
		{k.namespacedQueue, []story{reverted, adopted}},
		{k.database, []story{reverted, failing, edited}},
		{k.role, []story{reverted, revertedTwice, quiet, quiet, edited}},
		{k.function, []story{reverted, reverted, quiet, quiet}},
		{k.securityGroup, []story{unenforced, unenforced, unenforced, quiet, quiet}},
	} {
		for i, tell := range role.stories {
			r := t.newResource(role.kind)
			if role.kind.ofBucket {
				r.name, r.born = t.resources[i].name, t.resources[i].born.Add(3*time.Second)
			}
			t.resources = append(t.resources, r)
			l := &life{team: t, state: state{resource: r}, now: r.born}
			l.create()
			tell(l)
		}
	}
	// What else the account does names nothing that is managed.
	for others := unmanagedWrites(); len(t.calls) < mutatingPerTeam; {
		t.calls = append(t.calls, call{
			operation: others[t.dice.IntN(len(others))], on: t.newResource(k.bucket), by: t.pipeline,
			at: t.moment(duration),
		})
	}
	slices.SortStableFunc(t.calls, func(a, b call) int { return a.at.Compare(b.at) })
}

func (t *team) newResource(k *kind) *resource {
	return &resource{
		kind: k, team: t.name, account: t.account, region: t.region, born: t.moment(4 * time.Minute),
		name: t.name + "-" + t.pick("orders", "exports", "events", "assets", "ledger", "worker") + "-" + t.hex(12),
		uid:  t.uuid(), id: t.hex(17),
	}
}

// moment returns a time within a period from the start.
func (t *team) moment(within time.Duration) time.Time {
	return t.start.Add(time.Duration(t.dice.Int64N(int64(within)))).Truncate(time.Millisecond)
}

func (t *team) pick(choices ...string) string { return choices[t.dice.IntN(len(choices))] }

func (t *team) letters(alphabet string, n int) string {
	word := make([]byte, n)
	for i := range word {
		word[i] = alphabet[t.dice.IntN(len(alphabet))]
	}
	return string(word)
}

func (t *team) hex(n int) string { return t.letters("0123456789abcdef", n) }

func (t *team) uuid() string {
	h := t.hex(30)
	return fmt.Sprintf("%s-%s-4%s-a%s-%s", h[:8], h[8:12], h[12:15], h[15:18], h[18:])
}
