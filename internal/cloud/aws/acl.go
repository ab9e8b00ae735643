package aws

import (
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// bucketACL reads a canned ACL, an access control policy or a list of grants as
// what it grants beyond the owner's full control: "AllUsers READ", or "private".
func bucketACL(from []document.Node) catalog.Value {
	var grants, owners []string
	switch from[0].Text {
	case "private", "bucket-owner-read", "bucket-owner-full-control":
	case "public-read":
		grants = []string{"AllUsers READ"}
	case "public-read-write":
		grants = []string{"AllUsers READ", "AllUsers WRITE"}
	case "authenticated-read":
		grants = []string{"AuthenticatedUsers READ"}
	case "log-delivery-write":
		grants = []string{"LogDelivery READ_ACP", "LogDelivery WRITE"}
	default:
		grants = grantHeaders(from[0])
		if len(grants) > 0 {
			break
		}
		items, _ := document.Node{Kind: '[', Items: from}.All("AccessControlList.Grant|grant|.")
		for _, item := range items {
			user := item.First("grantee.id|id")
			who := lastName(item.First("grantee.uri|uri|grantee.id|id|grantee.emailAddress"))
			if who == "" {
				return catalog.SetOf(from)
			}
			for _, permission := range item.Texts("permission|permissions") {
				if user != "" && permission == "FULL_CONTROL" {
					owners = append(owners, who+" "+permission)
				} else {
					grants = append(grants, who+" "+permission)
				}
			}
		}
	}
	// A bucket's status does not say who owns it, so a lone full control is taken for the owner's.
	owners = catalog.Union(owners)
	if len(owners) != 1 || !strings.HasPrefix(owners[0], from[0].First("owner.id")) {
		grants = append(grants, owners...)
	}
	if len(grants) == 0 {
		return catalog.Quoted("private")
	}
	return catalog.Quoted(strings.Join(catalog.Union(grants), ", "))
}

// grantHeaders reads grants that were given as headers: x-amz-grant-read: uri="…/AllUsers", id="…".
func grantHeaders(headers document.Node) (grants []string) {
	for i, name := range headers.Names {
		permission, isGrant := strings.CutPrefix(strings.ToLower(name), "x-amz-grant-")
		if !isGrant {
			continue
		}
		permission = strings.ToUpper(strings.ReplaceAll(permission, "-", "_"))
		for _, list := range headers.Items[i].Elements() {
			for grantee := range strings.SplitSeq(list.Text, ",") {
				_, who, _ := strings.Cut(grantee, "=")
				grants = append(grants, lastName(strings.Trim(who, `" `))+" "+permission)
			}
		}
	}
	return grants
}
