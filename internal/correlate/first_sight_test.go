package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
)

const (
	firewallID = "sg-0123456789abcdef0"
	sshOpen    = "SecurityGroup ingress[tcp 22 0.0.0.0/0] unenforced from 0s..9h0m0s to open by awaited"
)

func openRule(port int, cidr string) object {
	return object{"protocol": "tcp", "fromPort": port, "toPort": port, "cidrBlocks": []string{cidr}}
}

// firewall is a security group with AWS's default egress rule.
func (tl *timeline) firewall(ingress ...object) *live {
	group := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "bastion"),
		object{"region": region, "name": "bastion"}, object{
			"id": firewallID, "ownerId": account, "ingress": ingress,
			"egress": []object{{"protocol": "-1", "fromPort": 0, "toPort": 0, "cidrBlocks": []string{"0.0.0.0/0"}}},
		})
	group.ExternalName = firewallID
	return group
}

func (tl *timeline) sshRule() *live {
	return tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroupIngressRule", "ssh"), object{
		"region": region, "securityGroupId": firewallID, "ipProtocol": "tcp", "fromPort": 22, "toPort": 22,
		"cidrIpv4": "0.0.0.0/0",
	}, nil)
}

func (tl *timeline) authorizeSSH(actor drift.Actor) {
	tl.call(actor, "ec2", "AuthorizeSecurityGroupIngress", object{
		"groupId": firewallID, "ipProtocol": "tcp", "fromPort": 22, "toPort": 22, "cidrIp": "0.0.0.0/0",
	}, nil)
}

func TestWhatNothingDeclaresCountsAtFirstSight(t *testing.T) {
	tl := newTimeline(t)
	group := tl.firewall(openRule(22, "0.0.0.0/0"))
	tl.unobserved(group)
	tl.at("9h").firstListed(group)
	tl.want(sshOpen)

	tl.at("2h").authorizeSSH(person("oncall"))
	tl.at("9h").want("SecurityGroup ingress[tcp 22 0.0.0.0/0] unenforced from 2h0m0s..2h0m1s to open by oncall")

	tl.at("10h")
	group.shows("ingress", []object{})
	tl.want("SecurityGroup ingress[tcp 22 0.0.0.0/0] undone from 2h0m0s..2h0m1s to 9h48m40s..10h0m0s by oncall")
}

func TestFirstSightTellsAdditionsFromDefaults(t *testing.T) {
	t.Parallel()
	policy := func(principal any, more object) string {
		statement := object{"Effect": "Allow", "Principal": principal, "Action": "*", "Resource": "*"}
		if more != nil {
			statement["Condition"] = more
		}
		return string(object{"Version": "2012-10-17", "Statement": []object{statement}}.json())
	}
	public, root := policy("*", nil), policy(object{"AWS": "arn:aws:iam::" + account + ":root"}, nil)
	ownAccount := policy(object{"AWS": "*"}, object{"StringEquals": object{"AWS:SourceOwner": account}})
	owner := object{"id": "75aa", "type": "CanonicalUser", "permissions": []string{"FULL_CONTROL"}}
	everyone := object{"uri": "http://acs.amazonaws.com/groups/global/AllUsers", "permissions": []string{"READ"}}
	balancers := openRule(8080, "10.0.0.0/16")
	balancers["description"] = "elbv2.k8s.aws/targetGroupBinding=shared"
	for _, c := range []struct {
		name, group, kind string
		status            object
		want              string
	}{
		{"a default key policy", "kms", "Key", object{"policy": root}, ""},
		{"a public key", "kms", "Key", object{"policy": public}, "policy"},
		{"a default topic policy", "sns", "Topic", object{"policy": ownAccount}, ""},
		{"a public topic", "sns", "Topic", object{"policy": public}, "policy"},
		{"a new bucket", "s3", "Bucket", object{"policy": "", "grant": []object{owner}}, ""},
		{"a bucket's policy", "s3", "Bucket", object{"policy": public}, "policy"},
		{"a bucket's grant", "s3", "Bucket", object{"grant": []object{owner, everyone}}, "grant"},
		{"a new queue", "sqs", "Queue", object{"policy": "", "sqsManagedSseEnabled": true, "delaySeconds": 0}, ""},
		{"a role's policy", "iam", "Role", object{"managedPolicyArns": []string{"a"}}, "managedPolicyArns[a]"},
		{"a load balancer controller's rule", "ec2", "SecurityGroup", object{"ingress": []object{balancers}}, ""},
		{
			"a default group", "ec2", "DefaultSecurityGroup",
			object{"ingress": []object{{"protocol": "-1", "self": true}}}, "",
		},
		{
			"a default group that was imported", "ec2", "SecurityGroup",
			object{"name": "default", "ingress": []object{{"protocol": "-1", "self": true}}}, "",
		},
		{
			"its rule in another group", "ec2", "SecurityGroup",
			object{"name": "web", "ingress": []object{{"protocol": "-1", "self": true}}}, "ingress[all self]",
		},
		{"an endpoint's route", "ec2", "RouteTable", object{"route": []object{
			{"cidrBlock": "10.0.0.0/16", "gatewayId": "local"},
			{"destinationPrefixListId": "pl-1", "vpcEndpointId": "vpce-1"},
		}}, ""},
		{"a route to the internet", "ec2", "RouteTable", object{"route": []object{
			{"cidrBlock": "0.0.0.0/0", "gatewayId": "igw-1"},
		}}, "route[0.0.0.0/0]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tl := newTimeline(t)
			l := tl.ready(managed(c.group+".aws.upbound.io/v1beta1", c.kind, "x"), object{"region": region}, c.status)
			tl.unobserved(l)
			tl.at("9h").firstListed(l)
			if c.want == "" {
				tl.want()
				return
			}
			tl.want(c.kind + " " + c.want + " unenforced from 0s..9h0m0s to open by awaited")
		})
	}
}

func TestFirstSightLeavesOutWhatIsAccountedFor(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(tl *timeline, group *live){
		"the provider wrote it":      func(tl *timeline, _ *live) { tl.at("1h").authorizeSSH(controlPlane()) },
		"the group is only observed": func(_ *timeline, group *live) { group.Policies = []string{"Observe"} },
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			group := tl.firewall(openRule(22, "0.0.0.0/0"))
			tl.unobserved(group)
			arrange(tl, group)
			tl.at("9h").firstListed(group)
			tl.want()
		})
	}
}

func TestFirstSightWaitsForThePartsToBeListed(t *testing.T) {
	tl := newTimeline(t)
	group, rule := tl.firewall(openRule(22, "0.0.0.0/0")), tl.sshRule()
	tl.unobserved(group, rule)
	tl.at("9h").firstListed(group)
	listing := replay.All(tl.rules, tl.evidence, tl.now)
	if len(listing.Incidents) > 0 || !listing.Resources[0].Due.Equal(tl.now) {
		t.Fatalf("before the watch covers anything: %v, due %s", briefs(listing.Incidents), listing.Resources[0].Due)
	}
	tl.want(sshOpen)

	tl.at("9h1m").add(drift.Coverage{
		Scope:   drift.Scope{Source: drift.SourceKubernetes, ControlPlane: plane, GroupKind: rule.Resource.GroupKind()},
		Span:    drift.Span{From: tl.since, Until: tl.now},
		Problem: "forbidden",
	}.Evidence(drift.ChannelWatch))
	tl.want()

	tl.at("9h2m")
	rule.Listed = true
	rule.publish()
	tl.want()
}

func TestOnlyWhatALiveWatchShowsOpenCeasesToBeHistorical(t *testing.T) {
	tl := newTimeline(t)
	q := tl.queue()
	tl.unobserved(q)
	tl.at("1h").setTimeout(person("oncall"), "5")
	tl.at("1h4m").setTimeout(controlPlane(), "60")
	tl.at("2h").setTimeout(person("oncall"), "7")
	for i := range tl.evidence {
		tl.evidence[i].Origin.Backfill = true
	}
	q.status["visibilityTimeoutSeconds"], q.Policies = 7, []string{"Observe"}
	tl.at("9h").firstListed(q)
	tl.evidence[len(tl.evidence)-1].Origin.Channel = drift.ChannelFile
	if got := tl.report().Incidents; len(got) != 2 || !got[0].Historical || !got[1].Historical {
		t.Fatalf("a backfill and an import should give two historical incidents: %+v", got)
	}
	tl.at("10h").firstListed(q)
	if got := tl.report().Incidents; len(got) != 2 || !got[0].Historical || got[1].Historical {
		t.Errorf("only the open incident should be live: %+v", got)
	}
}
