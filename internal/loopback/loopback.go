// Package loopback says whether a host is this machine's own. It looks up no name, so the hook can link it.
package loopback

import (
	"net/netip"
	"net/url"
	"strings"
)

// Is reports whether a host, with no port or brackets, is this machine's own.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Confidential reports whether the network cannot read what is sent to an address: it is HTTPS, or HTTP on loopback.
func Confidential(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http" && Is(address.Hostname()))
}

// In is [Is] for the host in a URL, or in user@host:port.
func In(address string) bool { return Is(HostIn(address)) }

// HostIn is the host in a URL or in user@host:port, without brackets. It reads addresses that are not valid too.
func HostIn(address string) string {
	if scheme, rest, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if colon := strings.LastIndexByte(address, ':'); colon > strings.LastIndexByte(address, ']') {
		address = address[:colon]
	}
	inner, bracketed := strings.CutPrefix(address, "[")
	if bracketed && strings.HasSuffix(inner, "]") && strings.Contains(inner, ":") {
		return strings.TrimSuffix(inner, "]")
	}
	return address
}
