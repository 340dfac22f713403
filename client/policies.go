package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

func policyPath(name, rest string) string { return "/v1/policies/" + escape(name) + rest }

// Policies lists the tenant's policies, with the versions in use.
func (c *Client) Policies(ctx context.Context) ([]policyapi.Status, error) {
	var reply struct {
		Policies []policyapi.Status `json:"policies"`
	}
	err := c.Do(ctx, http.MethodGet, "/v1/policies", nil, &reply)
	return reply.Policies, err
}

// PolicyLog lists a policy's versions, newest first.
func (c *Client) PolicyLog(ctx context.Context, name string) ([]policyapi.Version, error) {
	var reply struct {
		Versions []policyapi.Version `json:"versions"`
	}
	err := c.Do(ctx, http.MethodGet, policyPath(name, "/versions"), nil, &reply)
	return reply.Versions, err
}

// PolicyVersion returns a version with its files. It is named by the start of its hash, or as "active" or "shadow".
func (c *Client) PolicyVersion(ctx context.Context, name, version string) (v policyapi.Version, err error) {
	err = c.Do(ctx, http.MethodGet, policyPath(name, "/versions/"+escape(version)), nil, &v)
	return v, err
}

// PushPolicy stores a version, once its tests have passed on the server.
func (c *Client) PushPolicy(ctx context.Context, push policyapi.Push) (pushed policyapi.Pushed, err error) {
	err = c.doSlow(ctx, http.MethodPost, "/v1/policies", push, &pushed)
	return pushed, err
}

// ActivatePolicy has new proposals admitted under a stored version.
func (c *Client) ActivatePolicy(ctx context.Context, name, version string) (status policyapi.Status, err error) {
	err = c.Do(ctx, http.MethodPut, policyPath(name, "/active"), map[string]string{"version": version}, &status)
	return status, err
}

// RollBackPolicy undoes a policy's last activation.
func (c *Client) RollBackPolicy(ctx context.Context, name string) (status policyapi.Status, err error) {
	err = c.Do(ctx, http.MethodPost, policyPath(name, "/rollback"), nil, &status)
	return status, err
}

// StartShadow has a stored version judge live traffic beside the active one.
func (c *Client) StartShadow(ctx context.Context, name, version string) (status policyapi.Status, err error) {
	err = c.Do(ctx, http.MethodPut, policyPath(name, "/shadow"), map[string]string{"version": version}, &status)
	return status, err
}

// StopShadow ends a policy's shadow run.
func (c *Client) StopShadow(ctx context.Context, name string) (status policyapi.Status, err error) {
	err = c.Do(ctx, http.MethodDelete, policyPath(name, "/shadow"), nil, &status)
	return status, err
}

// ShadowReport lists where a version disagreed in shadow with the live verdicts. An empty version is the one in shadow now.
func (c *Client) ShadowReport(ctx context.Context, name, version string) (report policyapi.Comparison, err error) {
	err = c.Do(ctx, http.MethodGet, policyPath(name, "/shadow?version="+url.QueryEscape(version)), nil, &report)
	return report, err
}

// Suggest returns the rules that the tenant's verdicts support. It changes nothing.
func (c *Client) Suggest(ctx context.Context, request policyapi.Suggest) (*policyapi.Suggestions, error) {
	var suggestions policyapi.Suggestions
	return &suggestions, c.doSlow(ctx, http.MethodPost, "/v1/policy/suggest", request, &suggestions)
}

// Replay returns what a candidate would have done, over all pages of captured traffic or over the given proposals.
func (c *Client) Replay(ctx context.Context, replay policyapi.Replay) (all policyapi.Comparison, err error) {
	for {
		var page policyapi.Comparison
		if err := c.doSlow(ctx, http.MethodPost, "/v1/policy/replay", replay, &page); err != nil {
			return all, err
		}
		all.Candidate, all.Flips = page.Candidate, append(all.Flips, page.Flips...)
		all.Compared, all.Flipped = all.Compared+page.Compared, all.Flipped+page.Flipped
		if replay.After = page.Next; page.Next == "" {
			all.Sort()
			return all, nil
		}
	}
}

// Capture returns the tenant's capture setting.
func (c *Client) Capture(ctx context.Context) (capture policyapi.Capture, err error) {
	err = c.Do(ctx, http.MethodGet, "/v1/capture", nil, &capture)
	return capture, err
}

// SetCapture keeps the cases of the next period until keep after its end. With no period it stops capturing, and
// with neither it has all that was captured erased.
func (c *Client) SetCapture(ctx context.Context, period, keep time.Duration) (capture policyapi.Capture, err error) {
	err = c.Do(ctx, http.MethodPut, "/v1/capture", map[string]string{"for": period.String(), "keep": keep.String()}, &capture)
	return capture, err
}

// Explain returns how a verdict came about.
func (c *Client) Explain(ctx context.Context, id string) (e policyapi.Explanation, err error) {
	err = c.Do(ctx, http.MethodGet, proposalPath(id)+"/explanation", nil, &e)
	return e, err
}

// SaveTest returns an open or captured case as a policy test that expects the given verdict or, with none, what
// became of the call.
func (c *Client) SaveTest(ctx context.Context, id string, expect verdicts.Decision) (test policyapi.SavedTest, err error) {
	err = c.Do(ctx, http.MethodPost, proposalPath(id)+"/test?expect="+url.QueryEscape(string(expect)), nil, &test)
	return test, err
}
