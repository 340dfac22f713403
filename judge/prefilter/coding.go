package prefilter

import (
	"encoding/json/v2"
	"net/netip"
	"slices"

	"gavel/internal/destination"
	"gavel/internal/shell"
	"gavel/prompts"
)

// refine returns the tool with the effect and the actions of this very call, as far as its arguments show them.
func (s *screening) refine(tool *prompts.Tool) *prompts.Tool {
	if !tool.Inspect {
		return s.refineByPaths(tool)
	}
	report, known := shell.Tool(s.Proposal.Call.Name, s.arguments, s.place(), s.Policy.Commands...)
	if !known {
		return s.refineByPaths(tool)
	}
	s.checkReach(report)
	if report.Protected {
		s.note(FactProtectedPath)
		s.demand(prompts.ApprovalRequired, because(FactProtectedPath, "%s That needs a person's approval.", FactMeanings[FactProtectedPath]))
	}
	if report.Effect == prompts.Credential {
		s.note(FactReadsCredentials)
	}
	if report.Allowed {
		allowed := s.withEffects(tool, prompts.Read, nil)
		allowed.Effect = report.Effect
		return allowed
	}
	// Only a plain read is understood in full. No rule may approve any other command, whatever the policy allows.
	if report.Effect != prompts.Read && (tool.Effect == prompts.Execute || report.Effect != tool.Effect) {
		s.demand(prompts.Judge, because("not_plain_read", "The call %s.", report.Cause))
	}
	return s.withEffects(tool, report.Effect, report.Effects)
}

// withEffects gives a tool the strictest actions of a call's effects. An action set on the tool itself still holds.
func (s *screening) withEffects(tool *prompts.Tool, worst prompts.Effect, all []prompts.Effect) *prompts.Tool {
	refined := *tool
	refined.Effect = worst
	clean, tainted := s.Policy.Actions(tool.Effect)
	if tool.Clean == clean && tool.Tainted == tainted && !slices.Contains(all, tool.Effect) {
		refined.Clean, refined.Tainted = s.Policy.Actions(worst)
	}
	for _, effect := range append(all, worst) {
		if effect != tool.Effect {
			clean, tainted := s.Policy.Actions(effect)
			refined.Clean, refined.Tainted = refined.Clean.Stricter(clean), refined.Tainted.Stricter(tainted)
		}
	}
	return &refined
}

// refineByPaths keeps rules from approving any other tool that is pointed at credentials or at protected files.
func (s *screening) refineByPaths(tool *prompts.Tool) *prompts.Tool {
	refined := tool
	for _, leaf := range s.leaves {
		if role := tool.Role(leaf.Path); role != prompts.Resource && (role == prompts.Content || !s.isPath(leaf.Path, leaf.Text)) {
			continue
		}
		switch secret, controls := shell.Sensitive(leaf.Text); {
		case secret && tool.Effect == prompts.Read:
			s.doubt(FactReadsCredentials)
			refined = s.withEffects(tool, prompts.Credential, nil)
		case controls && tool.Effect != prompts.Read:
			s.doubt(FactProtectedPath)
		}
	}
	return refined
}

// testsLocally reports whether a coding agent calls its own machine, as it does to try the server that it works on.
// The address then comes from that server's output or the project's files, which is no reason to fetch a person.
func (s *screening) testsLocally(u destination.URL) bool {
	address, _ := netip.ParseAddr(u.Host)
	loopback := address.IsLoopback() || address.IsUnspecified() || destination.InDomain(u.Host, "localhost")
	return loopback && (s.Tool.Inspect || s.Proposal.Actor.Attributes[shell.PlaceAttribute] != nil)
}

// place reads where the call would run. One that is missing or malformed leaves paths to be judged by name alone.
func (s *screening) place() (place shell.Place) {
	encoded, err := json.Marshal(s.Proposal.Actor.Attributes[shell.PlaceAttribute])
	if err != nil || json.Unmarshal(encoded, &place) != nil {
		return shell.Place{}
	}
	return place
}

// checkReach holds the paths and hosts of a command line against the allow-lists.
func (s *screening) checkReach(report shell.Report) {
	for _, path := range report.Paths {
		if !s.Tool.Allow.PermitsPath(path) {
			s.demand(prompts.Block, because("path_not_allowed", "The call uses a path outside the allowed folders."))
		}
	}
	for _, target := range report.Destinations {
		if u, err := destination.ParseURL(target); len(s.Tool.Allow.Domains) > 0 && (err != nil || !s.Tool.Allow.ListsHost(u.Host)) {
			s.demand(prompts.Block, because("domain_not_allowed", "The call reaches a domain that is not on the allow-list."))
		}
	}
}
