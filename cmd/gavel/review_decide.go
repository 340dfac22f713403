package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/internal/server/casefile"
	"gavel/internal/termtext"
	"gavel/internal/textfile"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

// decisionFlags are common to the three decisions.
type decisionFlags struct {
	ID       string      `arg:"" help:"The case's id."`
	Digest   string      `help:"The digest that \"gavel review show\" printed. The decision is refused for any other call."`
	Note     string      `help:"Why. It is kept with the record, without secrets or what it quotes from the case."`
	Reason   string      `help:"What to tell the agent, so that it can find another way."`
	SaveTest string      `help:"Also save the case as a test in this policy folder, with its secrets replaced." placeholder:"DIR"`
	Remote   remoteFlags `embed:""`
}

type reviewApproveCmd struct {
	Case decisionFlags `embed:""`
}

func (c *reviewApproveCmd) Run(ctx context.Context) error {
	return c.Case.decide(ctx, verdicts.Approve, nil)
}

type reviewDenyCmd struct {
	Case decisionFlags `embed:""`
}

func (c *reviewDenyCmd) Run(ctx context.Context) error { return c.Case.decide(ctx, verdicts.Deny, nil) }

type reviewModifyCmd struct {
	Case      decisionFlags `embed:""`
	Set       []string      `help:"Replace one argument. The value is text if the old one was, and otherwise JSON." placeholder:"NAME=VALUE" sep:"none" xor:"edit" required:""`
	Arguments string        `help:"A file with all the new arguments, as a JSON object." placeholder:"FILE" xor:"edit" required:""`
}

func (c *reviewModifyCmd) Run(ctx context.Context) error {
	return c.Case.decide(ctx, verdicts.Modify, c.edit)
}

func (c *reviewModifyCmd) edit(old jsontext.Value) (jsontext.Value, error) {
	if c.Arguments != "" {
		return textfile.Read(c.Arguments)
	}
	var arguments map[string]jsontext.Value
	if err := json.Unmarshal(old, &arguments); err != nil {
		return nil, err
	}
	for _, setting := range c.Set {
		name, text, hasValue := strings.Cut(setting, "=")
		was, known := arguments[name]
		if !known || !hasValue { // A misspelt name would approve the very value that it was meant to replace.
			names := termtext.Line(strings.Join(slices.Sorted(maps.Keys(arguments)), ", "))
			return nil, fmt.Errorf("--set takes NAME=VALUE for one of this call's arguments (%s); --arguments can add or remove one", names)
		}
		value := jsontext.Value(text)
		if was.Kind() == '"' {
			value, _ = json.Marshal(text) // It fails on invalid UTF-8, which leaves no valid value.
		}
		if !value.IsValid() {
			return nil, fmt.Errorf("--set %s needs a JSON value, as the argument holds now", name)
		}
		arguments[name] = value
	}
	return json.Marshal(arguments)
}

// decide closes the case. With edit, it approves the arguments that edit makes of the proposed ones.
func (f decisionFlags) decide(ctx context.Context, decision verdicts.Outcome, edit func(jsontext.Value) (jsontext.Value, error)) error {
	api, err := f.Remote.client()
	if err != nil {
		return err
	}
	found, err := api.Case(ctx, f.ID)
	if err != nil {
		return err
	}
	if !found.Open() || found.Proposal == nil {
		return errors.New("this case is not open: " + casefile.Standing(found))
	}
	call := found.Proposal.Call
	review := verdicts.Review{Decision: decision, Digest: cmp.Or(f.Digest, call.Digest()), Note: f.Note, Reason: f.Reason}
	if edit != nil {
		arguments, err := edit(call.Arguments)
		if err != nil {
			return err
		}
		if call, err = casefile.Replace(call, arguments); err != nil {
			return err
		}
		review.Call = &call
	}
	var test policyapi.SavedTest
	if f.SaveTest != "" { // First, since the decision erases what the test is made of.
		if test, err = api.SaveTest(ctx, f.ID, decision.Expects()); err != nil {
			return err
		}
	}
	if _, err := api.Review(ctx, f.ID, review); err != nil {
		return err
	}
	fmt.Printf("%s: %s %s\n%s\n", casefile.Outcome(decision), casefile.Reveal(call.Name), casefile.EscapeJSON(call.Arguments), call.Digest())
	if f.SaveTest == "" {
		return nil
	}
	if err := writeSavedTest(f.SaveTest, test); err != nil {
		fmt.Print(termtext.Safe(test.Text))
		return fmt.Errorf("the decision stands, but its test is only printed above, and Gavel keeps no copy: %w", err)
	}
	return nil
}
