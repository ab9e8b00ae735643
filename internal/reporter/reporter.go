// Package reporter holds the commands of the reporter program.
package reporter

// Description is the first paragraph of --help.
const Description = "Records each time a Crossplane resource was changed by hand: who changed what, and how long it was exposed."

// CLI is the grammar of the command line.
type CLI struct {
}
