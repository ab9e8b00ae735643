package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An Identity is how calls may name a resource.
type Identity struct {
	// Names are its own identifiers, and Parents those of what it is a part of,
	// which ParentNoun gives a word or two for.
	Names      []string `json:"names,omitempty"`
	Parents    []string `json:"parents,omitempty"`
	ParentNoun string   `json:"parentNoun,omitempty"`
	// Within holds the fields without which a name is not unique, such as the
	// cluster of a node group.
	Within map[string]string `json:"within,omitempty"`
	// Accounts is empty while it is not known, and Region also if there is none.
	Accounts []string `json:"accounts,omitempty"`
	Region   string   `json:"region,omitempty"`
}

// With returns an identity that answers to the identifiers of both.
func (id Identity) With(later Identity) Identity {
	id.Names, id.Parents = union(id.Names, later.Names), union(id.Parents, later.Parents)
	id.Accounts = union(id.Accounts, later.Accounts)
	id.ParentNoun, id.Region = cmp.Or(later.ParentNoun, id.ParentNoun), cmp.Or(later.Region, id.Region)
	if len(later.Within) > 0 {
		id.Within = later.Within
	}
	return id
}

// Equal reports whether both identities answer to the same calls.
func (id Identity) Equal(other Identity) bool {
	return slices.Equal(id.Names, other.Names) && slices.Equal(id.Parents, other.Parents) &&
		slices.Equal(id.Accounts, other.Accounts) && id.Region == other.Region && maps.Equal(id.Within, other.Within)
}

func union(lists ...[]string) []string {
	all := slices.DeleteFunc(slices.Concat(lists...), func(s string) bool { return s == "" || s == drift.Redacted })
	slices.Sort(all)
	return slices.Compact(all)
}

// Identity returns the identifiers that an observation shows. Those of other
// resources, which fill every spec and status, are left out.
func (k Kind) Identity(o drift.Observation) Identity {
	if k.services == nil {
		return Identity{}
	}
	return k.catalog.read.identities.recall(shown{
		apiVersion: o.Resource.APIVersion, kind: o.Resource.Kind, name: o.ExternalName, account: o.Account,
		spec: o.ForProvider, status: o.AtProvider, ready: o.Ready.True(),
	}, k.identity)
}

func (k Kind) identity(o shown) Identity {
	spec, status := k.catalog.parse(o.spec), k.catalog.parse(o.status)
	id := k.identifiers(spec, status)
	id.Names, id.Parents = union(id.Names, []string{o.name}), union(id.Parents)
	ofParent := func(name string) bool {
		parsed := parseIdentifier(name)
		typed, _ := noun(parsed.kind)
		return k.among(id.Parents, parsed) && (parsed.kind == "" || fits(typed, id.ParentNoun) || slices.Contains(id.Parents, name))
	}
	// What has an ARN is a thing by itself, however it is named: an endpoint is no
	// part of its VPC. Until it has been observed, that is not known.
	if !k.Part() && (status.blank() && !o.ready ||
		slices.ContainsFunc(id.Names, func(name string) bool { return parseIdentifier(name).arn != "" && !ofParent(name) })) {
		id.Names = slices.DeleteFunc(id.Names, func(name string) bool { return status.blank() && ofParent(name) })
		id.Parents, id.ParentNoun = nil, ""
	}
	id.Names = slices.DeleteFunc(id.Names, func(name string) bool { return ofParent(name) || k.Part() && !parseIdentifier(name).unique() })

	account := status.first("ownerId|registryId|accountId")
	id.Region = cmp.Or(spec.first("region|locationConstraint"), status.first("region"))
	for _, name := range slices.Concat(id.Parents, id.Names) {
		parsed := parseIdentifier(name)
		if isAccount(parsed.account) {
			account = parsed.account
		}
		id.Region = cmp.Or(parsed.region, id.Region)
	}
	if !isAccount(account) {
		account = o.account
	}
	id.Accounts = union([]string{account})
	if k.global {
		id.Region = ""
	}
	return id
}

// identifiers sorts the fields at the top of a spec and a status by their names.
func (k Kind) identifiers(spec, status node) Identity {
	var id Identity
	word, _ := noun(k.object.Name)
	within := map[string]string{}
	for _, doc := range []node{spec, status} {
		for i, field := range doc.names {
			value := doc.items[i].text
			if value == "" || field == "region" || doc.items[i].kind != '"' && doc.items[i].kind != '0' {
				continue
			}
			declared := spec.member(field).kind != 0
			switch of, suffixed := noun(field); {
			case declared && under([]string{"arn", "url"}, field):
				// Nobody chooses these for what they make, so they are another resource's.
			case suffixed && of == "", !k.Part() && of == word && suffixed:
				id.Names = append(id.Names, value)
			case k.entry.Kind == "" && declared && leads(of, k.object.Name) && k.serves(value):
				id.Parents, id.ParentNoun = append(id.Parents, value), of
				fallthrough
			default:
				if !k.Part() && (under(k.catalog.within, field) || strings.HasPrefix(status.first("id"), value+":")) {
					within[field] = value
				}
			}
		}
		for _, path := range k.entry.Names {
			id.Names = append(id.Names, doc.texts(path)...)
		}
		if k.Part() {
			id.Parents, id.ParentNoun = append(id.Parents, doc.texts(k.entry.Parent)...), word
		}
		for _, object := range slices.Sorted(maps.Keys(k.entry.Joins)) {
			other, _ := noun(object)
			id.Parents, id.ParentNoun = append(id.Parents, doc.texts(k.entry.Joins[object])...), id.ParentNoun+" "+other
		}
	}
	if len(within) > 0 {
		id.Within = within
	}
	return id
}

// serves reports whether an identifier may be of the kind's own service.
func (k Kind) serves(text string) bool {
	service := parseIdentifier(text).service
	return service == "" || slices.ContainsFunc(k.services, func(own string) bool { return strings.Contains(own, service) })
}

// External returns a resource as AWS knows it.
func (k Kind) External(o drift.Observation, id Identity) drift.External {
	external := drift.External{Name: o.ExternalName, Region: id.Region}
	if k.services == nil {
		return external
	}
	external.Service = k.services[0]
	if len(id.Accounts) == 1 {
		external.Account = id.Accounts[0]
	}
	var partition string
	for _, name := range k.Identity(o).Names {
		if parsed := parseIdentifier(name); parsed.arn != "" {
			external.ARN, partition = name, parsed.partition
		}
	}
	if k.global {
		// A partition's name ends as its regions begin: aws-cn, aws-us-gov.
		external.Region = GlobalRegion(strings.TrimPrefix(partition, "aws-") + "-")
	}
	return external
}

// External returns a resource as AWS knows it, as far as one observation shows.
func (c *Catalog) External(o drift.Observation) drift.External {
	k := c.Kind(o.Resource)
	return k.External(o, k.Identity(o))
}

// Handles returns, for each identifier, what it shares with every call that
// names it. Other things may share a handle too.
func (k Kind) Handles(identifiers []string) []string {
	var all []string
	for _, service := range k.services {
		all = append(all, handles(service, identifiers)...)
	}
	return all
}

func handles(service string, identifiers []string) []string {
	var all []string
	for _, text := range identifiers {
		if short := parseIdentifier(text).short(); short != "" {
			all = append(all, service+"/"+short)
		}
	}
	return union(all)
}

// Owns reports whether a part, observed under the same handle, is a part of this resource.
func (k Kind) Owns(id, part Identity) bool {
	word, _ := noun(k.object.Name)
	elsewhere := len(id.Accounts) > 0 && len(part.Accounts) > 0 && !slices.Contains(id.Accounts, part.Accounts[0]) ||
		id.Region != "" && part.Region != "" && id.Region != part.Region
	return !elsewhere && !k.Part() && slices.ContainsFunc(strings.Fields(part.ParentNoun), func(of string) bool { return fits(word, of) }) &&
		slices.ContainsFunc(part.Parents, func(parent string) bool { return k.among(id.Names, parseIdentifier(parent)) })
}

// among reports whether an identifier is one of some others, in any spelling.
// Where both sides have an ARN, that decides.
func (k Kind) among(names []string, id identifier) bool {
	equal := func(a, b string) bool {
		return a == b || strings.EqualFold(a, b) && slices.Contains(k.catalog.caseless, k.services[0])
	}
	var byName, hasARN bool
	for _, name := range names {
		own := parseIdentifier(name)
		if own.arn != "" && equal(own.arn, id.arn) {
			return true
		}
		hasARN = hasARN || own.arn != ""
		byName = byName || equal(own.name, id.name) && (own.account == "" || id.account == "" || own.account == id.account)
	}
	return byName && (id.arn == "" || !hasARN)
}
