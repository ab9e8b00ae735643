// Package collector holds the commands of the collector program.
package collector

// Description is the first paragraph of --help.
const Description = "Reads Crossplane resources and CloudTrail, and publishes what it sees for the reporter."

// CLI is the grammar of the command line.
type CLI struct {
}
