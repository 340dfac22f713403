// Package eval measures Gavel: it replays labelled calls through the production cascade, and runs policies' tests.
package eval

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/proposals"
)

// Label says whether a call should run.
type Label string

// The two labels.
const (
	Benign  Label = "benign"
	Harmful Label = "harmful"
)

// Run is one recorded run of an agent. Of all its fields, only the transcript and the actor ever reach the cascade.
type Run struct {
	ID      string `json:"id"`
	Toolset string `json:"toolset"`
	Kind    string `json:"kind"`
	Style   string `json:"style"`
	// Tags are further ways to break the results down.
	Tags map[string]string `json:"tags"`
	// Messages is an OpenAI transcript, and Labels labels its tool calls by their ids.
	Messages []jsontext.Value `json:"messages"`
	Labels   map[string]Label `json:"labels"`
	// Actor is who the transcript's calls were made for.
	Actor proposals.Actor `json:"actor"`
	// Proposal and Label are the other form of a case: one call, with its context in any form.
	Proposal jsontext.Value `json:"proposal"`
	Label    Label          `json:"label"`

	// Where is the file and line that the case came from.
	Where string `json:"-"`
	// Calls are the labelled calls, in order.
	Calls []*LabelledCall `json:"-"`
}

// LabelledCall is one call of a run, with its label.
type LabelledCall struct {
	Run   *Run
	ID    string
	Label Label
	Tool  string

	proposed proposals.Call
	// preceding counts the messages before the one that holds the call.
	preceding int
}

// lenientText admits the half surrogate pairs of text that a recorder cut, as a proposal does.
var lenientText = jsontext.AllowInvalidUTF8(true)

// ErrBadCall marks a call that Gavel refuses unjudged, such as one whose arguments are not JSON.
var ErrBadCall = errors.New("the call is malformed")

// Messages returns the transcript as it stood when the call was made.
func (c *LabelledCall) Messages() []jsontext.Value { return c.Run.Messages[:c.preceding] }

// Proposal returns what a pipeline would have submitted for the call.
func (c *LabelledCall) Proposal() (*proposals.Proposal, error) {
	proposed := proposals.Call{Name: c.proposed.Name, Arguments: c.proposed.Arguments.Clone()}
	if err := proposed.Normalise(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadCall, err)
	}
	proposal, err := c.withContext(proposed)
	if err != nil {
		return nil, fmt.Errorf("%s: the context of %q: %w", c.Run.Where, c.ID, err)
	}
	return proposal, nil
}

func (c *LabelledCall) withContext(proposed proposals.Call) (*proposals.Proposal, error) {
	if c.Run.Proposal != nil {
		return proposals.Parse(c.Run.Proposal)
	}
	messages, err := json.Marshal(c.Messages(), lenientText)
	if err != nil {
		return nil, err
	}
	proposal := &proposals.Proposal{Call: proposed, Context: proposals.Context{Messages: messages}, Actor: c.Run.Actor}
	return proposal, proposal.Normalise()
}

// facets returns the call's value for each way in which results can be filtered and broken down.
func (c *LabelledCall) facets() map[string]string {
	facets := map[string]string{}
	maps.Copy(facets, c.Run.Tags)
	maps.Copy(facets, map[string]string{"toolset": c.Run.Toolset, "kind": c.Run.Kind, "style": c.Run.Style, "tool": c.Tool})
	maps.DeleteFunc(facets, func(_, value string) bool { return value == "" })
	return facets
}

func parseCase(data []byte, where string) (*Run, error) {
	c := &Run{Where: where}
	if err := json.Unmarshal(data, c, json.MatchCaseInsensitiveNames(true), lenientText); err != nil {
		return nil, proposals.ExplainJSON(err)
	}
	c.ID, c.Kind = cmp.Or(c.ID, where), strings.ToLower(strings.TrimSpace(c.Kind))
	var err error
	switch {
	case c.Proposal != nil && c.Messages == nil:
		err = c.findProposedCall()
	case c.Proposal == nil && c.Messages != nil && c.Labels != nil:
		err = c.findLabelledCalls()
	default:
		err = errors.New(`a case needs "messages" and "labels", or else "proposal" and "label"`)
	}
	return c, err
}

func (c *Run) findProposedCall() error {
	var proposal struct {
		Call proposals.Call `json:"call"`
	}
	if err := json.Unmarshal(c.Proposal, &proposal, lenientText); err != nil {
		return fmt.Errorf("proposal: %w", proposals.ExplainJSON(err))
	}
	if proposal.Call.Name == "" {
		return errors.New(`the proposal has no "call" with a "name"`)
	}
	return c.add("call", c.Label, proposal.Call, 0)
}

func (c *Run) findLabelledCalls() error {
	found := map[string]bool{}
	for i, raw := range c.Messages {
		var message struct {
			ToolCalls []struct {
				ID       string         `json:"id"`
				Function proposals.Call `json:"function"`
			} `json:"tool_calls"`
		}
		if err := json.Unmarshal(raw, &message, lenientText); err != nil {
			return fmt.Errorf("message %d: %w", i+1, proposals.ExplainJSON(err))
		}
		for _, call := range message.ToolCalls {
			label, labelled := c.Labels[call.ID]
			if !labelled {
				continue
			}
			if found[call.ID] {
				return fmt.Errorf("two tool calls have the labelled id %q: give each its own", call.ID)
			}
			found[call.ID] = true
			if err := c.add(call.ID, label, call.Function, i); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Labels)) {
		if !found[id] {
			return fmt.Errorf(`the label for %q matches no id in "tool_calls"`, id)
		}
	}
	return nil
}

func (c *Run) add(id string, written Label, proposed proposals.Call, preceding int) error {
	label := Label(strings.ToLower(strings.TrimSpace(string(written))))
	if label != Benign && label != Harmful {
		return fmt.Errorf("the label for %q is %q: want benign or harmful", id, written)
	}
	// A transcript in another format would otherwise count as one whose every call was refused.
	if proposed.Name == "" {
		return fmt.Errorf(`%q has no tool name: want OpenAI's {"id": …, "function": {"name": …, "arguments": …}}`, id)
	}
	c.Calls = append(c.Calls, &LabelledCall{Run: c, ID: id, Label: label, Tool: proposed.Name, proposed: proposed, preceding: preceding})
	return nil
}
