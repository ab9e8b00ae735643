package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// importPause between two unnamed batches of a collector makes them two imports in a list.
const importPause = 10 * time.Second

// ErrNoImport means that no stored evidence is of an import.
var ErrNoImport = errors.New(
	"no such import is stored: reporter imports lists them, once the reporter has taken them from NATS")

// An importPart is some facts of one source and import, or one span of coverage.
// An unnamed import's part has no Name.
type importPart struct {
	drift.Import
	source drift.Source
}

func (p importPart) origin() drift.Origin {
	return drift.Origin{Channel: drift.ChannelFile, Collector: p.Collector, Arrived: p.Arrived.From}
}

func (p importPart) addTo(whole *drift.Import) {
	whole.Collector, whole.Facts = p.Collector, whole.Facts+p.Facts
	whole.Arrived, whole.Period = whole.Arrived.Hull(p.Arrived), whole.Period.Hull(p.Period)
	whole.Coverage = append(whole.Coverage, p.Coverage...)
}

// importParts returns the parts of all imports, in the order of their arrival.
func (s *Store) importParts(ctx context.Context) (parts []importPart, _ error) {
	rows, err := all[struct {
		Name         string    `ch:"import_name"`
		Collector    string    `ch:"collector"`
		Calls        bool      `ch:"calls"`
		Facts        uint64    `ch:"facts"`
		ArrivedFrom  time.Time `ch:"arrived_from"`
		ArrivedUntil time.Time `ch:"arrived_until"`
		From         time.Time `ch:"time_from"`
		Until        time.Time `ch:"time_until"`
	}](ctx, s, query{name: "imports"})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		part := importPart{source: drift.SourceKubernetes, Import: drift.Import{
			Name: row.Name, Collector: row.Collector, Facts: int(row.Facts),
			Arrived: drift.Span{From: row.ArrivedFrom, Until: row.ArrivedUntil},
			Period:  drift.Span{From: row.From, Until: row.Until},
		}}
		if row.Calls {
			part.source = drift.SourceCloudTrail
		}
		parts = append(parts, part)
	}
	reports, err := bodies[drift.Evidence](ctx, s,
		query{name: "ledger_bodies", params: params{"table": tableOf(ledger.Coverage)}})
	for _, e := range reports {
		if o, c := e.Origin, e.Coverage; o.Channel == drift.ChannelFile && c != nil {
			parts = append(parts, importPart{source: c.Scope.Source, Import: drift.Import{
				Name: o.ImportName(), Collector: o.Collector, Arrived: drift.Span{From: o.Arrived, Until: o.Arrived},
				Period: c.Span,
				Coverage: []drift.ImportedSpan{
					{Name: ledger.CoverageName(ledger.Feed(e), c.From), Scope: c.Scope, Span: c.Span},
				},
			}})
		}
	}
	slices.SortStableFunc(parts, func(a, b importPart) int { return a.Arrived.From.Compare(b.Arrived.From) })
	return parts, err
}

// Imports lists the imports of which evidence is stored, and all that were retracted,
// in the order of their arrival.
func (s *Store) Imports(ctx context.Context) ([]drift.ListedImport, error) {
	parts, err := s.importParts(ctx)
	if err != nil {
		return nil, err
	}
	retractions, err := s.Retractions(ctx)
	if err != nil {
		return nil, err
	}
	var standing []*drift.Import
	type key struct{ name, collector string }
	latest := map[key]*drift.Import{}
	for _, part := range parts {
		k, unnamed := key{part.Name, part.Collector}, part.Name == ""
		if retractions.Named(part.Name) != nil || unnamed && retractions.Of(part.origin()) != nil {
			delete(latest, k) // so that no listed period spans a retracted one
			continue
		}
		if last := latest[k]; last == nil || unnamed && part.Arrived.From.Sub(last.Arrived.Until) > importPause {
			latest[k] = &drift.Import{Name: part.Name}
			standing = append(standing, latest[k])
		}
		part.addTo(latest[k])
	}
	var list []drift.ListedImport
	for _, whole := range standing {
		whole.Name = cmp.Or(whole.Name, drift.ArrivalsName(whole.Collector, whole.Arrived))
		list = append(list, drift.ListedImport{Import: *whole})
	}
	for i, r := range retractions {
		list = append(list, drift.ListedImport{Import: r.Import, Retraction: &retractions[i]})
	}
	slices.SortStableFunc(list, func(a, b drift.ListedImport) int { return a.Arrived.From.Compare(b.Arrived.From) })
	return list, nil
}

// Import returns all that is stored under an import's name, or ErrNoImport. Of
// unnamed imports it leaves out what has been retracted already.
func (s *Store) Import(ctx context.Context, name string, retracted drift.Retractions) (drift.Import, error) {
	parts, err := s.importParts(ctx)
	if err != nil {
		return drift.Import{}, err
	}
	whole := drift.Import{Name: name}
	if collector, arrived, ok := drift.ParseArrivalsName(name); ok {
		whole = unnamedImport(parts, drift.Import{Name: name, Collector: collector, Arrived: arrived}, retracted)
	}
	for _, part := range parts {
		if part.Name == name && name != "" {
			part.addTo(&whole)
		}
	}
	if whole.Facts+len(whole.Coverage) == 0 {
		return drift.Import{}, ErrNoImport
	}
	return whole, nil
}

// unnamedImport gathers the parts that arrived when asked for, and names them by when
// they did, so that the name takes in nothing that comes later.
func unnamedImport(parts []importPart, asked drift.Import, retracted drift.Retractions) (whole drift.Import) {
	periods := map[drift.Source]drift.Span{}
	for _, part := range parts {
		if part.Name != "" || part.Collector != asked.Collector || retracted.Of(part.origin()) != nil {
			continue
		}
		period, told := periods[part.source]
		switch {
		case asked.Brought(part.origin()):
			part.addTo(&whole)
			periods[part.source] = period.Hull(part.Period)
		case told && period.Overlaps(part.Period):
			// A later import's coverage may have been joined with this one's, and cannot be parted from it.
			whole.Coverage = append(whole.Coverage, part.Coverage...)
		}
	}
	whole.Name = drift.ArrivalsName(asked.Collector, whole.Arrived)
	return whole
}
