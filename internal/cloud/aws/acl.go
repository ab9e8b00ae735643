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
