package provider

import (
	"cmp"
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// An object is a managed resource. A scheme knows kinds by their Go types, so K
// gives each its own. Its fields are untyped, so that writing it back changes
// nothing that the provider did not mean to.
type object[K kind] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              spec   `json:"spec"`
	Status            status `json:"status"`
}

type spec struct {
	ForProvider        fields                  `json:"forProvider"`
	InitProvider       fields                  `json:"initProvider,omitzero"`
	ManagementPolicies xpv2.ManagementPolicies `json:"managementPolicies,omitzero"`
	DeletionPolicy     xpv2.DeletionPolicy     `json:"deletionPolicy,omitempty"`
	ProviderConfigRef  map[string]string       `json:"providerConfigRef,omitempty"`
}

type status struct {
	xpv2.ConditionedStatus `json:",inline"`
	AtProvider             fields `json:"atProvider,omitempty"`
}

// fields are forProvider or atProvider, as Kubernetes decodes JSON.
type fields map[string]any

func (f fields) clone() fields { return runtime.DeepCopyJSON(f) }

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (f fields) flag(name string) bool { return f[name] == true }

func (f fields) number(name string) int {
	number, _ := f[name].(int64)
	return int(number)
}

func (f fields) block(name string) fields {
	block, _ := f[name].(map[string]any)
	return block
}

func (f fields) texts(name string) map[string]string {
	texts, block := map[string]string{}, f.block(name)
	for key := range block {
		texts[key] = block.text(key)
	}
	return texts
}

// The rest is what crossplane-runtime asks of a managed resource.

func (o *object[K]) DeepCopyObject() runtime.Object {
	c := *o
	o.DeepCopyInto(&c.ObjectMeta)
	c.Spec.ForProvider, c.Spec.InitProvider = o.Spec.ForProvider.clone(), o.Spec.InitProvider.clone()
	c.Spec.ManagementPolicies, c.Spec.ProviderConfigRef = slices.Clone(o.Spec.ManagementPolicies),
		maps.Clone(o.Spec.ProviderConfigRef)
	c.Status.Conditions, c.Status.AtProvider = slices.Clone(o.Status.Conditions), o.Status.AtProvider.clone()
	return &c
}

func (o *object[K]) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return o.Status.GetCondition(t)
}
func (o *object[K]) SetConditions(c ...xpv2.Condition)               { o.Status.SetConditions(c...) }
func (o *object[K]) GetManagementPolicies() xpv2.ManagementPolicies  { return o.Spec.ManagementPolicies }
func (o *object[K]) SetManagementPolicies(p xpv2.ManagementPolicies) { o.Spec.ManagementPolicies = p }
func (o *object[K]) GetDeletionPolicy() xpv2.DeletionPolicy {
	return cmp.Or(o.Spec.DeletionPolicy, xpv2.DeletionDelete)
}
func (o *object[K]) SetDeletionPolicy(p xpv2.DeletionPolicy) { o.Spec.DeletionPolicy = p }

// There is one account, and no kind has connection details.

func (*object[K]) GetProviderConfigReference() *xpv2.Reference                { return nil }
func (*object[K]) SetProviderConfigReference(*xpv2.Reference)                 {}
func (*object[K]) GetWriteConnectionSecretToReference() *xpv2.SecretReference { return nil }
func (*object[K]) SetWriteConnectionSecretToReference(*xpv2.SecretReference)  {}
