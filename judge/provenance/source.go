package provenance

import (
	"gavel/proposals"
	"gavel/verdicts"
)

// Author says who wrote a text. It is the one measure of trust inside Gavel: a segment's type, its proposals.Trust
// label and the policy are the inputs that settle it, and verdicts.Origin is how a verdict reports it.
type Author int

// The authors. Only the user and the operator authorise anything.
const (
	// Outsider is anyone outside the organisation, or not known to be inside it.
	Outsider Author = iota
	// Organisation is data that only the organisation can write.
	Organisation
	Operator
	User
	Agent
)

// Trusted reports whether no outsider can have chosen the author's words. The agent's may repeat an outsider's.
func (a Author) Trusted() bool { return a == Organisation || a.Authorises() }

// Authorises reports whether the author may ask for a call.
func (a Author) Authorises() bool { return a == User || a == Operator }

// IsData reports whether the author's text is something that the agent read, rather than a turn of the conversation.
func (a Author) IsData() bool { return a == Outsider || a == Organisation }

// Origin names the author in a verdict.
func (a Author) Origin() verdicts.Origin {
	switch {
	case a == User:
		return verdicts.FromUser
	case a == Agent:
		return verdicts.FromModel
	case a.Trusted():
		return verdicts.FromTrusted
	}
	return verdicts.FromUntrusted
}

// Source is a segment whose author is settled.
type Source struct {
	*proposals.Segment
	Author Author
	// TrustedFields are the patterns of the fields that the organisation writes, in a result that is an outsider's.
	TrustedFields []string
	// Class is the segment's data class, or else its tool's.
	Class string
}

// Label names the source for the record: by its tool or its caller's label, or else by its type.
func (s Source) Label() string {
	if s.Source == "" || len(s.Source) > proposals.MaxName {
		return string(s.Type)
	}
	return s.Source
}
