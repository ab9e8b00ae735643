// Collector reads Crossplane resources and CloudTrail, and publishes evidence to NATS.
package main

import (
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/collector"
)

func main() {
	cli.Main("collector", collector.Description, &collector.CLI{})
}
