// Package load generates recordings of a control plane and of its accounts'
// trail, with a known number of incidents.
package load

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The rules under which a recording gives the incidents that it promises.
const (
	ProviderPrincipal = "arn:aws:iam::*:role/" + providerRole
	PollInterval      = time.Minute
)

const (
	// teamsAtSize1 is the number of teams, each with the same cast of resources
	// and a log file of its own.
	teamsAtSize1 = 100
	duration     = 20 * time.Minute
)

// Options describe a recording. The same ones give the same bytes.
type Options struct {
	// Size 1 is 4,000 resources, 200,000 records and 2,300 incidents. The
	// least is 0.01.
	Size float64
	// Seed decides accounts, names, IDs and times. Recordings of different seeds share none of the first three.
	Seed uint64
	// Start is when the recording begins. It lasts 20 minutes, and by default
	// begins yesterday, so that retention leaves it alone.
	Start time.Time
}

// A Recording is the files that Write made, and what is in them.
type Recording struct {
	// Kube is the file for --kube, in the order of time.
	Kube string
	// Trail is the folder for --cloudtrail, and TrailFiles are the files in it.
	Trail      string
	TrailFiles []string
	// Accounts are the AWS accounts in it, of which there are ten at most.
	Accounts []string
	// Start and End hold all the evidence.
	Start, End time.Time

	// Writes counts the records of successful mutating calls.
	Resources, Records, Writes, Incidents int
	// Outcomes counts the incidents by their outcome.
	Outcomes map[drift.Outcome]int
}

// Rules returns the flags of serve and replay that go with every recording.
func Rules() []string {
	return []string{"--provider-principal", ProviderPrincipal, "--poll-interval", PollInterval.String()}
}

// Write makes a recording in a folder.
func Write(dir string, o Options) (Recording, error) {
	start := cmp.Or(o.Start, time.Now().Add(-24*time.Hour).Truncate(24*time.Hour)).UTC()
	r := Recording{
		Kube: filepath.Join(dir, "kube.jsonl"), Trail: filepath.Join(dir, "trail"),
		Start: start, End: start.Add(duration), Outcomes: map[drift.Outcome]int{},
	}
	if err := os.MkdirAll(r.Trail, 0o750); err != nil {
		return Recording{}, err
	}
	var files errgroup.Group
	files.SetLimit(runtime.GOMAXPROCS(0))
	var watched []update
	kinds := newKinds()
	for number := range max(1, int(math.Round(o.Size*teamsAtSize1))) {
		t := newTeam(o.Seed, number, start)
		t.play(kinds)
		r.count(t)
		watched = append(watched, t.updates...)
		path := filepath.Join(r.Trail, fmt.Sprintf("%s_CloudTrail_%s_%s_%06d.json.gz",
			t.account, t.region, r.End.Format("20060102T1504Z"), number))
		r.TrailFiles = append(r.TrailFiles, path)
		files.Go(func() error { return create(path, t.writeTrail) })
	}
	files.Go(func() error { return writeWatch(r.Kube, watched) })
	return r, files.Wait()
}

func writeWatch(path string, watched []update) error {
	slices.SortStableFunc(watched, func(a, b update) int { return a.at.Compare(b.at) })
	return create(path, func(w *bufio.Writer) error {
		for i, u := range watched {
			u.writeLine(w, i+1)
		}
		return nil
	})
}

func (r *Recording) count(t *team) {
	if !slices.Contains(r.Accounts, t.account) {
		r.Accounts = append(r.Accounts, t.account)
	}
	r.Resources += len(t.resources)
	r.Records += len(t.calls) + t.reads()
	for _, c := range t.calls {
		if c.refusal == "" {
			r.Writes++
		}
	}
	for _, outcome := range t.outcomes {
		r.Incidents++
		r.Outcomes[outcome]++
	}
}

func create(path string, fill func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(fill(w), w.Flush(), file.Close())
}
