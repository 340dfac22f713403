package conversation

import (
	"context"
	"errors"
	"fmt"

	"gavel/client"
	"gavel/proposals"
	"gavel/verdicts"
)

// Authorise has a call judged once its task is up to date, and redeems the approval. On any error the call must not
// run. Send is Task.Send under the caller's lock, which is not held while the verdict is awaited.
func Authorise(ctx context.Context, c *client.Client, p proposals.Proposal, hold bool,
	send func(ctx context.Context, lost string) (string, error),
) (call proposals.Call, err error) {
	for range 2 {
		if p.TaskID, err = send(ctx, p.TaskID); err != nil {
			return call, err
		}
		if call, err = c.Authorise(ctx, &p, hold); !missing(err) {
			break
		}
	}
	return call, err
}

// Explain says, for the agent, why a call did not run.
func Explain(err error) string {
	refusal, ok := errors.AsType[*client.Refusal](err)
	switch {
	case !ok:
		return fmt.Sprintf("Gavel could not judge this call, so it did not run: %v", err)
	case Pending(err):
		return refusal.Error() + " Once an analyst has approved it, make the same call again."
	}
	return refusal.Error()
}

// Pending reports whether an error is an escalation that nobody has answered yet.
func Pending(err error) bool {
	refusal, ok := errors.AsType[*client.Refusal](err)
	return ok && refusal.Verdict.Decision == verdicts.Escalate && refusal.Verdict.Resolution == nil
}
