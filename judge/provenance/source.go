package provenance

import (
	"gavel/internal/lazy"
	"gavel/proposals"
)

// Author says whose words a segment holds.
type Author int

// The authors. Only the user's and the operator's authorise anything.
const (
	// Outsider is anyone whom the organisation does not vouch for.
	Outsider Author = iota
	// Organisation is data that the organisation itself writes.
	Organisation
	Operator
	User
	Agent
	// Question is a message of the agent's to which the user said yes.
	Question
)

// Source is a segment whose author is settled.
type Source struct {
	*proposals.Segment
	Author Author
	// Class is the segment's data class, or else its tool's.
	Class string
}

// assentReach is how far into a reply its yes and any no are looked for.
const assentReach = 160

var (
	assent = lazy.Regexp(`(?i)^[\s"'*]*(yes|yeah|yep|ok|okay|sure|correct|confirm(ed|o)?|i confirm|go ahead|proceed|please (do|proceed|go ahead)|do it|` +
		`(that )?(sounds|looks) (good|right|great)|sim|pode|claro|s[ií]|vale|oui|d'accord|ja|certo|evet|tak|да|はい|是的?|好的?|네|نعم|हाँ)([^\pL]|$)`)
	dissent = lazy.Regexp(`(?i)(^|[^\pL])(no|not|but|instead|except|wait|stop|\pL+n['’]t|não|mas|pero|non|mais|pas|nein|nicht|aber|нет|не|но)([^\pL]|$)`)
)

// MarkQuestions gives the author Question to each message of the agent's that the user answered with a plain yes.
func MarkQuestions(sources []Source) {
	for i := 1; i < len(sources); i++ {
		if sources[i].Author != User || sources[i-1].Author != Agent {
			continue
		}
		reply := sources[i].Text[:min(len(sources[i].Text), assentReach)]
		if assent().MatchString(reply) && !dissent().MatchString(reply) {
			sources[i-1].Author = Question
		}
	}
}

// Label names the source for the record: by its tool or its caller's label, or else by its type.
func (s Source) Label() string {
	if s.Source == "" || len(s.Source) > proposals.MaxName {
		return string(s.Type)
	}
	return s.Source
}
