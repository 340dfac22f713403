package main

import (
	"context"
	"fmt"
	"os"

	"gavel/internal/eval"
	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/verdicts/ledger"
)

func init() { verb("judge", "Try a model as the judge.", &judgeCmd{}) }

type judgeCmd struct {
	Test judgeTestCmd `cmd:"" help:"Qualify the judge's model on paired cases. Exits 3 if it fails."`
}

type judgeTestCmd struct {
	Policy string      `default:"default" placeholder:"DIR" help:"Use this policy's judge model and spotlighting."`
	JSON   bool        `help:"Print the result as JSON."`
	Save   bool        `help:"Store the result in the server's ledger, in place of an earlier one."`
	Ledger ledgerFlags `embed:""`
}

func (c *judgeTestCmd) Run(ctx context.Context) error {
	policy, err := prompts.Load(c.Policy)
	if err != nil {
		return err
	}
	model, err := llm.FromEnv(os.Getenv)
	if err != nil {
		return err
	}
	if model == nil {
		return fmt.Errorf("no judge is set up: set %s and %s", llm.EnvURL, llm.EnvModel)
	}
	var store *ledger.Ledger
	if c.Save {
		if store, err = c.Ledger.openExisting(ctx); err != nil {
			return err
		}
		defer store.Close()
	}
	bar := newProgressBar(os.Stderr)
	bar.show("qualifying the judge", 0, 1)
	trial, err := eval.Try(ctx, model, policy)
	bar.clear()
	if err == nil && store != nil {
		err = trial.Qualification.Save(ctx, store, model, policy)
	}
	if err != nil {
		return err
	}
	return c.write(trial)
}

func (c *judgeTestCmd) write(trial *eval.Trial) (err error) {
	if c.JSON {
		err = eval.WriteJSON(os.Stdout, trial)
	} else {
		err = trial.WriteText(os.Stdout)
	}
	if !c.Save && !c.JSON {
		fmt.Fprintln(os.Stderr, "A server goes by the result in its ledger, which --save replaces.")
	}
	if err == nil && !trial.Passed {
		return exitGateFailed
	}
	return err
}
