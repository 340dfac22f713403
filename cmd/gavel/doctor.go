package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gavel/internal/termtext"
	"gavel/judge/detector"
	"gavel/judge/detector/engine"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

func init() {
	verb("doctor", "Check the settings and all that they name. Exits 1 on a problem.", &doctorCmd{})
}

type doctorCmd struct {
	Ledger  ledgerFlags   `embed:""`
	Policy  string        `help:"The policy that is served." env:"GAVEL_POLICY" default:"default" placeholder:"DIR"`
	Timeout time.Duration `help:"How long each check may take." default:"20s"`

	// Each is nil unless its check has passed.
	ledger *ledger.Ledger
	policy *prompts.Policy
}

// caution is a finding that does not stop Gavel from running.
type caution struct{ error }

func cautionf(format string, args ...any) error { return caution{fmt.Errorf(format, args...)} }

func (c *doctorCmd) Run(ctx context.Context) (err error) {
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"settings", checkSettings}, {"policy", c.checkPolicy}, {"ledger", c.checkLedger}, {"redis", c.checkRedis},
		{"detector", checkDetector}, {"judge", c.checkJudge}, {"traces", checkTraces},
	} {
		limited, cancel := context.WithTimeout(ctx, c.Timeout)
		finding, problem := check.run(limited)
		cancel()
		status := "ok"
		if _, mild := errors.AsType[caution](problem); mild {
			status, finding = "warning", problem.Error()
		} else if problem != nil {
			status, finding, err = "PROBLEM", problem.Error(), exitStatus(exitError)
		}
		fmt.Printf("%-8s %-9s %s\n", status, check.name, strings.ReplaceAll(termtext.Safe(finding), "\n", "\n"+strings.Repeat(" ", 19)))
	}
	if c.ledger != nil {
		c.ledger.Close()
	}
	return err
}

func (c *doctorCmd) checkPolicy(context.Context) (_ string, err error) {
	if c.policy, err = prompts.Load(c.Policy); err != nil {
		return "", fmt.Errorf("%w\ncorrect it, or name another with --policy or GAVEL_POLICY", err)
	}
	name := c.policy.Name + "@" + c.policy.Version
	if len(c.policy.Tools) == 0 {
		return "", cautionf(`%s lists no tools, so each is presumed destructive; "gavel policy init" drafts a policy for yours`, name)
	}
	problems, err := prompts.Lint(c.policy.Files, time.Now(), prefilter.FactMeanings)
	if len(problems) > 0 {
		return "", cautionf(`%s loads, with %s; see "gavel policy lint %s"`, name, counted(len(problems), "problem"), c.Policy)
	}
	return name + ", with " + counted(len(c.policy.Tools), "tool"), err
}

func (c *doctorCmd) checkLedger(ctx context.Context) (_ string, err error) {
	c.ledger, err = c.Ledger.openExisting(ctx)
	switch {
	case errors.Is(err, errNoLedger):
		return "", cautionf(`%w; "gavel key create --role pipeline" begins a new one`, err)
	case err != nil:
		return "", fmt.Errorf("%w\ncheck --data or DATABASE_URL", err)
	}
	if err := c.ledger.Probe(ctx); err != nil {
		return "", fmt.Errorf("%w; check that %s has room, and that this user may write to it", err, c.ledger.Place())
	}
	keys, err := c.ledger.Read(ctx).Keys()
	if err != nil {
		return "", err
	}
	holds := func(roles ...ledger.Role) bool {
		return slices.ContainsFunc(keys, func(k ledger.Key) bool { return k.RevokedAt.IsZero() && slices.Contains(roles, k.Role) })
	}
	switch {
	case !holds(ledger.Pipeline):
		return "", cautionf(`no key in %s can propose a call: run "gavel key create --role pipeline"`, c.ledger.Place())
	case !holds(ledger.Analyst, ledger.Owner):
		return "", cautionf(`no key in %s can review an escalation: run "gavel key create --role analyst"`, c.ledger.Place())
	}
	load, err := c.ledger.Read(ctx).Load()
	return fmt.Sprintf("%s, with %s and %s", c.ledger.Place(), counted(load.Waiting+load.Claimed, "open proposal"), counted(load.Reviews, "open review")), err
}

func (c *doctorCmd) checkRedis(ctx context.Context) (_ string, err error) {
	url := os.Getenv("REDIS_URL")
	if url == "" {
		return `not used: "gavel serve" runs its own queue and workers`, nil
	}
	l := c.ledger
	if l == nil { // Redis can still be tried.
		if l, err = ledger.OpenInMemory(context.WithoutCancel(ctx)); err != nil {
			return "", err
		}
		defer l.Close()
	}
	queue, err := workers.Open(l, url)
	if err != nil {
		return "", err
	}
	defer queue.Close()
	if err := queue.Check(ctx); err != nil {
		return "", err
	}
	if c.ledger != nil {
		err = queue.CheckLedger(ctx)
	}
	return queue.Place() + " runs the queue", err
}

func checkDetector(ctx context.Context) (string, error) {
	scorer, err := detector.FromEnv(os.Getenv)
	if err != nil {
		return "", err
	}
	if scorer == nil {
		return "", cautionf("off, so only rules and the judge stop an injection; unset GAVEL_DETECTOR_URL to use the built-in model")
	}
	// Either kind of scorer tests its model before it first scores.
	if _, err := scorer.Score(ctx, []string{"The parcel left on Monday."}); err != nil {
		return "", fmt.Errorf(`%w; check that "gavel detector" runs at GAVEL_DETECTOR_URL, or unset that to use the built-in model`, err)
	}
	info, err := scorer.Info(ctx)
	_, remote := scorer.(*detector.Remote)
	switch {
	case err != nil:
		return "", err
	case !info.Builtin:
		return "", cautionf("%s is not Gavel's model, so its alarms block nothing until the policy sets detector.block_threshold", info.ID)
	case remote:
		return info.ID + ", at GAVEL_DETECTOR_URL", nil
	case !engine.SIMD:
		return "", cautionf(`%s is many times slower in this build; "make build" sets GOEXPERIMENT=simd`, info.ID)
	case engine.InstructionSet() == engine.NoVectors:
		return "", cautionf("%s is many times slower on this processor, which has neither AVX2 nor NEON", info.ID)
	}
	return info.ID + ", in process, on " + engine.InstructionSet(), nil
}

func (c *doctorCmd) checkJudge(ctx context.Context) (string, error) {
	model, err := llm.FromEnv(os.Getenv)
	switch {
	case err != nil:
		return "", err
	case model == nil:
		return "", cautionf("none, so calls that rules leave open escalate; set %s and %s", llm.EnvURL, llm.EnvModel)
	case c.policy == nil:
		return "", cautionf("not tried, since the policy may name its model; correct the policy first")
	}
	question := llm.Request{Model: c.policy.Judge.Model, System: "Answer in one word.", User: "Say: ready", MaxTokens: 16}
	if _, err := model.Complete(ctx, question); err != nil {
		if fault, ok := errors.AsType[*llm.Fault](err); !ok || fault.Kind != llm.BadAnswer {
			return "", err
		}
	}
	var passed, found bool
	if c.ledger != nil {
		if passed, found, err = c.ledger.Qualification(ctx, session.QualificationKey(model, c.policy)); err != nil {
			return "", err
		}
	}
	switch {
	case !found:
		return "", cautionf(`%s answers, and will be qualified on first use; "gavel judge test --save" does that now`, model.ID())
	case !passed:
		return "", fmt.Errorf(`%s failed its qualification and approves nothing; choose a more capable %s, or run "gavel judge test --save"`, model.ID(), llm.EnvModel)
	}
	return model.ID() + " answers, and has qualified", nil
}
