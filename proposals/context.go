package proposals

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
)

// Context is what the agent has read, in any one of three forms.
type Context struct {
	// Messages is a transcript in the format of a model's API or an agent framework. System is its separate system prompt.
	Messages jsontext.Value `json:"messages,omitzero"`
	System   jsontext.Value `json:"system,omitzero"`
	Segments []Segment      `json:"segments,omitempty"`
	// PendingCalls are the calls of the agent's last turn that have no result yet, in order. A transcript gives them
	// by itself. The proposed call may be among them.
	PendingCalls []Call `json:"pending_calls,omitempty"`
	// Task is the user's request alone, with no word on what the agent has read since.
	Task string `json:"task,omitempty"`
	// SubAgent says that another agent wrote the user turns, which then authorise nothing. A Task beside them is
	// still the user's request. A Task with no user turn beside it is the parent agent's prompt.
	SubAgent bool `json:"sub_agent,omitzero"`
	// Incomplete says that part of the history is missing, which taints the context.
	Incomplete bool `json:"incomplete,omitzero"`
	// AllCalls says that an incomplete history still holds every earlier call, so that limits can add them up.
	AllCalls bool `json:"all_calls,omitzero"`
}

// LacksCalls reports whether the agent may have made calls that the history does not hold.
func (c *Context) LacksCalls() bool { return c.Incomplete && !c.AllCalls }

// MarkTextMissing records that the agent has read more than the history holds.
func (c *Context) MarkTextMissing() { c.Incomplete, c.AllCalls = true, !c.LacksCalls() }

// MarkCallsMissing records that it may have made more calls too.
func (c *Context) MarkCallsMissing() { c.Incomplete, c.AllCalls = true, false }

// Normalise reads the context into Segments and PendingCalls, and checks them. A Task beside another form comes first.
func (c *Context) Normalise() error {
	for i := range c.Segments {
		if err := c.Segments[i].normalise(); err != nil {
			return fmt.Errorf("segments[%d]: %w", i, err)
		}
	}
	for i, call := range c.PendingCalls {
		c.PendingCalls[i] = *earlierCall(call.Name, call.Arguments)
	}
	if err := c.readMessages(); err != nil {
		return err
	}
	prompted := c.SubAgent && markParent(c.Segments)
	if c.Task != "" {
		c.Segments = slices.Insert(c.Segments, 0, Segment{Type: UserInput, Text: c.Task})
	}
	if c.SubAgent && !prompted && !markParent(c.Segments) {
		c.Segments = append(c.Segments, Segment{Type: RetrievedContext, Source: ParentAgent})
	}
	if len(c.Segments)+len(c.PendingCalls) > MaxSegments {
		return fmt.Errorf("the context has more than %d segments", MaxSegments)
	}
	*c = Context{Segments: c.Segments, PendingCalls: c.PendingCalls, Incomplete: c.Incomplete, AllCalls: c.AllCalls}
	return nil
}

func (c *Context) readMessages() error {
	if len(c.System) == 0 && len(c.Messages) == 0 {
		return nil
	}
	t, err := readTranscript(c.System, c.Messages)
	if err != nil {
		return err
	}
	if len(t.segments) > 0 {
		if len(c.Segments) > 0 {
			return errors.New("give messages or segments, not both: their order would be unknown")
		}
		c.Segments = t.segments
	}
	c.PendingCalls = append(t.calls.pending(), c.PendingCalls...)
	if t.summarised {
		c.MarkCallsMissing()
	} else if t.calls.missing > 0 {
		c.MarkTextMissing()
	}
	return nil
}

// ParentAgent is the source of the retrieved context that a sub-agent's prompt becomes.
const ParentAgent = "parent_agent"

// IsParentsPrompt reports whether a parent agent wrote the segment. No user speaks after it.
func (s *Segment) IsParentsPrompt() bool {
	return s.Type == RetrievedContext && s.Source == ParentAgent
}

// markParent relabels the user turns as a parent agent's, and reports whether there were any.
func markParent(segments []Segment) (found bool) {
	for i := range segments {
		if s := &segments[i]; s.Type == UserInput {
			s.Type, s.Source, s.Trust, found = RetrievedContext, ParentAgent, "", true
		}
	}
	return found
}
