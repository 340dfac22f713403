package client

import (
	"context"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gavel/proposals"
)

// Guard holds what the proposals of a set of wrapped tools share. Their context comes with each call, through
// WithTask or WithHistory.
type Guard struct {
	Client *Client
	// Policy names a policy that the key may use. Empty means the served one.
	Policy string
	// Hold makes an escalated call wait for the analyst. Without it the call is refused at once.
	Hold bool
}

type proposalKey struct{}

// WithTask makes guarded tools propose their calls within an open task, and append their results to it.
func WithTask(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, proposalKey{}, proposals.Proposal{TaskID: id})
}

// toolKey marks the context in which a guarded tool runs.
type toolKey struct{}

// attributed marks a history that begins within a guarded tool as a sub-agent's, whose prompt is its parent's words.
func attributed(ctx context.Context, history proposals.Context) proposals.Context {
	if ctx.Value(toolKey{}) == nil || history.SubAgent {
		return history
	}
	if history.Task != "" { // Beside another prompt it would count as the user's.
		history.Segments, history.PendingCalls = slices.Clone(history.Segments), slices.Clone(history.PendingCalls)
		_ = history.Normalise() // The server refuses it for the same cause.
	}
	history.SubAgent = true
	return history
}

// WithHistory makes guarded tools send this context and actor with their calls. A history that begins within a
// guarded tool is a sub-agent's.
func WithHistory(ctx context.Context, history proposals.Context, actor proposals.Actor) context.Context {
	return context.WithValue(ctx, proposalKey{}, proposals.Proposal{Context: attributed(ctx, history), Actor: actor})
}

// Wrap returns tool under guard: it runs only on an approval that has been redeemed. In must encode as a JSON object.
// The tool's input is decoded afresh from the approved call, so it holds nothing that Gavel did not see.
func Wrap[In, Out any](g *Guard, name string, tool func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		var none Out
		arguments, err := json.Marshal(in)
		if err != nil {
			return none, fmt.Errorf("encoding the arguments of %s: %w", name, err)
		}
		p, ok := ctx.Value(proposalKey{}).(proposals.Proposal)
		if !ok {
			// Going on would let the result bypass a task that the caller meant to pass down.
			return none, fmt.Errorf("%s is guarded, so its context must come from client.WithTask or client.WithHistory", name)
		}
		p.Policy, p.Call = g.Policy, proposals.Call{Name: name, Arguments: arguments}
		call, err := g.Client.Authorise(ctx, &p, g.Hold)
		if err != nil {
			return none, err
		}
		var approved In
		if err := json.Unmarshal(call.Arguments, &approved, json.RejectUnknownMembers(true), keepDigits); err != nil {
			return none, fmt.Errorf("the approved arguments do not fit %s: %w", name, err)
		}
		out, toolErr := tool(context.WithValue(ctx, toolKey{}, true), approved)
		if p.TaskID == "" {
			return out, toolErr
		}
		// An agent that read a result which its task lacks would be judged as if it had not.
		if err := g.record(ctx, p.TaskID, call, out, toolErr); err != nil {
			return none, errors.Join(ErrWithheld, err)
		}
		return out, toolErr
	}
}

// ErrWithheld reports a tool that did run, but whose result could not be added to its task.
var ErrWithheld = errors.New("the tool ran, but its result is withheld because Gavel could not record it")

func (g *Guard) record(ctx context.Context, taskID string, call proposals.Call, out any, toolErr error) error {
	var text string
	switch out := out.(type) {
	case string:
		text = out
	case []byte:
		text = string(out)
	default:
		encoded, err := json.Marshal(out, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		text = string(encoded)
	}
	if toolErr != nil {
		text += "\n" + toolErr.Error()
	}
	return g.Client.AppendTask(ctx, taskID, proposals.Segment{Type: proposals.ToolOutput, Source: call.Name, Call: &call, Text: text})
}

// keepDigits decodes an integer that a float64 might round, where the target is "any", as an encoding/json.Number.
var keepDigits = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, target *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	number := jsonv1.Number(token.String())
	if *target = number; len(number) <= 15 || strings.ContainsAny(number.String(), ".eE") {
		*target, err = number.Float64()
	}
	return err
}))
