package fault

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/test/load"
)

// check holds a rig that has settled to all that is promised. The audit comes
// after the comparison, since it would finish what the reporter had left undone.
func (ro *round) check() error {
	for _, check := range []func() error{ro.equalsReplay, ro.idsResolve, ro.audit, ro.oneLedger} {
		if err := check(); err != nil {
			return fmt.Errorf("%s: %w", ro.plane, err)
		}
	}
	ro.tally.add("incidents compared", ro.incidents)
	return nil
}

// read waits for an answer.
func read[T any](r *rig, what string, try func() (T, error)) (answer T, err error) {
	err = r.until(what+" can be read", func() (err error) {
		answer, err = try()
		return err
	})
	return answer, err
}

func (ro *round) writesAreStored() error {
	stored, err := ro.column("SELECT DISTINCT id FROM evidence_log WHERE id IN (?)", ro.writes)
	if err == nil && len(stored) < len(ro.writes) {
		err = fmt.Errorf("only %d of %d are", len(stored), len(ro.writes))
	}
	return err
}

// replay finds what the reporters should list, from the files that they are handed.
func (ro *round) replay() error {
	replayed, err := ro.output("reporter",
		slices.Concat([]string{"replay", "--output", "json"}, ro.whole(), load.Rules())...)
	if err != nil {
		return err
	}
	ro.want, err = ro.incidentsIn(replayed)
	if err == nil && len(ro.want) != ro.incidents {
		err = fmt.Errorf("replay finds %d incidents, and the recording has %d", len(ro.want), ro.incidents)
	}
	return err
}

// equalsReplay waits, since imported evidence is correlated only after a lull.
func (ro *round) equalsReplay() error {
	for _, re := range ro.replicas {
		if err := ro.until(re.name+" lists what replay finds", func() error { return ro.listedBy(re) }); err != nil {
			return err
		}
	}
	return nil
}

func (ro *round) listedBy(re *replica) error {
	listed, err := ro.output("reporter", "incidents", "--url", re.said().URL, "--control-plane", ro.plane, "--output",
		"json")
	if err != nil {
		return err
	}
	got, err := ro.incidentsIn(listed)
	if diff := cmp.Diff(ro.want, got); err == nil && diff != "" {
		err = fmt.Errorf("the incidents differ (-replay +%s):\n%s", re.name, diff)
	}
	return err
}

// incidentsIn returns incidents by their IDs, without what only the service can know of them.
func (ro *round) incidentsIn(lines []byte) (map[string]drift.Incident, error) {
	incidents := map[string]drift.Incident{}
	for line := range bytes.Lines(lines) {
		var in drift.Incident
		if err := json.Unmarshal(line, &in); err != nil {
			return nil, err
		}
		if _, twice := incidents[in.ID]; twice {
			return nil, fmt.Errorf("the incident %s is listed twice", in.ID)
		}
		in.Revision, in.Revised, in.FormerIDs, in.Review = 0, time.Time{}, nil, drift.ReviewStatus{}
		in.Historical = in.Historical || ro.live
		incidents[in.ID] = in
	}
	return incidents, nil
}

func (ro *round) idsResolve() error {
	for id := range ro.shown {
		_, err := read(ro.rig, "the incident once shown as "+id, func() (drift.Incident, error) {
			c, err := client.New(ro.replicas[0].said().URL)
			if err != nil {
				return drift.Incident{}, err
			}
			return c.Incident(ro.ctx, id)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// audit runs reporter audit, against each reporter in turn.
func (r *rig) audit() error {
	var failure error
	re := r.replicas[len(r.signed)%len(r.replicas)]
	result, err := read(r, "an audit", func() (result ledger.Audit, _ error) {
		var out []byte
		out, failure = r.output("reporter", "audit", "--url", re.said().URL, "--output", "json")
		if len(out) == 0 && failure != nil {
			return result, failure
		}
		err := json.Unmarshal(out, &result)
		return result, err
	})
	if err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%w%q", failure, result.Findings[:min(len(result.Findings), 10)])
	}
	r.signed = append(r.signed, result.Checkpoint)
	return nil
}

// oneLedger finds a fork: two leaves in one position, or a checkpoint, stored or
// ever given to an audit, that is not of the one tree which the leaves make.
func (r *rig) oneLedger() error {
	ring, err := ledger.ReadPublicKeys(ledger.PublicFile(r.key()))
	if err != nil {
		return err
	}
	rows, err := read(r, "the ledger", func() ([]string, error) {
		return r.column(`SELECT concat(toString(position), '\0', leaf, '\0', checkpoint)
			FROM (SELECT position, leaf, max(checkpoint) AS checkpoint FROM ledger_leaves GROUP BY position, leaf)
			ORDER BY position`)
	})
	if err != nil {
		return err
	}
	trees, signed := []ledger.Tree{{}}, slices.Clone(r.signed)
	for i, row := range rows {
		position, rest, _ := strings.Cut(row, "\x00")
		leaf, checkpoint, _ := strings.Cut(rest, "\x00")
		if position != strconv.Itoa(i) {
			return fmt.Errorf("the ledger is forked or broken: leaf number %d has the position %s", i, position)
		}
		trees = append(trees, trees[i].Clone())
		trees[i+1].Add(leaf)
		if checkpoint != "" {
			signed = append(signed, checkpoint)
		}
	}
	for _, note := range signed {
		c, err := ring.Checkpoint(note)
		if err != nil {
			return err
		}
		if c.Size >= int64(len(trees)) || !trees[c.Size].Is(c) {
			return fmt.Errorf("the ledger is forked: its first %d leaves are not those that were signed at %s",
				c.Size, c.Time)
		}
	}
	return nil
}

// countedOnce holds the reporters' count of opened incidents to the stored revisions.
func (r *rig) countedOnce() error {
	want, err := read(r, "the revisions", func() ([]string, error) {
		return r.column("SELECT DISTINCT id FROM revision_log WHERE revision = 1 AND empty(former_ids)")
	})
	if err != nil {
		return err
	}
	// A reading that was slow is reused for up to a minute, so the count may lag.
	return r.until("the reporters together have counted each incident once", func() error {
		var sum float64
		for _, re := range r.replicas {
			opened, err := r.metric(re.said().URL, "driftwindow_incidents_opened_total")
			if err != nil && !errors.Is(err, errNoMetric) { // A standby has none.
				return err
			}
			sum += opened
		}
		if int(sum) != len(want) {
			return fmt.Errorf("they count %v of %d", sum, len(want))
		}
		return nil
	})
}

var errNoMetric = errors.New("there is no such metric")

// metric adds up the series of a name.
func (r *rig) metric(address, name string) (sum float64, _ error) {
	text, err := get(r.ctx, address+"/metrics")
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("%s: %w", name, errNoMetric)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name) {
			var value float64
			value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			if err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, err
}
