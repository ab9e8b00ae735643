package crossplane

import (
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

// isConfig reports whether a kind configures the provider of a known cloud.
func (a Adapter) isConfig(group, kind string) bool {
	_, known := a.Clouds.ForFamily(group)
	return known && (kind == "ProviderConfig" || kind == "ClusterProviderConfig")
}

// ReadConfig leaves a ProviderConfig to its cloud, since each has its own fields.
func (a Adapter) ReadConfig(o *kube.Object) cloud.Credentials {
	driver, known := a.Clouds.ForFamily(o.Group())
	if !known {
		return cloud.Credentials{}
	}
	return driver.ReadConfig(o.Spec)
}
