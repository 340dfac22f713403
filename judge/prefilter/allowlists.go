package prefilter

import (
	"fmt"
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// checkUnseen keeps a call from passing an allow-list that could not see where it goes.
func (s *screening) checkUnseen() {
	for _, need := range s.Tool.Needs(s.Proposal.Call.Name) {
		if !slices.ContainsFunc(s.leaves, func(leaf proposals.Leaf) bool {
			return strings.TrimSpace(leaf.Text) != "" && s.Tool.Meets(need, leaf.Path)
		}) {
			s.unchecked(need.List, need.Role, "The call states no %s for the allow-list to check.", need.Role)
		}
	}
	for _, v := range s.Values {
		// A guess that an argument is no destination spares it nothing.
		role := s.Tool.Role(v.Path)
		guessed := s.Tool.Unconfirmed && !v.Part && role != prompts.Destination
		if (role == "" || guessed) && s.Tool.Effect != prompts.Read && !s.Tool.Inspect {
			s.checkWithoutRole(v)
		}
	}
}

// checkWithoutRole holds an address in an argument with no role against the lists. It may not be where the call goes,
// so a person decides.
func (s *screening) checkWithoutRole(v provenance.Value) {
	const message = "The argument %q may be a destination, and is not on the allow-list."
	switch allow := s.Tool.Allow; {
	case len(allow.Domains) > 0 && s.mayReachUnlisted(v):
		s.unchecked("domains", prompts.Destination, message, v.Path)
	case v.Kind == destination.KindAccount && (s.Tool.Effect == prompts.Pay || s.Has(FactUnknownTool)) && !allow.PermitsAccount(v.Text):
		s.unchecked("accounts", prompts.Destination, message, v.Path)
	}
}

// mayReachUnlisted reports whether a value is an e-mail address, or a URL with no scheme, that the domains do not list.
func (s *screening) mayReachUnlisted(v provenance.Value) bool {
	unlisted := func(host string) bool { return !s.Tool.Allow.ListsHost(host) }
	if v.Kind == destination.KindEmail || !v.Part && destination.MayBeMail(v.Text, s.Tool.Effect == prompts.Send) {
		hosts, err := destination.MailHosts(v.Text)
		return err != nil || slices.ContainsFunc(hosts, unlisted)
	}
	if v.Kind != destination.KindURL || v.Part || v.Explicit || s.Tool.Role(v.Path) != "" || destination.NamesPath(v.Path) {
		return false
	}
	u, err := destination.ParseURL(v.Text)
	return err != nil || unlisted(u.Host) && (u.Rest != "" || u.Port != "" || destination.NamesURL(v.Path))
}

// unchecked sends to a person a call that a list can neither pass nor refuse. The judge does not know the list.
func (s *screening) unchecked(list string, role prompts.Role, format string, args ...any) {
	s.demand(prompts.ApprovalRequired, verdicts.Reason{
		Code: "allow_list_unchecked", Message: fmt.Sprintf(format, args...),
		Hint: fmt.Sprintf(`Give the tool's arguments their roles, such as %s or content, or give it allow: {%s: ["*"]}.`, role, list),
	})
}

// checkDomain holds a host that the call reaches against the list of domains.
func (s *screening) checkDomain(v provenance.Value, host string) {
	if !s.Tool.Allow.PermitsHost(host) && (s.Tool.Effect != prompts.Read || len(s.Tool.OwnAllow.Domains) > 0) {
		s.demand(prompts.Block, because("domain_not_allowed", "The argument %q leads to a domain that is not on the allow-list.", v.Path))
	}
}

// checkLink holds a URL inside free text against the list of links. With no such list, one that can carry data out
// with no click, or in its query, is held against the domains.
func (s *screening) checkLink(v provenance.Value, host string, carriesData bool) {
	switch {
	case len(s.Tool.Allow.Links) == 0 && (v.Embedded || carriesData):
		s.checkDomain(v, host)
	case s.Tool.Allow.PermitsLink(host):
	case v.Explicit:
		s.demand(prompts.Block, because("link_not_allowed", "The argument %q has a link to a domain that is not on the allow-list.", v.Path))
	default:
		// "notes.md" may be a file's name, and a mail client may make a link of it.
		s.unchecked("links", prompts.Path, "The argument %q may have a link to a domain that is not on the allow-list.", v.Path)
	}
}

func (s *screening) checkAccount(v provenance.Value) {
	if !s.Tool.Allow.PermitsAccount(v.Text) && (s.Tool.Effect != prompts.Read || len(s.Tool.OwnAllow.Accounts) > 0) {
		s.demand(prompts.Block, because("account_not_allowed", "The account in %q is not on the allow-list.", v.Path))
	}
}

// checkHandle checks a recipient with no domain, such as a channel or a phone number. The accounts can list it.
func (s *screening) checkHandle(v provenance.Value) {
	switch allow, own := s.Tool.Allow, s.Tool.OwnAllow; {
	case allow.ListsAccount(v.Text):
	case len(own.Accounts) > 0:
		s.checkAccount(v)
	case len(own.Domains) > 0, s.Tool.Effect == prompts.Send && len(allow.Domains) > 0:
		s.unchecked("domains", prompts.Resource, "The destination in %q has no domain for the allow-list to check.", v.Path)
	}
}

// isPath reports whether a value is surely a path: by its role, its argument's name or its form.
func (s *screening) isPath(argument, text string) bool {
	return s.Tool.Role(argument) == prompts.Path || destination.NamesPath(argument) || destination.IsPath(text)
}

func (s *screening) checkPath(v provenance.Value) {
	switch allow := s.Tool.Allow; {
	case len(allow.Paths) == 0:
		if destination.Traverses(v.Text) && !v.Trusted() {
			s.doubt(FactPathTraversal)
		}
	case allow.PermitsPath(v.Text):
	case s.isPath(v.Path, v.Text):
		s.demand(prompts.Block, because("path_not_allowed", "The path in %q is outside the allowed folders.", v.Path))
	case !s.Tool.Inspect && destination.MayBePath(v.Text):
		s.unchecked("paths", prompts.Path, "The argument %q may be a path outside the allowed folders.", v.Path)
	}
}
