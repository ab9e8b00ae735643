package text

import (
	"net/netip"
	"slices"
	"strings"
)

// Distinct returns some names in order, each once.
func Distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// IsLoopback reports whether a host is this machine, without asking a resolver.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
