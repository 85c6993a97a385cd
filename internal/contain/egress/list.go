// Package egress is a contained command's only way to the network: an allow-list, and a proxy that keeps to it.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/loopback"
)

// List is what may be reached. The zero value allows nothing.
type List []destination

type destination struct {
	host string // a name in lower case, `*.` and a name, or an address
	port uint16
}

func (d destination) String() string { return net.JoinHostPort(d.host, strconv.Itoa(int(d.port))) }

const localhost = "localhost"

// Parse reads entries of the form HOST or HOST:PORT. A host alone stands for its ports 80 and 443.
func Parse(entries []string) (List, error) {
	var list List
	for _, entry := range entries {
		destinations, err := parseEntry(strings.TrimSpace(entry))
		if err != nil {
			return nil, fmt.Errorf("--allow %q: %w", entry, err)
		}
		list = append(list, destinations...)
	}
	return list, nil
}

func parseEntry(entry string) (List, error) {
	if strings.Contains(entry, "/") {
		return nil, errors.New("give HOST or HOST:PORT, with no scheme, path or mask")
	}
	host, ports := canonical(strings.Trim(entry, "[]")), []uint16{80, 443}
	if _, _, err := net.SplitHostPort(entry); err == nil {
		to, err := split(entry)
		if err != nil {
			return nil, err
		}
		host, ports = to.host, []uint16{to.port}
	} else if loopback.Is(host) {
		return nil, errors.New("name the port too, since this machine's other services listen there")
	}
	switch address, err := netip.ParseAddr(host); {
	case err != nil && !validName(strings.TrimPrefix(host, "*.")):
		return nil, errors.New("that is no host name or address; a wildcard is written *.example.com")
	case err == nil && !address.IsGlobalUnicast() && !address.IsLoopback():
		return nil, errors.New("a link-local, multicast or unspecified address cannot be allowed")
	}
	var list List
	for _, port := range ports {
		list = append(list, destination{host, port})
	}
	return list, nil
}

func split(hostPort string) (destination, error) {
	host, digits, err := net.SplitHostPort(hostPort)
	if err != nil {
		return destination{}, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return destination{}, errors.New("a port is a number from 1 to 65535")
	}
	return destination{canonical(host), uint16(port)}, nil
}

func canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

func validName(name string) bool {
	return len(name) <= 253 && !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}

// find returns the destination as the list spells it. Localhost and 127.0.0.1 stand for each other.
func (l List) find(to destination) (destination, bool) {
	usual := func(host string) bool { return host == localhost || host == "127.0.0.1" }
	for _, listed := range l {
		suffix, wildcard := strings.CutPrefix(listed.host, "*")
		switch {
		case listed.port != to.port:
		case listed.host == to.host, usual(listed.host) && usual(to.host):
			return listed, true
		case wildcard && validName(to.host) && strings.HasSuffix(to.host, suffix):
			return to, true
		}
	}
	return to, false
}

// Loopback lists the addresses at which a sandbox should listen in this machine's place, since many clients use no
// proxy for them.
func (l List) Loopback() []string {
	var addresses []string
	for _, listed := range l {
		if listed.host == localhost {
			listed.host = "127.0.0.1"
		}
		if loopback.Is(listed.host) && listed.port >= 1024 { // the lower ports need a privilege that the sandbox lacks
			addresses = append(addresses, listed.String())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

var (
	globalV6 = netip.MustParsePrefix("2000::/3")
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
	// Not private by name, yet they lead inside: carriers' and clouds' own ranges, and tunnels that carry an IPv4
	// address.
	inward = [...]string{
		"0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/32",
		"2002::/16",
	}
)

func public(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalV6.Contains(address)) &&
		!slices.ContainsFunc(inward[:], func(prefix string) bool {
			return netip.MustParsePrefix(prefix).Contains(address)
		})
}
