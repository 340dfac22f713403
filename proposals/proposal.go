// Package proposals reads what a pipeline asks about: one tool call and the context that led to it.
package proposals

import "encoding/json/jsontext"

// Actor is the person or service on whose behalf the agent acts.
type Actor struct {
	User string `json:"user,omitempty"`
	// Scopes can only narrow those of the key. Nil narrows nothing.
	Scopes     []string       `json:"scopes,omitzero"`
	Attributes map[string]any `json:"attributes,omitempty"`
}

// UnknownDigest is the ToolDigest of a tool whose definition could not be seen. No pin passes it.
const UnknownDigest = "unknown"

// Proposal is one call that an agent wants to make. After Parse or Normalise its context is in Segments alone.
type Proposal struct {
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	// Policy names a policy, as "name" or "name@version".
	Policy string `json:"policy,omitempty"`
	Call   Call   `json:"call"`
	Context
	// TaskID names an open task that holds the context.
	TaskID string `json:"task_id,omitempty"`
	Actor  Actor  `json:"actor,omitzero"`
	// ToolDigest is the digest of the tool's definition as the agent saw it, for comparison with the policy's pin.
	// An integration that should have seen the definition, and has not, gives UnknownDigest.
	ToolDigest string `json:"tool_digest,omitempty"`
	// OfferedTools gives the digest of each definition that the agent read, by its tool's name. One that the policy
	// does not list, or that differs from its pin, may be an outsider's text, and taints the context.
	OfferedTools map[string]string `json:"offered_tools,omitempty"`
	// HiddenArguments names the values that will reach the tool but are masked in Call or missing from it. No rule or
	// judge can check them, so the call needs a person.
	HiddenArguments []string `json:"hidden_arguments,omitempty"`
	// Metadata is a JSON object of the caller's that comes back in the verdict and in webhooks. No rule or judge reads
	// it, and the ledger keeps it as long as the verdict.
	Metadata jsontext.Value `json:"metadata,omitzero"`
}
