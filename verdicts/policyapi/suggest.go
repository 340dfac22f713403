package policyapi

// Suggest asks which calls a policy could approve by rule, going by the tenant's verdicts under its name.
type Suggest struct {
	// Policy names the version to add to, as name[@version], unless Files holds it.
	Policy string `json:"policy,omitempty"`
	Files  Files  `json:"files,omitzero"`
	// Tool, if set, is the only tool to consider.
	Tool string `json:"tool,omitempty"`
	// Min is the fewest approvals that may support each origin of each argument.
	Min int `json:"min,omitzero"`
}

// Suggestions are entries for a policy's auto_approve list. Nothing has been stored or activated.
type Suggestions struct {
	Rules []Suggestion `json:"rules"`
	// Passed says, by tool, why calls that were approved again and again got no rule.
	Passed map[string]string `json:"passed,omitempty"`
	// Files holds the files that change, whole, and Diff the changes.
	Files Files  `json:"files,omitzero"`
	Diff  string `json:"diff,omitempty"`
}

// Suggestion is one entry and its evidence.
type Suggestion struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	// An entry has either From or Digests.
	From    map[string][]string `json:"from,omitzero"`
	Digests []Repeated          `json:"digests,omitzero"`
	// Unrecorded lists the arguments, such as flags, whose choices the ledger does not show. The counts ignore them, and
	// a call that makes such a choice does not fit the entry until the owner lists it.
	Unrecorded []string `json:"unrecorded,omitzero"`
	// Approved counts the tool's approved calls that needed the judge or an analyst, and Changed those that fit the
	// entry. Calls names the first of them.
	Approved int      `json:"approved"`
	Changed  int      `json:"changed"`
	Calls    []string `json:"calls"`
	// Refused counts the tool's denied and blocked calls, none of which fits.
	Refused int `json:"refused"`
}

// Repeated is one exact call that has been approved again and again.
type Repeated struct {
	Digest   string `json:"digest"`
	Approved int    `json:"approved"`
	// Example names one of those approvals.
	Example string `json:"example"`
}
