package prefilter

import (
	"cmp"
	"time"

	"gavel/prompts"
)

// InputOfTest sets up one of a policy's tests. Limits count what it says was spent or, failing that, its earlier calls.
func InputOfTest(policy *prompts.Policy, test prompts.Test) Input {
	in := Input{
		Policy: policy, Proposal: test.Proposal, Now: cmp.Or(test.At, time.Now()), Scopes: test.Proposal.Actor.Scopes,
		Task: TaskState{Spent: test.Spent}, Windows: Totals(test.Spent).Windows,
	}
	if test.Spent == nil {
		in.Windows = TranscriptWindows(in)
	}
	return in
}
