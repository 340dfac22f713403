package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"gavel/proposals"
	"gavel/verdicts"
)

const (
	defaultTimeout = 5 * time.Minute
	// retries and retryPause carry a request that is safe to repeat over a server's restart.
	retries    = 6
	retryPause = 100 * time.Millisecond
)

func (c *Client) waitQuery() string {
	if c.Hints {
		return "?hints=true&wait=" + pollWait.String()
	}
	return "?wait=" + pollWait.String()
}

// Judge submits a proposal and waits for its verdict, which it checks to be on this very call.
// An approval is not yet leave to run the call: Redeem it first, or let a Guard do both.
func (c *Client) Judge(ctx context.Context, p *proposals.Proposal) (*verdicts.Verdict, error) {
	return c.judge(ctx, p, c.waitQuery())
}

func (c *Client) judge(ctx context.Context, p *proposals.Proposal, query string) (*verdicts.Verdict, error) {
	digest, err := digestOf(p.Call)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, defaultTimeout))
	defer cancel()
	v := new(verdicts.Verdict)
	if err := c.Do(ctx, http.MethodPost, "/v1/proposals"+query, p, v); err != nil {
		return nil, err
	}
	if v.ID != "" && v.Decision == "" {
		if v, err = c.Await(ctx, v.ID); err != nil {
			return nil, err
		}
	}
	if err := check(v, digest); err != nil {
		return nil, err
	}
	return v, nil
}

// Submit queues a proposal and returns its id for Await.
func (c *Client) Submit(ctx context.Context, p *proposals.Proposal) (id string, err error) {
	return c.create(ctx, "/v1/proposals?wait=0s", p)
}

// Await waits for the verdict on a submitted proposal.
func (c *Client) Await(ctx context.Context, id string) (*verdicts.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, defaultTimeout))
	defer cancel()
	return c.poll(ctx, id, c.waitQuery(), func(v *verdicts.Verdict) bool { return v.Decision != "" })
}

// AwaitReview waits until an escalation has its resolution, which can take until v.ExpiresAt unless ctx ends sooner.
// Any other verdict comes straight back.
func (c *Client) AwaitReview(ctx context.Context, v *verdicts.Verdict) (*verdicts.Verdict, error) {
	if settled(v) {
		return v, nil
	}
	resolved, err := c.poll(ctx, v.ID, c.waitQuery()+"&until=resolved", settled)
	if err != nil {
		return nil, err
	}
	if err := check(resolved, v.Digest); err != nil {
		return nil, err
	}
	return resolved, nil
}

// Review closes an escalation and returns its verdict with the resolution. It needs an analyst's key.
func (c *Client) Review(ctx context.Context, id string, review verdicts.Review) (*verdicts.Verdict, error) {
	v := new(verdicts.Verdict)
	if err := c.Do(ctx, http.MethodPost, proposalPath(id)+"/review", review, v); err != nil {
		return nil, err
	}
	return v, nil
}

// Withdraw takes back a proposal that the pipeline no longer wants: its case leaves the analysts' queue, and an unused
// approval ends. It is safe to repeat, and fails with already_redeemed if the call has run.
func (c *Client) Withdraw(ctx context.Context, id string) error {
	return c.repeat(ctx, http.MethodPost, proposalPath(id)+"/withdraw", nil, nil)
}

// Redeem spends an approval on the call that is about to run. It succeeds once, and only for the approved call.
func (c *Client) Redeem(ctx context.Context, id string, call proposals.Call) error {
	digest, err := digestOf(call)
	if err != nil {
		return err
	}
	// The attempt token lets the request be repeated after a lost reply.
	claim := verdicts.Claim{Call: call, Attempt: rand.Text()}
	var receipt verdicts.Receipt
	if err := c.repeat(ctx, http.MethodPost, proposalPath(id)+"/redeem", claim, &receipt); err != nil {
		return err
	}
	if receipt != (verdicts.Receipt{ID: id, Digest: digest, Redeemed: true}) {
		return fmt.Errorf("%w: the receipt is not for this call", ErrBadReply)
	}
	return nil
}

// create posts something new and returns the id that the server gave it.
func (c *Client) create(ctx context.Context, path string, in any) (string, error) {
	var created struct {
		ID string `json:"id"`
	}
	if err := c.Do(ctx, http.MethodPost, path, in, &created); err != nil {
		return "", err
	}
	if created.ID == "" {
		return "", fmt.Errorf("%w: it has no id", ErrBadReply)
	}
	return created.ID, nil
}

func (c *Client) poll(ctx context.Context, id, query string, done func(*verdicts.Verdict) bool) (*verdicts.Verdict, error) {
	for {
		v := new(verdicts.Verdict)
		if err := c.repeat(ctx, http.MethodGet, proposalPath(id)+query, nil, v); err != nil {
			return nil, err
		}
		if v.ID != id {
			return nil, fmt.Errorf("%w: it is about another proposal", ErrBadReply)
		}
		if done(v) {
			return v, nil
		}
		// A server that is shutting down answers without waiting.
		if !pause(ctx, retryPause) {
			return nil, fmt.Errorf("waiting for proposal %s: %w", id, cmp.Or(ctx.Err(), context.DeadlineExceeded))
		}
	}
}

// repeat is Do for requests that may be sent twice. It tries again after a lost connection or a server's fault.
func (c *Client) repeat(ctx context.Context, method, path string, in, out any) error {
	for try := 0; ; try++ {
		err := c.Do(ctx, method, path, in, out)
		refused, answered := errors.AsType[*Error](err)
		final := err == nil || errors.Is(err, ErrBadReply) || answered && refused.Status < http.StatusInternalServerError
		if final || try == retries || !pause(ctx, retryPause<<try) {
			return err
		}
	}
}

// check refuses an answer that is no verdict on the call with this digest.
func check(v *verdicts.Verdict, digest string) error {
	switch {
	case v.ID == "", v.Decision != verdicts.Approved && v.Decision != verdicts.Blocked && v.Decision != verdicts.Escalate:
		return fmt.Errorf("%w: it holds no verdict", ErrBadReply)
	case v.Digest != digest && !modifiedTo(v, digest):
		return fmt.Errorf("%w: the verdict is on another call", ErrBadReply)
	}
	return nil
}

// modifiedTo reports whether an analyst put the call with this digest in place of another. Proposing it in the same
// task gets that other call's verdict.
func modifiedTo(v *verdicts.Verdict, digest string) bool {
	return v.Decision == verdicts.Escalate && v.Resolution != nil && v.Resolution.Decision == verdicts.Modify && v.Resolution.Digest == digest
}

func settled(v *verdicts.Verdict) bool {
	return v.Decision != verdicts.Escalate || v.Resolution != nil
}

func digestOf(call proposals.Call) (string, error) {
	if err := call.Normalise(); err != nil {
		return "", err
	}
	return call.Digest(), nil
}

func proposalPath(id string) string { return "/v1/proposals/" + escape(id) }
