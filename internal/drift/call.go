package drift

import "strings"

// A Call is a successful mutating AWS call, as CloudTrail recorded it and with
// its secrets redacted.
type Call struct {
	EventID string `json:"eventId"`
	Source  string `json:"eventSource"`
	// Name is the eventName without the API version that some services append.
	Name    string `json:"eventName"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
	Actor   Actor  `json:"actor"`

	Request   JSON     `json:"request,omitzero"`
	Response  JSON     `json:"response,omitzero"`
	Resources []string `json:"resources,omitempty"` // the ARNs of the record's own list
}

// Service returns the eventSource without its domain: s3, ec2.
func (c Call) Service() string {
	service, _, _ := strings.Cut(c.Source, ".")
	return service
}

// An Actor is whoever made a call. The caller chooses session names and user
// agents, so Name and Channel are claims; ARN and Role are AWS's word.
type Actor struct {
	// Name is the source identity, the session name, the user name or "root".
	Name string `json:"name"`
	ARN  string `json:"arn"`
	Type string `json:"type,omitempty"` // userIdentity.type
	// Role is the ARN of the role that was assumed, if one was.
	Role      string `json:"role,omitempty"`
	Address   string `json:"sourceAddress,omitempty"`
	Channel   Tool   `json:"channel,omitempty"`
	UserAgent string `json:"userAgent,omitempty"`
}

// A Tool is what a call was made with.
type Tool string

// The tools that a record can reveal.
const (
	ToolConsole        Tool = "console"
	ToolCLI            Tool = "cli"
	ToolTerraform      Tool = "terraform"
	ToolCloudFormation Tool = "cloudformation"
	ToolService        Tool = "aws-service"
	ToolCrossplane     Tool = "crossplane"
	ToolAPI            Tool = "api"
)
