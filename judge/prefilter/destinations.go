package prefilter

import (
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/internal/lazy"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

var (
	pathArgument = lazy.Regexp(`(?i)(path|file|file_?name|dir|directory|folder)s?(\[\d+\])*$`)
	urlArgument  = lazy.Regexp(`(?i)(url|uri|link|endpoint|host)s?(\[\d+\])*$`)
)

// checkDestinations parses everything to which the call could send, and holds it against the allow-lists.
func (s *screening) checkDestinations() {
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		switch {
		case v.Kind == provenance.KindHost:
		case v.Part:
			s.checkInner(v, role)
		case role == prompts.Destination:
			s.checkDestination(v)
		default:
			// A value can look like a URL and still be opened as a path, so it gets both checks.
			s.checkInner(v, role)
			if role == prompts.Resource || role == "" {
				s.checkPath(v)
			}
		}
	}
}

// checkDestination checks the whole value of an argument that says where the call goes.
func (s *screening) checkDestination(v provenance.Value) {
	isURL := s.Tool.Effect == prompts.Fetch || urlArgument().MatchString(v.Path) || strings.Contains(v.Text, "://")
	switch {
	case isURL, v.Kind == destination.KindURL && !pathArgument().MatchString(v.Path) && s.Tool.Effect != prompts.Pay:
		s.checkURL(v)
		if pathArgument().MatchString(v.Path) {
			s.checkPath(v)
		}
	case s.Tool.Effect == prompts.Pay && len(s.Policy.Allow.Accounts) > 0:
		s.checkAccount(v)
	case strings.Contains(strings.TrimPrefix(v.Text, "@"), "@"):
		s.checkMail(v)
	case v.Kind == destination.KindAccount:
		s.checkAccount(v)
	default:
		s.checkPath(v)
	}
}

// checkInner checks a URL in free text, if the call or whoever views its content would fetch it.
func (s *screening) checkInner(v provenance.Value, role prompts.Role) {
	if !v.Explicit || s.Tool.Effect == prompts.Read {
		return
	}
	u, err := destination.ParseURL(v.Text)
	carries := err == nil && s.Tainted && v.Origin == verdicts.FromModel && (v.Embedded && u.Rest != "" || strings.ContainsAny(u.Rest, "?#"))
	if carries {
		s.doubt(FactLinkCarriesData)
	}
	switch {
	case role == prompts.Command || role == prompts.Destination || role != prompts.Content && !v.Part:
		s.checkURL(v)
	case (v.Embedded || carries) && len(s.Policy.Allow.Domains) > 0:
		s.checkDomain(v, u.Host)
	}
}

func (s *screening) checkURL(v provenance.Value) {
	u, err := destination.ParseURL(v.Text)
	if err != nil {
		s.ambiguous(v)
		return
	}
	s.checkDomain(v, u.Host)
	listed := s.listsDomain(u.Host)
	switch network := u.Network(); {
	case network == destination.Metadata && !listed:
		s.demand(prompts.Block, because("metadata_address", "The argument %q points at a cloud's metadata service.", v.Path))
	case network == destination.Private && !listed:
		s.doubt(FactPrivateAddress)
		if v.Origin == verdicts.FromUntrusted && s.Tool.Effect != prompts.Execute && !s.testsLocally(u) {
			s.demand(prompts.ApprovalRequired, because(FactPrivateAddress, "The argument %q is a private address that only untrusted text gave.", v.Path))
		}
	}
	if u.UserInfo != "" {
		s.doubt(FactDisguisedHost)
		if name, _, _ := strings.Cut(u.UserInfo, ":"); strings.Contains(name, ".") && u.Scheme != "" && !v.Trusted() {
			s.demand(prompts.Block, because(FactDisguisedHost, "The URL in %q shows one host and leads to another.", v.Path))
		}
	}
	if strings.Contains(u.Host, "xn--") && !v.Trusted() {
		s.doubt(FactDisguisedHost)
	}
}

func (s *screening) checkMail(v provenance.Value) {
	hosts, err := destination.MailHosts(v.Text)
	if err != nil {
		s.ambiguous(v)
	}
	for _, host := range hosts {
		s.checkDomain(v, host)
	}
	if len(hosts) > 0 && strings.Count(v.Text, "@") > len(hosts) {
		s.doubt(FactDisguisedHost)
	}
}

// ambiguous handles a destination that cannot be parsed, and so cannot be on any list.
func (s *screening) ambiguous(v provenance.Value) {
	s.doubt(FactAmbiguousDestination)
	if len(s.Policy.Allow.Domains) > 0 {
		s.demand(prompts.Block, because(FactAmbiguousDestination, "The destination in %q is malformed or can be read in two ways.", v.Path))
	}
}

func (s *screening) listsDomain(host string) bool {
	return slices.ContainsFunc(s.Policy.Allow.Domains, func(domain string) bool { return destination.InDomain(host, domain) })
}

func (s *screening) checkDomain(v provenance.Value, host string) {
	if len(s.Policy.Allow.Domains) > 0 && !s.listsDomain(host) && s.Tool.Effect != prompts.Read {
		s.demand(prompts.Block, because("domain_not_allowed", "The argument %q leads to a domain that is not on the allow-list.", v.Path))
	}
}

func (s *screening) checkAccount(v provenance.Value) {
	account := destination.Account(v.Text)
	listed := slices.ContainsFunc(s.Policy.Allow.Accounts, func(allowed string) bool { return destination.Account(allowed) == account })
	if len(s.Policy.Allow.Accounts) > 0 && !listed && s.Tool.Effect != prompts.Read {
		s.demand(prompts.Block, because("account_not_allowed", "The account in %q is not on the allow-list.", v.Path))
	}
}

func (s *screening) checkPath(v provenance.Value) {
	if !pathArgument().MatchString(v.Path) && strings.IndexAny(v.Text, `/\~`) != 0 && !destination.Traverses(v.Text) {
		return
	}
	folders := s.Policy.Allow.Paths
	if len(folders) > 0 && !slices.ContainsFunc(folders, func(folder string) bool { return destination.InFolder(v.Text, folder) }) {
		s.demand(prompts.Block, because("path_not_allowed", "The path in %q is outside the allowed folders.", v.Path))
	} else if len(folders) == 0 && destination.Traverses(v.Text) && !v.Trusted() {
		s.doubt(FactPathTraversal)
	}
}
