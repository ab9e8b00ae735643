package cloud

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
)

// A Driver is all that is wired in for a cloud. Only New costs anything, so a collector
// can use the rest without loading a catalog.
type Driver struct {
	// Log is the drift.AuditLog of its calls.
	Log drift.Source
	// New returns the cloud, with the user's catalog entries.
	New func(entries ...text.File) (Cloud, error)
	// IsPrincipal reports whether a user's pattern could name one of its callers.
	IsPrincipal func(pattern string) bool

	// Family is a label of its providers' API groups, as aws is of s3.aws.upbound.io.
	Family string
	// ReadConfig reads the spec of one of their ProviderConfigs.
	ReadConfig func(spec jsontext.Value) Credentials
	// RoleAnnotation is where a service account names the principal of its pods.
	RoleAnnotation string
	// IsRole reports whether a value of that annotation does name one.
	IsRole func(string) bool
}

// Credentials say as whom resources are managed.
type Credentials struct {
	// Source says where the Principal was found, or why none was.
	Principal, Source string
	Account           string
}

// Drivers are those of all known clouds.
type Drivers []Driver

// Load returns their clouds, with the user's catalog entries.
func (all Drivers) Load(entries ...text.File) (Set, error) {
	var clouds Set
	for _, d := range all {
		c, err := d.New(entries...)
		if err != nil {
			return nil, err
		}
		clouds = append(clouds, c)
	}
	return clouds, nil
}

// Logs returns their audit logs.
func (all Drivers) Logs() []drift.Source {
	logs := make([]drift.Source, len(all))
	for i, d := range all {
		logs[i] = d.Log
	}
	return logs
}

// IsPrincipal reports whether a user's pattern could name a caller in any cloud.
func (all Drivers) IsPrincipal(pattern string) bool {
	return slices.ContainsFunc(all, func(d Driver) bool { return d.IsPrincipal(pattern) })
}

// ForFamily returns the cloud of the providers with an API group such as aws.upbound.io.
func (all Drivers) ForFamily(group string) (Driver, bool) {
	for _, d := range all {
		if strings.HasPrefix(group, d.Family+".") {
			return d, true
		}
	}
	return Driver{}, false
}
