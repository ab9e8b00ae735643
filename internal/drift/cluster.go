package drift

import (
	"cmp"
	"fmt"
	"slices"
)

// A Cluster is the identity of a Kubernetes cluster. It consists of UIDs, which
// an API server never gives out twice, and which a restore of etcd keeps.
type Cluster struct {
	// Namespace is the UID of kube-system, if the collector may read it.
	Namespace string `json:"namespace,omitempty"`
	// CRDs are the UIDs of a few CRDs, which every collector may read.
	CRDs []string `json:"crds,omitempty"`
	// Server is the API server's address. It only helps people recognize the cluster.
	Server string `json:"server,omitempty"`
}

// ID returns the UID by which people name the cluster. It is empty for the zero Cluster.
func (c Cluster) ID() string { return cmp.Or(c.Namespace, cmp.Or(c.CRDs...)) }

// HasID reports whether a UID is one of the cluster's.
func (c Cluster) HasID(id string) bool {
	return id != "" && (id == c.Namespace || slices.Contains(c.CRDs, id))
}

// Same reports whether two identities are of one cluster. They may have been read
// with different permissions, and some CRDs may have been replaced in between.
func (c Cluster) Same(other Cluster) bool {
	if c.Namespace != "" && other.Namespace != "" {
		return c.Namespace == other.Namespace
	}
	return slices.ContainsFunc(c.CRDs, other.HasID)
}

// String names the cluster for people.
func (c Cluster) String() string { return fmt.Sprintf("%.64q at %.200q", c.ID(), c.Server) }

// A Binding says which cluster a control plane's name belongs to.
type Binding struct {
	Cluster Cluster `json:"cluster"`
	// TakenFrom is the ID of the cluster from which the name was taken over, if any.
	TakenFrom string `json:"takenFrom,omitempty"`
}

// MayReplace reports whether the binding may take the place of another: the name
// was free, is the same cluster's, or is being taken over from its cluster.
func (b Binding) MayReplace(old Binding) bool {
	return old.Cluster.ID() == "" || b.Cluster.Same(old.Cluster) || old.Cluster.HasID(b.TakenFrom)
}

// A NameTakenError means that a control plane's name belongs to another cluster.
type NameTakenError struct {
	ControlPlane   string
	Owner, Refused Cluster
}

func (e NameTakenError) Error() string {
	return fmt.Sprintf("the control plane %q is the cluster %s, and this is the cluster %s; "+
		"choose another --control-plane or, if this cluster replaces that one, pass --take-over %.64q",
		e.ControlPlane, e.Owner, e.Refused, e.Owner.ID())
}
