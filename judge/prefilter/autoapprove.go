package prefilter

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// The reason codes of a call that an entry of auto_approve has decided, and of one that none of its tool's entries fits.
const (
	ReasonAutoApproved    = "auto_approved"
	ReasonNotAutoApproved = "not_auto_approved"
)

// autoApprove stands in for a tool's action Judge.
func (s *screening) autoApprove() {
	var entries []prompts.AutoApproval
	for _, entry := range s.Policy.AutoApprovals {
		if entry.Tool == s.Proposal.Call.Name {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 || s.Action != prompts.Allow {
		s.demand(prompts.Judge)
		return
	}
	if name, found := s.admittingEntry(entries); found {
		s.Evidence.Rules = append(s.Evidence.Rules, name)
		s.demand(prompts.Allow, because(ReasonAutoApproved, "The call is one of those that the policy approves by rule."))
		return
	}
	s.demand(prompts.Judge, because(ReasonNotAutoApproved, "The call is not one of those that the policy approves by rule."))
}

// mayAutoApprove is false for a call that the agent has made before, since the user's asking for it covered one.
func (s *screening) mayAutoApprove() bool { return s.Tool.CanAutoApprove() && !s.Proposal.IsRepeat() }

// admittingEntry names the first entry that approves the call.
func (s *screening) admittingEntry(entries []prompts.AutoApproval) (name string, found bool) {
	if !s.mayAutoApprove() {
		return "", false
	}
	values, traced := s.origins()
	digest := s.Proposal.Call.Digest()
	for _, entry := range entries {
		if !entry.Admits(digest, values, traced) {
			continue
		}
		if holds, _ := entry.When.Holds(s.conditionFacts()); holds {
			return entry.Name, true
		}
	}
	return "", false
}

// Origins says where a call's values come from, as auto_approve sees it. It reports false if no entry could admit them.
func Origins(in Input) ([]prompts.ValueOrigins, bool) {
	s := newScreening(in)
	s.chooseTool()
	s.trace()
	values, traced := s.origins()
	return values, traced && s.mayAutoApprove()
}

func (s *screening) origins() (values []prompts.ValueOrigins, ok bool) {
	if s.Tracer == nil {
		return nil, false
	}
	finder := originFinder{s, map[int]bool{}}
	var anchored, toOutsider, discloses bool
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		origins := finder.givenOrigins(v, maxLookups)
		// Any text holds a small number by chance, so at least one value must be more than that.
		anchored = anchored || len(origins) > 0 && (!v.Short || len(v.Text) > ByChance && hasLetters(v.Text))
		toOutsider = toOutsider || role == prompts.Destination && v.Origin == verdicts.FromUntrusted
		discloses = discloses || (!role.IsMaterial() || v.Part) && v.Origin != verdicts.FromUser && !v.Short && (v.Kind != "" || hasLetters(v.Text))
		if !role.IsMaterial() && s.isOwnWording(v) {
			at := 0
			if v.Trusted() && len(origins) > 0 {
				at = 1
			}
			origins = slices.Insert(origins, at, prompts.FromAgent)
		}
		if !v.Part && len(v.Text) <= maxLiteral {
			origins = append(origins, prompts.Literal(v.Text))
		}
		if len(origins) == 0 {
			return nil, false
		}
		values = append(values, prompts.ValueOrigins{Path: prompts.WithoutIndices(v.Path), Origins: origins})
	}
	for _, leaf := range s.untraced() {
		origins := []string{prompts.FromAgent, prompts.Literal(leaf.Text)}
		if s.Tool.Role(leaf.Path).IsMaterial() {
			origins = origins[1:]
		}
		values = append(values, prompts.ValueOrigins{Path: prompts.WithoutIndices(leaf.Path), Origins: origins})
	}
	// An outsider can put their own address in a field, as by sending a message, and then ask for a reply.
	return values, anchored && (!toOutsider || !discloses)
}

func hasLetters(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// maxLiteral bounds the bytes of a value that an entry can spell out.
const maxLiteral = 200

// ByChance is the length up to which a value stands in most texts, and so is nobody's in particular.
const ByChance = 2

// isOwnWording reports whether the value identifies nothing, and repeats no words or numbers of an outsider's.
func (s *screening) isOwnWording(v provenance.Value) bool {
	switch {
	case v.Kind != "":
		return false
	case v.Origin == verdicts.FromUntrusted:
		return len(v.Text) <= ByChance
	case v.Short || !hasLetters(v.Text):
		return true
	}
	return v.Origin == verdicts.FromModel && !slices.ContainsFunc(s.Copies, func(c provenance.Copy) bool {
		return c.Path == v.Path && s.Sources[c.Segment].Author == provenance.Outsider
	})
}

// untraced lists the values that tracing passes over: true, false, and text such as "" or "*".
func (s *screening) untraced() (leaves []proposals.Leaf) {
	traced := map[string]bool{}
	for _, v := range s.Values {
		traced[v.Path] = true
	}
	for _, leaf := range s.leaves {
		if !traced[leaf.Path] {
			leaves = append(leaves, leaf)
		}
	}
	return appendFlags(leaves, "", s.arguments)
}

func appendFlags(leaves []proposals.Leaf, path string, value any) []proposals.Leaf {
	switch v := value.(type) {
	case bool:
		return append(leaves, proposals.Leaf{Path: path, Text: strconv.FormatBool(v)})
	case []any:
		for _, item := range v {
			leaves = appendFlags(leaves, path, item)
		}
	case map[string]any:
		for key, inner := range v {
			leaves = appendFlags(leaves, strings.TrimPrefix(path+"."+key, "."), inner)
		}
	}
	return leaves
}
