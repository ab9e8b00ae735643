package catalog

import "testing"

func TestAValueSatisfiesItsSpecInAnySpelling(t *testing.T) {
	const (
		network = "https://www.googleapis.com/compute/v1/projects/shop/global/networks/main"
		key     = "arn:aws:kms:eu-west-1:111122223333:key/k1"
		group   = "/subscriptions/1/resourceGroups/Shop"
	)
	for _, c := range []struct {
		key         Key
		value, want string
		satisfies   bool
	}{
		{"location", "eastus", "East US", true},
		{"location", "eastus2", "East US", false},
		{"volumeType", "gp3", "GP3", true},
		{"tags[stage]", "prod", "Prod", false},
		{"environment.variables.MODE", "a", "A", false},
		{"rule.filter.prefix", "tmp", "tmp/", false},
		{"healthCheck.path", "/Health", "/health", false},
		{"handler", "app.Handler", "app.handler", false},
		{"pushEndpoint", "https://example.net/https://example.com", "https://example.com", false},
		{"limits.cpu", "1000m", "1", true},
		{"limits.cpu", "1m", "60", false},
		{"limits.memory", "1024Mi", "1Gi", true},
		{"limits.memory", "1Mi", "1Gi", false},

		{"engineVersion", "15.4", "15", true},
		{"engineVersion", "15", "15.4", false},
		{"engineVersion", "16.1", "15", false},
		{"engineVersion", "150.1", "15", false},
		{"engineVersion", "6.2.6", "6.x", true},
		{"engineVersion", "8", "8.0", true},
		{"version", "1.10", "1.1", false},
		{"minMasterVersion", "1.29.4-gke.100", "1.29.4", true},
		{"kubernetesVersion", "v1.29.2", "1.29", true},
		{"threshold", "1.5", "1", false},
		{"threshold", "1.50", "1.5", true},
		{"code", "007", "7", false},

		{"network", network, "main", true},
		{"network", network, "global/networks/main", true},
		{"network", network, "projects/shop/global/networks/main", true},
		{"network", network, "https://compute.googleapis.com/compute/beta/projects/shop/global/networks/main", true},
		{"network", network, "projects/other/global/networks/main", false},
		{"network", network, "ain", false},
		{"kmsKeyId", key, "k1", true},
		{"kmsKeyId", "k1", key, true},
		{"kmsKeyId", key, "arn:aws:kms:eu-west-1:444455556666:key/k1", false},
		{"logGroupArn", "arn:aws:logs:eu-west-1:1:log-group:a:*", "arn:aws:logs:eu-west-1:1:log-group:a", true},
		{"scope", "/subscriptions/1/resourcegroups/shop", group, true},
		{"name", "example.com.", "Example.com", true},
		{"name", "example.com.example.net", "example.com", false},

		{"ttl", "3600s", "1h", true},
		{"ttl", "PT1H30M", "5400s", true},
		{"ttl", "P1D", "PT24H", true},
		{"ttl", "600s", "600", true},
		{"ttl", "P1M", "PT1M", false},
		{"ttl", "3601s", "1h", false},
		{"expires", "2026-03-02T09:00:00Z", "2026-03-02T10:00:00.000+01:00", true},
		{"cidr", "2001:db8::/32", "2001:0DB8:0::/32", true},
		{"cidr", "10.0.0.1/32", "10.0.0.1", true},
		{"cidr", "10.0.0.0/8", "10.0.0.0/16", false},
		{"certificate", "a\nb", "a\r\nb\r\n", true},
		{"userData", "a9993e364706816aba3e25717850c26c9cd0d89d", "abc", true},
		{"userData", "YWJj", "abc", true},
		{"userData", "ABC", "abc", false},

		{"containers", `[{"name":"a","cpu":0,"mounts":[]},{"name":"b"}]`, `[ {"name":"b"}, {"name":"a"} ]`, true},
		{"containers", `[{"name":"a","privileged":true}]`, `[{"name":"a"}]`, false},
		{"locations", `["eastus","westus"]`, `["West US","East US"]`, true},
		{"locations", `["eastus","westus"]`, `["East US"]`, false},
		{"redrive", `{"target":"` + key + `"}`, `{"target":"k1"}`, true},
		{
			"policy", `{"Statement":{"Resource":"arn:aws:s3:::a/B"}}`, `{"Statement":{"Resource":"arn:aws:s3:::a/b"}}`,
			false,
		},
		{"password", "[redacted]", "[redacted]", false},
		{"name", "", "a", false},
	} {
		if got := c.key.Satisfies(TextValue(c.value), TextValue(c.want)); got != c.satisfies {
			t.Errorf("%s: %q satisfies %q: got %t", c.key, c.value, c.want, got)
		}
	}
}
