package verdicts

import (
	"slices"
	"time"

	"gavel/proposals"
)

// Case is a verdict as an analyst sees it.
type Case struct {
	Verdict  Verdict   `json:"verdict"`
	Evidence Evidence  `json:"evidence"`
	TaskID   string    `json:"task_id,omitempty"`
	OpenedAt time.Time `json:"opened_at"`

	// ClaimedBy is the analyst who is working on an open case, until ClaimedUntil.
	ClaimedBy    Person    `json:"claimed_by,omitzero"`
	ClaimedUntil time.Time `json:"claimed_until,omitzero"`

	Reviewer   Person    `json:"reviewer,omitzero"`
	ReviewNote string    `json:"review_note,omitempty"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
	RedeemedAt time.Time `json:"redeemed_at,omitzero"`

	// Rules comes with a single case. It gives the text of each rule, limit, exception and allow-list behind the verdict.
	Rules map[string]string `json:"rules,omitempty"`

	// Summary is raw text. It comes with an open case in a list.
	Summary *Summary `json:"summary,omitempty"`
	// Proposal and JudgeNote are raw text. They come with a single case, while its review is open or it is captured.
	Proposal  *proposals.Proposal `json:"proposal,omitempty"`
	JudgeNote string              `json:"judge_note,omitempty"`
}

// Open reports whether the case still waits for an analyst.
func (c *Case) Open() bool { return c.Verdict.Decision == Escalate && c.Verdict.Resolution == nil }

// HasUntrustedValue reports whether a value of the call came from untrusted text.
func (c *Case) HasUntrustedValue() bool {
	return slices.ContainsFunc(c.Verdict.Arguments, Trace.Untrusted)
}

// Summary is what tells an open case from others like it. It is erased when the case closes.
type Summary struct {
	// User is the actor's.
	User string `json:"user,omitempty"`
	// Values are the call's most important ones, shortened. More counts the rest.
	Values []SummaryValue `json:"values"`
	More   int            `json:"more,omitzero"`
}

// SummaryValue is one value of a call.
type SummaryValue struct {
	Path      string `json:"path"`
	Text      string `json:"text"`
	Untrusted bool   `json:"untrusted,omitzero"`
}

// Group is a set of open cases with the same tool, policy, reasons, rules and signs.
type Group struct {
	// Key selects them, as QueueQuery.Group.
	Key   string `json:"key"`
	Count int64  `json:"count"`
	// Case is one of them.
	Case *Case `json:"case"`
}

// Person is the holder of a key.
type Person struct {
	KeyID string `json:"key_id"`
	Name  string `json:"name,omitempty"`
}

func (p Person) String() string {
	if p.Name != "" {
		return p.Name
	}
	return p.KeyID
}

// Expects is the verdict that the proposed call deserved, going by this outcome of its review.
func (o Outcome) Expects() Decision {
	if o == Approve {
		return Approved
	}
	return Blocked
}

// Codes lists the codes of a ruling's reasons.
func (r *Ruling) Codes() (codes []string) {
	for _, reason := range r.Reasons {
		codes = append(codes, reason.Code)
	}
	return codes
}

// Untrusted reports whether the value came from untrusted text.
func (t Trace) Untrusted() bool { return t.Origin == FromUntrusted }

// Alarm tells a finding of an injection from one of a mere request.
func (f Finding) Alarm() bool { return f.Label == "INJECTION" }

// Alarmed reports whether the detector found an injection.
func (e Evidence) Alarmed() bool { return slices.ContainsFunc(e.Findings, Finding.Alarm) }
