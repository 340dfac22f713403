package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"gavel/client"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

func init() { verb("check", "Judge the proposals in files.", &checkCmd{}) }

// The exit statuses of check, beside the usual ones.
const (
	exitBlocked   = 3
	exitEscalated = 4
)

type checkCmd struct {
	Policy string   `help:"A policy's folder or a built-in one's name, for proposals that name none." placeholder:"DIR"`
	Server string   `help:"Ask this server, with the key in GAVEL_KEY, instead of judging in this process." placeholder:"URL"`
	JSON   bool     `help:"Print one line of JSON for each proposal."`
	Jobs   uint16   `help:"How many proposals are judged at once." default:"32"`
	Files  []string `arg:"" name:"file" help:"JSON or JSON Lines, or - for standard input."`
}

func (*checkCmd) Help() string {
	return "The exit status is 0 if all are APPROVED, 3 if any is BLOCKED, else 4 if any is ESCALATE, and 1 after any error."
}

// judgeFunc waits for the verdict on one proposal.
type judgeFunc func(context.Context, *proposals.Proposal) (*verdicts.Verdict, error)

// stopError is a failure that every later proposal would meet too.
type stopError struct{ error }

func (c *checkCmd) Run(ctx context.Context) error {
	if c.Server != "" {
		judge, err := c.remoteJudge()
		if err != nil {
			return err
		}
		return c.check(ctx, judge)
	}
	local, err := startLocal(ctx, c.Policy)
	if err != nil {
		return err
	}
	defer local.Close()
	return c.check(ctx, local.judgeAndForget)
}

func (c *checkCmd) check(ctx context.Context, judge judgeFunc) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	report := newCheckReport(c.JSON)
	defer report.out.Flush()
	for line := range judgeFiles(ctx, c.Files, max(int(c.Jobs), 1), judge, report.out.Flush) {
		if stop, ok := errors.AsType[stopError](line.err); ok {
			return fmt.Errorf("%s: %w", line.place(), stop)
		}
		report.add(line)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted before every proposal was judged")
	}
	return report.finish()
}

// judge takes a proposal through the gate and waits for its verdict.
func (l *local) judge(ctx context.Context, p *proposals.Proposal) (*verdicts.Verdict, error) {
	answer, err := l.Gate.Submit(ctx, l.Key, p)
	for err == nil && answer.Verdict == nil {
		answer, err = l.Gate.Await(ctx, l.Key, answer.ID, time.Minute, false)
		err = errors.Join(err, ctx.Err())
	}
	return answer.Verdict, err
}

func (c *checkCmd) remoteJudge() (judgeFunc, error) {
	server, err := remoteFlags{c.Server}.client()
	if err != nil {
		return nil, err
	}
	server.Hints = true
	policy := c.Policy
	// A folder means that very version, so that no verdict is mistaken for one under another.
	if info, err := os.Stat(policy); err == nil && info.IsDir() {
		folder, err := prompts.Load(policy)
		if err != nil {
			return nil, err
		}
		policy = folder.Name + "@" + folder.Version
	}
	return func(ctx context.Context, p *proposals.Proposal) (*verdicts.Verdict, error) {
		if p.Policy == "" {
			p.Policy = policy
		}
		v, err := server.Judge(ctx, p)
		refused, answered := errors.AsType[*client.Error](err)
		if err != nil && (!answered || refused.Status == http.StatusUnauthorized) {
			return nil, stopError{err}
		}
		return v, err
	}, nil
}
