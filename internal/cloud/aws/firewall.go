package aws

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// peerPaths are where calls, specs and statuses put the other end of a rule.
const peerPaths = `cidrIp cidrIpv4 cidrIpv6 cidrBlocks ipv6CidrBlocks cidrBlock ipv6CidrBlock
	ipRanges.cidrIp ipv6Ranges.cidrIpv6 prefixListId prefixListIds prefixListIds.prefixListId
	securityGroups groups.groupId|groups.groupName userIdGroupPairs.groupId|userIdGroupPairs.groupName
	sourceSecurityGroupId|sourceSecurityGroupName referencedSecurityGroupId referencedGroupId
	referencedGroupInfo.groupId`

// rules splits a security group's permission into single rules such as
// "tcp 22 0.0.0.0/0", since AWS and providers group them in different ways.
func rules(permission document.Node, self []string) []string {
	what := traffic(permission, "fromPort", "toPort")
	if what == "" {
		return nil
	}
	var members []string
	if permission.First("self") == "true" {
		members = append(members, what+" self")
	}
	for path := range strings.FieldsSeq(peerPaths) {
		for _, peer := range permission.Texts(path) {
			members = append(members, what+" "+normalPeer(peer, self))
		}
	}
	return members
}

func normalPeer(peer string, self []string) string {
	if _, err := netip.ParsePrefix(peer); err == nil {
		return cidr(peer)
	}
	peer = peer[strings.IndexByte(peer, '/')+1:] // what stands before a slash is the group's account
	if slices.Contains(self, peer) {
		return "self"
	}
	return peer
}

// networkRule reads an entry of a network ACL as "allow tcp 22 0.0.0.0/0".
func networkRule(from []document.Node) catalog.Value {
	entry := from[0]
	what := traffic(entry, "fromPort|portRange.from", "toPort|portRange.to")
	if strings.HasPrefix(what, "icmp") {
		what = traffic(entry, "icmpType|icmpTypeCode.type|=0", "icmpCode|icmpTypeCode.code|=0")
	}
	if what == "" {
		return catalog.Unknown
	}
	action := strings.ToLower(entry.First("ruleAction|action"))
	return catalog.Quoted(action + " " + what + " " + cidr(entry.First("cidrBlock|ipv6CidrBlock")))
}

// traffic returns a rule's protocol, with the ports or the ICMP type and code
// where it has any.
func traffic(rule document.Node, fromPath, toPath string) string {
	name := protocol(rule.First("ipProtocol|aclProtocol|protocol"))
	from, to := rule.First(fromPath), rule.First(toPath)
	icmp := strings.HasPrefix(name, "icmp")
	if icmp && from == "" && to == "" {
		from, to = "-1", "-1"
	}
	from, to = cmp.Or(from, "0"), cmp.Or(to, "0")
	switch {
	case !icmp && name != "tcp" && name != "udp":
		return name
	case from == to:
		return name + " " + from
	case icmp:
		return name + " " + from + "/" + to
	}
	return name + " " + from + "-" + to
}

// cidr spells an address range as AWS stores it.
func cidr(text string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	return text
}

func protocol(name string) string {
	name = strings.ToLower(name)
	switch name {
	case "-1":
		return "all"
	case "1":
		return "icmp"
	case "6":
		return "tcp"
	case "17":
		return "udp"
	case "58":
		return "icmpv6"
	}
	return name
}
