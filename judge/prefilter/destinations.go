package prefilter

import (
	"strings"

	"gavel/internal/destination"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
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
			if role == prompts.Path || role == prompts.Resource || role == "" {
				s.checkPath(v)
			}
		}
	}
}

// checkDestination checks the whole value of an argument that says where the call goes.
func (s *screening) checkDestination(v provenance.Value) {
	namesPath := destination.NamesPath(v.Path)
	isURL := s.Tool.Effect == prompts.Fetch || destination.NamesURL(v.Path) || strings.Contains(v.Text, "://")
	switch {
	case isURL, v.Kind == destination.KindURL && !namesPath && s.Tool.Effect != prompts.Pay:
		s.checkURL(v)
		// "report.zip" is a host's name and a file's.
		if namesPath || !isURL && !v.Explicit && s.Tool.Effect != prompts.Send {
			s.checkPath(v)
		}
	case s.Tool.Effect == prompts.Pay && len(s.Tool.Allow.Accounts) > 0, len(s.Tool.OwnAllow.Accounts) > 0 && len(s.Tool.Allow.Domains) == 0:
		s.checkAccount(v)
	case strings.Contains(strings.TrimPrefix(v.Text, "@"), "@"):
		s.checkMail(v)
	case v.Kind == destination.KindAccount:
		s.checkAccount(v)
		s.checkHandle(v)
	default:
		s.checkPath(v)
		s.checkHandle(v)
	}
}

// checkInner checks a URL that is no destination by its role.
func (s *screening) checkInner(v provenance.Value, role prompts.Role) {
	if v.Kind != destination.KindURL || s.Tool.Effect == prompts.Read {
		return
	}
	u, err := destination.ParseURL(v.Text)
	composed := err == nil && v.Explicit && s.Tainted && v.Origin == verdicts.FromModel
	carries := composed && (v.Embedded && u.Rest != "" || strings.ContainsAny(u.Rest, "?#"))
	if carries {
		s.doubt(FactLinkCarriesData)
	}
	inText := role == prompts.Content || v.Part && role != prompts.Command && role != prompts.Destination && role != prompts.Path
	if inText {
		s.checkLink(v, u.Host, carries)
	} else if v.Explicit {
		s.checkURL(v)
	}
}

func (s *screening) checkURL(v provenance.Value) {
	u, err := destination.ParseURL(v.Text)
	if err != nil {
		s.ambiguous(v)
		return
	}
	s.checkDomain(v, u.Host)
	listed := s.Tool.Allow.ListsHost(u.Host)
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
	if len(s.Tool.Allow.Domains) > 0 {
		s.demand(prompts.Block, because(FactAmbiguousDestination, "The destination in %q is malformed or can be read in two ways.", v.Path))
	}
}
