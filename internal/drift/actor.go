package drift

import (
	"path"
	"strings"
)

// Is reports whether a person's name, in any letter case, is the actor's.
// Where the actor's name is a source identity, the ARN still ends in the session's.
func (a Actor) Is(name string) bool {
	return strings.EqualFold(name, a.Name) || strings.EqualFold(name, a.ARN) ||
		strings.EqualFold(name, path.Base(a.ARN))
}

// Tools lists them all.
func Tools() []Tool {
	return []Tool{ToolConsole, ToolCLI, ToolTerraform, ToolCloudFormation, ToolService, ToolCrossplane, ToolAPI}
}
