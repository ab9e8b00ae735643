package drift

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ImportName returns the name of the import that brought the evidence. It is empty
// if none did, or if the import is from before they had names.
func (o Origin) ImportName() string {
	if o.Import == "" {
		return ""
	}
	return o.Collector + "/" + o.Import
}

// validateImport keeps a name printable, and apart from the names that ArrivalsName gives.
func (o Origin) validateImport() error {
	const maxLength = 64
	foreign := func(c rune) bool { return !strings.ContainsRune("0123456789abcdef-", c) }
	switch {
	case o.Import == "":
	case o.Channel != ChannelFile:
		return errors.New("it names an import, and did not come from a file")
	case len(o.Import) > maxLength || strings.ContainsFunc(o.Import, foreign):
		return fmt.Errorf("its import %.20q is not up to %d hexadecimal digits and dashes", o.Import, maxLength)
	}
	return nil
}

// An Import is the evidence that collector import published from some files.
type Import struct {
	// Name is COLLECTOR/ID or, if its evidence has no ID, COLLECTOR/FROM..UNTIL.
	Name      string `json:"name"`
	Collector string `json:"collector"`
	// Arrived is when it was published, and Period the time that it tells of.
	Arrived Span `json:"arrived"`
	Period  Span `json:"period"`
	Facts   int  `json:"facts"`
	// Coverage is what it reported as read.
	Coverage []ImportedSpan `json:"coverage"`
}

// An ImportedSpan is a span of coverage, with its name in the ledger.
type ImportedSpan struct {
	Name  string `json:"name"`
	Scope Scope  `json:"scope"`
	Span
}

const arrivalsSeparator = ".."

// ArrivalsName names the unnamed imports that a collector published in a period.
func ArrivalsName(collector string, arrived Span) string {
	const layout = "2006-01-02T15:04:05.999Z"
	return collector + "/" + arrived.From.UTC().Format(layout) + arrivalsSeparator + arrived.Until.UTC().Format(layout)
}

// ParseArrivalsName reads what ArrivalsName wrote, with any times of RFC 3339.
func ParseArrivalsName(name string) (collector string, arrived Span, ok bool) {
	slash := strings.LastIndex(name, "/")
	from, until, _ := strings.Cut(name[slash+1:], arrivalsSeparator)
	var errFrom, errUntil error
	arrived.From, errFrom = time.Parse(time.RFC3339, from)
	arrived.Until, errUntil = time.Parse(time.RFC3339, until)
	return name[:max(slash, 0)], arrived, slash >= 0 && errFrom == nil && errUntil == nil
}

// Unnamed reports whether the import is known only by its collector and time of arrival.
func (i Import) Unnamed() bool {
	_, _, ok := ParseArrivalsName(i.Name)
	return ok
}

// Brought reports whether a copy of a fact is the import's.
func (i Import) Brought(o Origin) bool {
	if o.Channel != ChannelFile || o.Collector != i.Collector {
		return false
	}
	if o.Import != "" {
		return o.ImportName() == i.Name
	}
	arrivedThen := !o.Arrived.Before(i.Arrived.From) && !o.Arrived.After(i.Arrived.Until)
	return arrivedThen && i.Unnamed()
}

// A Retraction records that an import was wrong. Its evidence stays stored, and no longer counts.
type Retraction struct {
	Import Import    `json:"import"`
	Time   time.Time `json:"time"`
	// Reviewer made it, under a name that was only typed unless Authenticated.
	Reviewer      string `json:"reviewer"`
	Authenticated bool   `json:"authenticated"`
	Reason        string `json:"reason"`
}

// A RetractionNote says which retraction caused a revision.
type RetractionNote struct {
	Import   string `json:"import"`
	Reviewer string `json:"reviewer"`
	Reason   string `json:"reason"`
}

// Note returns what a revision says of the retraction.
func (r Retraction) Note() RetractionNote {
	return RetractionNote{Import: r.Import.Name, Reviewer: r.Reviewer, Reason: r.Reason}
}

func (n RetractionNote) String() string {
	return fmt.Sprintf("%s retracted the import %s: %s", n.Reviewer, n.Import, n.Reason)
}

// Retractions are in the order in which they were made.
type Retractions []Retraction

// Named returns the retraction of an import, or nil.
func (all Retractions) Named(name string) *Retraction {
	if i := slices.IndexFunc(all, func(r Retraction) bool { return r.Import.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Of returns the retraction of a copy of a fact, or nil.
func (all Retractions) Of(o Origin) *Retraction {
	if i := slices.IndexFunc(all, func(r Retraction) bool { return r.Import.Brought(o) }); i >= 0 {
		return &all[i]
	}
	return nil
}

// During returns those whose imports tell of any part of a period.
func (all Retractions) During(period Span) Retractions {
	return slices.DeleteFunc(slices.Clone(all), func(r Retraction) bool {
		return r.Import.Period.Until.Before(period.From) ||
			!period.Until.IsZero() && r.Import.Period.From.After(period.Until)
	})
}

// A ListedImport is an import, with its retraction if it has one.
type ListedImport struct {
	Import
	Retraction *Retraction `json:"retraction,omitempty"`
}
