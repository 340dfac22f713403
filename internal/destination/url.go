// Package destination parses the places to which a call can send things: URLs, e-mail addresses, accounts and paths.
// It works on strings alone and resolves no name.
package destination

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"gavel/internal/lazy"
)

// URL is a parsed URL, reduced to what decides where a request goes and what it carries.
type URL struct {
	// Scheme is empty if none was written.
	Scheme string
	// Host is lower-case ASCII, and an IP address is in its usual notation.
	Host, Port string
	// UserInfo is what stood before an "@", where it can pass for the host.
	UserInfo string
	// Rest is the path, query and fragment as written. A lone "/" is left out.
	Rest string
}

// ErrAmbiguous reports a destination that is malformed, or that two programs could read differently.
var ErrAmbiguous = errors.New("malformed or ambiguous destination")

var (
	// schemePrefix does not take the "host:" of "host:8080" for a scheme.
	schemePrefix = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+-]*:([^0-9]|$)|^(?i:https?|ftp|wss?):`)
	hostName     = lazy.Regexp(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	hostProfile  = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

// ParseURL parses a URL, with or without its scheme.
func ParseURL(text string) (URL, error) {
	text = strings.TrimSpace(text)
	if !schemePrefix().MatchString(text) {
		text = "//" + strings.TrimPrefix(text, "//")
	}
	scheme, rest, _ := strings.Cut(text, "//")
	if strings.HasPrefix(strings.ToLower(text), "file:") {
		return URL{Scheme: "file", Rest: text[len("file:"):]}, nil
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority = rest[:end]
	}
	// Browsers take a backslash for a slash and the last "@" for the divider. Libraries differ.
	parsed, err := url.Parse(scheme + "//" + authority)
	if err != nil || strings.Contains(authority, `\`) || strings.Count(authority, "@") > 1 {
		return URL{}, ErrAmbiguous
	}
	host, err := Host(parsed.Hostname())
	if err != nil {
		return URL{}, err
	}
	u := URL{Scheme: parsed.Scheme, Host: host, Port: parsed.Port(), UserInfo: parsed.User.String(), Rest: rest[len(authority):]}
	if u.Rest == "/" {
		u.Rest = ""
	}
	return u, nil
}

// Host returns a host name or an IP address in the one form in which it can be compared.
func Host(name string) (string, error) {
	if address, ok := parseAddress(name); ok {
		return address.String(), nil
	}
	ascii, err := hostProfile.ToASCII(name)
	ascii = strings.TrimSuffix(ascii, ".")
	if err != nil || !hostName().MatchString(ascii) {
		return "", ErrAmbiguous
	}
	if address, ok := parseAddress(ascii); ok {
		return address.String(), nil
	}
	return ascii, nil
}

// Covers reports whether other is the very URL u, but for a scheme that u leaves open or that other makes safer.
func (u URL) Covers(other URL) bool {
	if u.Scheme == "" && other.Scheme == "http" || other.Scheme == "https" && (u.Scheme == "" || u.Scheme == "http") ||
		other.Scheme == "" && (u.Scheme == "http" || u.Scheme == "https") {
		other.Scheme = u.Scheme
	}
	return u == other
}

// InDomain reports whether host, as Host returns it, is domain or one of its subdomains.
func InDomain(host, domain string) bool {
	domain, err := Host(strings.TrimLeft(domain, "*."))
	if _, numeric := parseAddress(host); err != nil || numeric {
		return err == nil && host == domain
	}
	return host == domain || strings.HasSuffix(host, "."+domain)
}
