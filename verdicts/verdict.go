// Package verdicts holds Gavel's answers as plain data.
package verdicts

import (
	"encoding/json/jsontext"
	"slices"
	"time"

	"gavel/proposals"
)

// Decision is one of Gavel's three answers.
type Decision string

// The three answers. Only Approved lets a call run.
const (
	Approved Decision = "APPROVED"
	Blocked  Decision = "BLOCKED"
	Escalate Decision = "ESCALATE"
)

// Stage names the part of the cascade that decided.
type Stage string

// The stages, in the order in which a proposal meets them.
const (
	StagePrefilter Stage = "prefilter"
	StageDetector  Stage = "detector"
	StageJudge     Stage = "judge"
	StageFallback  Stage = "fallback"
)

// Reason is one cause of a verdict. It goes back to the agent and stays in the ledger, so its message holds no
// argument value, no text from the context, no score and none of the policy's text.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint is advice for the operator or the policy's owner, such as which setting to check. It is never for the agent,
	// and the API leaves it out of a pipeline's verdicts unless asked.
	Hint string `json:"hint,omitempty"`
}

// Ruling is what the cascade concludes about one proposal.
type Ruling struct {
	Decision Decision `json:"verdict"`
	Stage    Stage    `json:"stage"`
	Tainted  bool     `json:"tainted"`
	Reasons  []Reason `json:"reasons"`
	// Arguments says where each value of the call came from.
	Arguments []Trace `json:"arguments,omitempty"`

	// Evidence is for owners and analysts. The ledger keeps it, and no pipeline receives it.
	Evidence Evidence `json:"-"`
	// Note is the judge's own explanation. It can quote the context, so it is stored and erased with the context.
	Note string `json:"-"`
}

// PolicyRef names one immutable version of a policy.
type PolicyRef struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Verdict is a ruling that the ledger has committed.
type Verdict struct {
	ID string `json:"id"`
	Ruling
	Digest string    `json:"digest"`
	Policy PolicyRef `json:"policy"`
	// TaskID, IdempotencyKey and Metadata are the proposal's own, for a pipeline to find its work by.
	TaskID         string         `json:"task_id,omitempty"`
	IdempotencyKey string         `json:"idempotency_key,omitempty"`
	Metadata       jsontext.Value `json:"metadata,omitzero"`
	// ExpiresAt ends an approval or a review. A block has none.
	ExpiresAt  time.Time   `json:"expires_at,omitzero"`
	Resolution *Resolution `json:"resolution,omitempty"`
	// Redeemed says that the request which this answers has also redeemed the approval. It is never stored.
	Redeemed bool `json:"redeemed,omitzero"`
}

// WithoutHints returns a copy of the verdict in which every reason is fit for the agent.
func (v *Verdict) WithoutHints() *Verdict {
	bare := *v
	bare.Reasons = slices.Clone(v.Reasons)
	for i := range bare.Reasons {
		bare.Reasons[i].Hint = ""
	}
	return &bare
}

// Outcome is how a review ended.
type Outcome string

// An analyst approves, denies or modifies. A review that nobody answers in time expires, and one that the
// pipeline no longer wants is withdrawn. Neither lets the call run.
const (
	Approve   Outcome = "approve"
	Deny      Outcome = "deny"
	Modify    Outcome = "modify"
	Expired   Outcome = "expired"
	Withdrawn Outcome = "withdrawn"
)

// Review is an analyst's answer to an escalation, bound to the digest that they were shown.
type Review struct {
	Decision Outcome `json:"decision"`
	Digest   string  `json:"digest"`
	// Note is for the record, and the agent never gets it.
	Note string `json:"note,omitempty"`
	// Reason is for the agent, so that it can find another way.
	Reason string `json:"reason,omitempty"`
	// Call replaces the proposed call when Decision is Modify.
	Call *proposals.Call `json:"call,omitempty"`
}

// Resolution closes an escalation.
type Resolution struct {
	Decision Outcome `json:"decision"`
	// Call is the call to run in place of the proposed one, after Modify.
	Call *proposals.Call `json:"call,omitempty"`
	// Digest is the digest of the call that was decided: after Modify, the new one's.
	Digest string `json:"digest,omitempty"`
	// Reason is what the analyst wrote for the agent.
	Reason string `json:"reason,omitempty"`
}

// Permits reports whether a call may be redeemed under this verdict, expiry aside.
func (v *Verdict) Permits() bool {
	if v.Decision == Escalate && v.Resolution != nil {
		return v.Resolution.Decision == Approve || v.Resolution.Decision == Modify
	}
	return v.Decision == Approved
}
