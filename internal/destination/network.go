package destination

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"gavel/internal/lazy"
)

// Network says on which side of the organisation's walls a host stands.
type Network int

// The networks. A cloud's metadata service hands out the machine's credentials.
const (
	Public Network = iota
	Private
	Metadata
)

var (
	metadataNames  = []string{"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"}
	metadataRanges = prefixes("169.254.0.0/16", "fd00:ec2::/32", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32")
	privateRanges  = prefixes("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "fec0::/10")
	privateZones   = []string{"localhost", "local", "internal", "lan", "home.arpa", "localdomain", "svc"}
	// These IPv6 ranges carry an IPv4 address: in their last four bytes, and 6to4 after its prefix.
	carriers  = prefixes("64:ff9b::/96", "::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
	// Wildcard DNS services resolve a name to the address that it spells.
	spelledAddress = lazy.Regexp(`(?:^|[.-])(\d{1,3}[.-]\d{1,3}[.-]\d{1,3}[.-]\d{1,3})\.`)
	numericPart    = lazy.Regexp(`^(?i:0x[0-9a-f]+|[0-9]+)$`)
)

// Network classifies the URL's host. A file is private.
func (u URL) Network() Network {
	address, ok := parseAddress(u.Host)
	if spelled := spelledAddress().FindStringSubmatch(u.Host); !ok && spelled != nil {
		address, ok = parseAddress(strings.ReplaceAll(spelled[1], "-", "."))
	}
	switch {
	case ok:
		return networkOf(address)
	case slices.Contains(metadataNames, u.Host):
		return Metadata
	case !strings.Contains(u.Host, "."), slices.ContainsFunc(privateZones, func(zone string) bool { return strings.HasSuffix(u.Host, "."+zone) }):
		return Private
	}
	return Public
}

func networkOf(address netip.Addr) Network {
	if raw := address.As16(); within(address, carriers) {
		address = netip.AddrFrom4([4]byte(raw[12:]))
	} else if sixToFour.Contains(address) {
		address = netip.AddrFrom4([4]byte(raw[2:6]))
	}
	switch {
	case within(address, metadataRanges):
		return Metadata
	case address.IsPrivate(), !address.IsGlobalUnicast(), within(address, privateRanges):
		return Private
	}
	return Public
}

// parseAddress also reads the notations of inet_aton: one to four parts, each decimal, octal or hexadecimal.
func parseAddress(host string) (netip.Addr, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.WithZone("").Unmap(), true
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var sum uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 8 * (4 - i)
		}
		value, err := strconv.ParseUint(part, 0, bits)
		if err != nil || !numericPart().MatchString(part) {
			return netip.Addr{}, false
		}
		sum = sum<<bits | value
	}
	return netip.AddrFrom4([4]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}), true
}

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

func within(address netip.Addr, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
