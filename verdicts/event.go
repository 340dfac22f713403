package verdicts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"time"
)

// Event is one link of the audit chain. It holds no context and no arguments.
type Event struct {
	// Seq counts from 1 with no gaps, in the order of commit.
	Seq    int64     `json:"seq"`
	At     time.Time `json:"at"`
	Tenant string    `json:"tenant"`
	Kind   string    `json:"kind"`
	// Actor is the id of the key that acted, or empty for Gavel itself and its operator.
	Actor string `json:"actor"`
	// Subject is the id of a proposal or a key, or the name of a policy.
	Subject string         `json:"subject"`
	Detail  jsontext.Value `json:"detail"`
	Hash    string         `json:"hash"`

	// A search adds the name of the actor's key, and the call that the event concerns. The hash covers neither.
	ActorName string     `json:"actor_name,omitempty"`
	Call      *EventCall `json:"call,omitempty"`
}

// EventCall is what the record says about the call that an event concerns.
type EventCall struct {
	Tool    string    `json:"tool"`
	Task    string    `json:"task_id,omitempty"`
	Policy  PolicyRef `json:"policy"`
	Stage   Stage     `json:"stage"`
	Reasons []Reason  `json:"reasons"`
	Rules   []string  `json:"rules,omitempty"`
	// Note is the analyst's, on a review's event.
	Note string `json:"note,omitempty"`
}

// Link computes the event's hash from that of the event before it, which is empty for the first.
func (e *Event) Link(previous string) string {
	sum := sha256.Sum256(fmt.Appendf(make([]byte, 0, 512), "%s\x00%d\x00%d\x00%s\x00%s\x00%s\x00%s\x00%s",
		previous, e.Seq, e.At.UnixMilli(), e.Tenant, e.Kind, e.Actor, e.Subject, []byte(e.Detail)))
	return hex.EncodeToString(sum[:])
}
