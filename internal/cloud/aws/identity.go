package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// An identityKey is as much of an observation as its identity depends on.
type identityKey struct {
	name, account string
	spec, status  drift.JSON
	ready         bool
}

// Identity returns the identifiers that an observation shows. Those of other
// resources, which fill every spec and status, are left out.
func (k *kind) Identity(o drift.Observation) catalog.Identity {
	key := identityKey{o.ExternalName, o.Account, o.ForProvider, o.AtProvider, o.Ready.True()}
	return k.identities.Get(key, k.readIdentity)
}

func (k *kind) readIdentity(o identityKey) catalog.Identity {
	spec, status := document.Parse(o.spec), document.Parse(o.status)
	id := k.identifiers(spec, status)
	id.Names, id.Parents = catalog.Union(id.Names, []string{o.name}), catalog.Union(id.Parents)
	ofParent := func(name string) bool {
		parsed := parseIdentifier(name)
		typed, _ := noun(parsed.resourceType)
		typeFits := parsed.resourceType == "" || fits(typed, id.ParentNoun)
		return k.among(id.Parents, parsed) && (typeFits || slices.Contains(id.Parents, name))
	}
	// What has an ARN is a thing by itself, however it is named: an endpoint is no
	// part of its VPC. Until it has been observed, that is not known.
	isOwnARN := func(name string) bool { return parseIdentifier(name).arn != "" && !ofParent(name) }
	unobserved := status.Blank() && !o.ready
	if !k.Part() && (unobserved || slices.ContainsFunc(id.Names, isOwnARN)) {
		id.Names = slices.DeleteFunc(id.Names, func(name string) bool { return status.Blank() && ofParent(name) })
		id.Parents, id.ParentNoun = nil, ""
	}
	k.addKeys(&id, spec, status.With(externalName, document.Scalar(o.name)))
	id.Names = slices.DeleteFunc(id.Names, func(name string) bool {
		return ofParent(name) && !k.hasOwnKey() || k.Part() && !parseIdentifier(name).unique()
	})

	account := status.First("ownerId|registryId|accountId")
	id.Region = cmp.Or(spec.First("region|locationConstraint"), status.First("region"))
	for _, name := range slices.Concat(id.Parents, id.Names) {
		parsed := parseIdentifier(name)
		if isAccount(parsed.account) {
			account, id.Borrowed = parsed.account, beginsWithDeclaredARN(name, spec)
		}
		id.Region = cmp.Or(parsed.region, id.Region)
	}
	if !isAccount(account) {
		account = o.account
	}
	id.Accounts = catalog.Union([]string{account})
	if k.global {
		id.Region = ""
	}
	return id
}

func beginsWithDeclaredARN(name string, spec document.Node) bool {
	return slices.ContainsFunc(spec.Items, func(field document.Node) bool {
		return strings.HasPrefix(field.Text, "arn:") && strings.HasPrefix(name, field.Text)
	})
}

// identifiers sorts the fields at the top of a spec and a status by their names.
func (k *kind) identifiers(spec, status document.Node) catalog.Identity {
	var id catalog.Identity
	word, _ := noun(k.Object.Name)
	within := map[string]string{}
	for _, doc := range []document.Node{spec, status} {
		for i, field := range doc.Names {
			value := doc.Items[i].Text
			isTextOrNumber := doc.Items[i].Kind == '"' || doc.Items[i].Kind == '0'
			if value == "" || field == "region" || !isTextOrNumber {
				continue
			}
			declared := spec.Member(field).Exists()
			switch of, suffixed := noun(field); {
			case declared && document.Under([]string{"arn", "url"}, field):
				// Nobody chooses these for what they make, so they are another resource's.
			case suffixed && of == "", !k.Part() && of == word && suffixed:
				id.Names = append(id.Names, value)
			case k.Entry.Kind == "" && declared && leads(of, k.Object.Name) && k.serves(value):
				id.Parents, id.ParentNoun = append(id.Parents, value), of
				fallthrough
			default:
				scopesName := document.Under(k.cloud.entries.Within, field) ||
					strings.HasPrefix(status.First("id"), value+":")
				if !k.Part() && scopesName {
					within[field] = value
				}
			}
		}
		for _, path := range k.Entry.Names {
			id.Names = append(id.Names, doc.Texts(path)...)
		}
		if k.Part() {
			id.Parents, id.ParentNoun = append(id.Parents, doc.Texts(k.Entry.Parent)...), word
		}
		for _, object := range slices.Sorted(maps.Keys(k.Entry.Joins)) {
			other, _ := noun(object)
			id.Parents = append(id.Parents, doc.Texts(k.Entry.Joins[object])...)
			id.ParentNoun += " " + other
		}
	}
	if len(within) > 0 {
		id.Within = within
	}
	return id
}

// serves reports whether an identifier may be of the kind's own service.
func (k *kind) serves(text string) bool {
	service := parseIdentifier(text).service
	includes := func(own string) bool { return strings.Contains(own, service) }
	return service == "" || slices.ContainsFunc(k.services, includes)
}

// External returns a resource as AWS knows it.
func (k *kind) External(o drift.Observation, id catalog.Identity) drift.External {
	external := drift.External{Name: o.ExternalName, Service: k.services[0], Region: id.Region}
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
		if external.Region == GlobalRegion("") {
			external.Region = cmp.Or(k.homeRegion, external.Region)
		}
	}
	return external
}

// Handles returns, for each identifier, what it shares with every call that
// names it. Other things may share a handle too.
func (k *kind) Handles(identifiers []string) []string {
	var all []string
	for _, service := range k.services {
		all = append(all, handles(service, identifiers)...)
	}
	return all
}

// CallHandles returns the handles of the calls that can be about a resource.
func (k *kind) CallHandles(id catalog.Identity) []string {
	names := id.Names
	if !k.hasOwnKey() { // or each of a zone's records would read the calls on all others
		names = slices.Concat(names, id.Parents)
	}
	return catalog.Union(k.Handles(names), k.keyHandles(id))
}

func handles(service string, identifiers []string) []string {
	var all []string
	for _, text := range identifiers {
		if short := parseIdentifier(text).short(); short != "" {
			all = append(all, service+"/"+short)
		}
	}
	return catalog.Union(all)
}

// Owns reports whether a part, observed under the same handle, is a part of this resource.
func (k *kind) Owns(id, part catalog.Identity) bool {
	word, _ := noun(k.Object.Name)
	otherAccount := len(id.Accounts) > 0 && len(part.Accounts) > 0 && !slices.Contains(id.Accounts, part.Accounts[0])
	if k.Part() || otherAccount || conflict(id.Region, part.Region) {
		return false
	}
	isOwnType := func(of string) bool { return fits(word, of) || k.isParentNoun(of) }
	isOwnName := func(parent string) bool { return k.among(id.Names, parseIdentifier(parent)) }
	return slices.ContainsFunc(strings.Fields(part.ParentNoun), isOwnType) &&
		slices.ContainsFunc(part.Parents, isOwnName)
}

// conflict reports whether two regions or accounts are both known, and differ.
func conflict(a, b string) bool { return a != "" && b != "" && a != b }

// among reports whether an identifier is one of some others, in any spelling.
// Where both sides have an ARN, that decides.
func (k *kind) among(names []string, id identifier) bool {
	equal := func(a, b string) bool {
		return a == b || strings.EqualFold(a, b) && slices.Contains(k.cloud.entries.Caseless, k.services[0])
	}
	var byName, hasARN bool
	for _, name := range names {
		own := parseIdentifier(name)
		if own.arn != "" && equal(own.arn, id.arn) {
			return true
		}
		hasARN = hasARN || own.arn != ""
		byName = byName || equal(own.name, id.name) && !conflict(own.account, id.account)
	}
	return byName && (id.arn == "" || !hasARN)
}
