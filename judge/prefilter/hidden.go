package prefilter

import "gavel/prompts"

// checkHidden keeps a call with values that its client could not show from passing as if they had been checked.
func (s *screening) checkHidden() {
	for _, path := range s.Proposal.HiddenArguments {
		s.demand(prompts.ApprovalRequired, because("hidden_argument", "The value of %q is hidden from Gavel, so it cannot be checked.", path))
	}
}
