package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"gavel/proposals"
	"gavel/verdicts"
)

// Refusal is the error for a call that was blocked, or escalated and not approved. Its text is fit to show the agent.
type Refusal struct {
	Verdict *verdicts.Verdict
}

func (r *Refusal) Error() string {
	v := r.Verdict
	var lead string
	switch {
	case v.Decision == verdicts.Blocked:
		lead = "Gavel blocked this call."
	case v.Resolution == nil:
		lead = "Gavel holds this call for an analyst's review (" + v.ID + ")."
	case v.Resolution.Decision == verdicts.Expired:
		lead = "Gavel escalated this call, and no analyst answered in time."
	case v.Resolution.Decision == verdicts.Withdrawn:
		lead = "This call was withdrawn before an analyst answered."
	case v.Resolution.Reason != "":
		return "An analyst denied this call: " + v.Resolution.Reason
	default:
		lead = "An analyst denied this call."
	}
	sentences := []string{lead}
	for _, reason := range v.Reasons {
		sentences = append(sentences, reason.Message)
	}
	return strings.Join(sentences, " ")
}

// Authorise has a proposal judged, redeems the approval and returns the call to run, which an analyst may have
// modified. With hold it waits through an escalation, up to ctx's deadline. On any error, *Refusal among them, the
// tool must not run.
func (c *Client) Authorise(ctx context.Context, p *proposals.Proposal, hold bool) (proposals.Call, error) {
	if p.TaskID != "" && p.IdempotencyKey == "" {
		// A key of its own lets a call that has run be judged afresh, and not get back the approval that it has spent.
		p = new(*p)
		p.IdempotencyKey = rand.Text()
	}
	v, err := c.judge(ctx, p, c.waitQuery()+"&redeem=true")
	switch {
	case err != nil:
		return proposals.Call{}, err
	case hold:
		return c.Resume(ctx, v, p.Call)
	}
	return c.redeemIfPermitted(ctx, v, p.Call)
}

// Resume carries on where Authorise without hold left off: it waits for the analyst's answer on a call's verdict, up
// to ctx's deadline, and then ends as Authorise does.
func (c *Client) Resume(ctx context.Context, held *verdicts.Verdict, call proposals.Call) (proposals.Call, error) {
	v, err := c.AwaitReview(ctx, held)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return proposals.Call{}, &Refusal{held}
	case err != nil:
		return proposals.Call{}, err
	}
	return c.redeemIfPermitted(ctx, v, call)
}

func (c *Client) redeemIfPermitted(ctx context.Context, v *verdicts.Verdict, call proposals.Call) (proposals.Call, error) {
	if !v.Permits() {
		return proposals.Call{}, &Refusal{v}
	}
	call, err := permitted(v, call)
	if err == nil && !v.Redeemed {
		err = c.Redeem(ctx, v.ID, call)
	}
	if err != nil {
		return proposals.Call{}, err
	}
	return call, nil
}

// permitted returns, normalised, the call that a permitting verdict is for.
func permitted(v *verdicts.Verdict, call proposals.Call) (proposals.Call, error) {
	digest := v.Digest
	if v.Decision == verdicts.Escalate && v.Resolution.Decision == verdicts.Modify {
		if v.Resolution.Call == nil || v.Resolution.Call.Name != call.Name {
			return call, fmt.Errorf("%w: the modified call is missing, or is for another tool", ErrBadReply)
		}
		call, digest = *v.Resolution.Call, v.Resolution.Digest
	}
	if err := call.Normalise(); err != nil || call.Digest() != digest {
		return call, fmt.Errorf("%w: the call to run does not match its digest", ErrBadReply)
	}
	return call, nil
}
