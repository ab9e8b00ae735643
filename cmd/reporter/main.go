// Reporter turns evidence into drift incidents, and serves them.
package main

import (
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/embedded"
)

func main() {
	embedded.Engine()
	cli.Main("reporter", reporter.Description, &reporter.CLI{})
}
