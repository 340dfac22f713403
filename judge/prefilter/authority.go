package prefilter

import (
	"slices"

	"gavel/judge/provenance"
	"gavel/prompts"
)

// checkAuthority applies the tool's own action, which a tainted context downgrades.
func (s *screening) checkAuthority() {
	action, when := s.Tool.Clean, ""
	if s.Tainted {
		if action = s.Tool.Tainted; action != s.Tool.Clean {
			when = " once the agent has read untrusted text, or its history is unknown"
		}
	}
	switch {
	case action == prompts.Block:
		s.demand(action, because("tool_blocked", "The policy forbids this tool%s.", when))
	case action == prompts.ApprovalRequired:
		s.demand(action, because("approval_required", "This tool needs a person's approval%s.", when))
	case action == prompts.Allow && s.Tool.Effect == prompts.Read:
		s.demand(action, because("read_only", "The tool only reads."))
	case action == prompts.Allow:
		s.demand(action, because("allowed", "The policy allows this tool."))
	case s.fetchesUserURL():
		s.demand(prompts.Allow, because("user_url", "The user gave this whole URL."))
	default:
		s.autoApprove()
	}

	isFile := func(source provenance.Source) bool { return source.Opaque }
	if s.Action == prompts.Allow && s.Tool.Effect != prompts.Read && slices.ContainsFunc(s.Sources, isFile) {
		s.demand(prompts.Judge, because("unreadable_content", "The agent has seen an image or a file that rules cannot read."))
	}
}
