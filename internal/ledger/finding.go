package ledger

import "fmt"

// A Finding is one way in which the database departs from the ledger.
type Finding struct {
	Table string `json:"table"`
	// Row names the row, and Subject the fact, incident or resource that it is about.
	Row     string `json:"row"`
	Subject string `json:"subject,omitempty"`
	Problem string `json:"problem"`
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s %s", f.Table, f.Row, f.Problem) }

// An Audit is the result of checking the database against the ledger.
type Audit struct {
	// Checkpoint is the signed state of the ledger that was checked, and Key the
	// fingerprint of the key that now signs.
	Checkpoint string `json:"checkpoint"`
	Key        string `json:"key"`
	Leaves     int64  `json:"leaves"`
	Rows       int64  `json:"rows"`
	// Findings lists the first of them, and More counts the rest.
	Findings []Finding `json:"findings"`
	More     int       `json:"more,omitzero"`
}
