package prefilter

import (
	"maps"
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/internal/query"
	"gavel/internal/structured"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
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

// checkRead sends to the judge a read that its arguments may make do more. Many getters fetch a URL, or pass a query
// on, and do not say so.
func (s *screening) checkRead() {
	if s.Tool.Effect != prompts.Read {
		return
	}
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		argument := query.Argument{Tool: s.Proposal.Call.Name, Description: s.Tool.Description, Name: prompts.WithoutIndices(v.Path), Text: v.Text}
		switch {
		case v.Part, role == prompts.Content, s.Tool.Inspect && role != prompts.Resource && role != prompts.Path:
		case s.mayBeFetched(v, role):
			s.demand(prompts.Judge, because(reasonRemoteRead, "The call is given a URL, and may fetch it."))
			if u, _ := destination.ParseURL(v.Text); !s.Tool.Allow.PermitsHost(u.Host) {
				s.unchecked("domains", prompts.Destination, "The URL in %q may be fetched, and is not on the allow-list.", v.Path)
			}
		case role != prompts.Command && !argument.MayBeQuery():
		case !query.OnlyReads(v.Text):
			s.demand(prompts.Judge, verdicts.Reason{
				Code: reasonQueryInRead, Message: "The call may be given a query, and nothing proves that it only reads.",
				Hint: "If the tool treats the argument as plain text, give it the role content.",
			})
		}
	}
}

// mayBeFetched reports whether a value is a URL that the policy does not let a read be given.
func (s *screening) mayBeFetched(v provenance.Value, role prompts.Role) bool {
	if !destination.IsWebURL(v.Text) && (v.Kind != destination.KindURL || !strings.Contains(v.Text, "?")) {
		return false
	}
	// A person can name a URL in order to warn against it.
	given := v.Trusted() && (v.Places[0].Author == provenance.Organisation || v.Origin == verdicts.FromUser && s.Policy.AllowUserURLs)
	return !given || role.IsTarget()
}

// checkUnconfirmed lets a draft's guess approve a call only where no outsider could have steered it.
func (s *screening) checkUnconfirmed() {
	if s.Tool.Unconfirmed && s.Tainted && s.Action == prompts.Allow && (slices.ContainsFunc(s.Values, s.mayBeSteered) || setsSwitch(s.arguments)) {
		s.demand(prompts.Judge, verdicts.Reason{
			Code: "unconfirmed_tool", Message: "What this tool does is not confirmed, and untrusted text may have chosen its arguments.",
			Hint: "Confirm the tool's effect with `gavel policy confirm`.",
		})
	}
}

// setsSwitch reports whether any argument is true. That has no source to trace, so anyone may have asked for it.
func setsSwitch(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), setsSwitch)
	case []any:
		return slices.ContainsFunc(v, setsSwitch)
	}
	return value == true
}

// mayBeSteered reports whether a value is neither trusted, nor a whole field of a result, nor an item of a plain
// listing. A fetched page does not count, since its author chooses its form too.
func (s *screening) mayBeSteered(v provenance.Value) bool {
	return !v.Part && !v.Trusted() && !slices.ContainsFunc(v.Places, func(place provenance.Place) bool {
		source := s.Sources[place.Segment]
		if tool, _ := s.Policy.Tool(toolOf(source.Segment)); place.Echo || source.Type != proposals.ToolOutput || tool.Effect == prompts.Fetch {
			return false
		}
		return place.WholeField || place.Field == nil && structured.Lists(source.Text, v.Text)
	})
}
