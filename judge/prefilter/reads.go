package prefilter

import (
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/internal/query"
	"gavel/internal/shell"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// The codes for a read that may do more.
const reasonRemoteRead, reasonQueryInRead = "remote_read", "sql_in_read"

// OnlyReads reports whether the call is a read, and its arguments give no cause to doubt that.
func (r *Result) OnlyReads() bool {
	return r.Tool.Effect == prompts.Read && !slices.ContainsFunc(r.Reasons, func(reason verdicts.Reason) bool {
		return reason.Code == reasonRemoteRead || reason.Code == reasonQueryInRead
	})
}

// checkRead sends to the judge a read that its arguments may make do more. Many getters fetch a URL, open a file, or
// pass a query on, and do not say so.
func (s *screening) checkRead() {
	if s.Tool.Effect != prompts.Read {
		return
	}
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		if v.Part || role == prompts.Content || s.Tool.Inspect && role != prompts.Resource && role != prompts.Path {
			continue
		}
		if role == "" && namesKeyFile(v.Text) {
			s.doubt(FactReadsCredentials)
		}
		argument := query.Argument{Tool: s.Proposal.Call.Name, Description: s.Tool.Description, Name: prompts.WithoutIndices(v.Path), Text: v.Text}
		if address, ok := s.mayFetch(v, role); ok {
			s.demand(prompts.Judge, because(reasonRemoteRead, "The call is given a URL, and may fetch it."))
			if u, _ := destination.ParseURL(address); !s.Tool.Allow.PermitsHost(u.Host) {
				s.unchecked("domains", prompts.Destination, "The URL in %q may be fetched, and is not on the allow-list.", v.Path)
			}
		} else if query.UnderImpureOperator(argument.Name) || (role == prompts.Command || argument.MayBeQuery()) && !query.OnlyReads(v.Text) {
			s.demand(prompts.Judge, verdicts.Reason{
				Code: reasonQueryInRead, Message: "The call may be given a query, and nothing proves that it only reads.",
				Hint: "If the tool treats the argument as plain text, give it the role content.",
			})
		}
	}
}

// namesKeyFile reports whether a value, if its tool takes it for a path, leads to credentials.
func namesKeyFile(text string) bool {
	if text = strings.TrimSpace(text); strings.ContainsAny(text, " \n") && !strings.ContainsAny(text, `/\`) {
		return false
	}
	if u, err := destination.ParseURL(text); err == nil && u.Scheme == "file" {
		text = u.Rest
	}
	secret, _ := shell.Sensitive(text)
	return secret
}

// mayFetch returns the URL in a value, unless the policy lets a read be given it.
func (s *screening) mayFetch(v provenance.Value, role prompts.Role) (address string, ok bool) {
	address, ok = destination.LeadingURL(v.Text)
	// A folder can be named as a host is.
	if !ok || (role == prompts.Path || role == prompts.Resource) && !strings.ContainsAny(address, ":?") {
		return "", false
	}
	// A person can name a URL in order to warn against it.
	given := v.Trusted() && (v.Places[0].Author == provenance.Organisation || v.Origin == verdicts.FromUser && s.Policy.AllowUserURLs)
	return address, !given || role.IsTarget()
}
