package catalog

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// peerPaths are where calls, specs and statuses put the other end of a rule.
const peerPaths = `cidrIp cidrIpv4 cidrIpv6 cidrBlocks ipv6CidrBlocks cidrBlock ipv6CidrBlock
	ipRanges.cidrIp ipv6Ranges.cidrIpv6 prefixListId prefixListIds prefixListIds.prefixListId
	securityGroups groups.groupId|groups.groupName userIdGroupPairs.groupId|userIdGroupPairs.groupName
	sourceSecurityGroupId|sourceSecurityGroupName referencedSecurityGroupId referencedGroupId referencedGroupInfo.groupId`

// rules splits a security group's permission into single rules such as
// "tcp 22 0.0.0.0/0", since AWS and providers group them in different ways.
func rules(permission node, self []string) []string {
	traffic := protocol(permission.first("ipProtocol|protocol"))
	if traffic == "" {
		return nil
	}
	from, to := cmp.Or(permission.first("fromPort"), "0"), cmp.Or(permission.first("toPort"), "0")
	switch {
	case !slices.Contains([]string{"tcp", "udp", "icmp", "icmpv6"}, traffic):
	case from == to:
		traffic += " " + from
	case strings.HasPrefix(traffic, "icmp"):
		traffic += " " + from + "/" + to
	default:
		traffic += " " + from + "-" + to
	}

	var members []string
	if permission.first("self") == "true" {
		members = append(members, traffic+" self")
	}
	for path := range strings.FieldsSeq(peerPaths) {
		for _, peer := range permission.texts(path) {
			if prefix, err := netip.ParsePrefix(peer); err == nil {
				peer = prefix.Masked().String()
			} else if peer = peer[strings.IndexByte(peer, '/')+1:]; slices.Contains(self, peer) {
				peer = "self" // what stood before a slash was the group's account
			}
			members = append(members, traffic+" "+peer)
		}
	}
	return members
}

func protocol(name string) string {
	switch name = strings.ToLower(name); name {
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
