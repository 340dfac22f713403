package main

import (
	"context"
	"errors"
	"net/http"
	"os"

	"gavel/client"
	"gavel/internal/check"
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
	Policy       string   `help:"A policy's folder or a built-in one's name, for proposals that name none." placeholder:"DIR"`
	Server       string   `help:"Ask this server, with the key in GAVEL_KEY, instead of judging in this process." placeholder:"URL"`
	JSON         bool     `help:"Print one line of JSON for each proposal."`
	Jobs         uint16   `help:"How many proposals are judged at once." default:"32"`
	EmptyWindows bool     `help:"Start limits that have a window from zero, and count only this run's calls. Otherwise, with no server, calls under them escalate."`
	Files        []string `arg:"" name:"file" help:"JSON or JSON Lines, or - for standard input."`
}

func (*checkCmd) Help() string {
	return "The exit status is 0 if all are APPROVED, 3 if any is BLOCKED, else 4 if any is ESCALATE, and 1 after any error."
}

func (c *checkCmd) Run(ctx context.Context) error {
	if c.Server != "" {
		judge, err := c.remoteJudge()
		if err != nil {
			return err
		}
		return c.check(ctx, judge)
	}
	local, err := startLocal(ctx, c.Policy, c.EmptyWindows)
	if err != nil {
		return err
	}
	defer local.Close()
	return c.check(ctx, local.judgeAndForget)
}

func (c *checkCmd) check(ctx context.Context, judge check.Judge) error {
	switch tally, err := check.Files(ctx, c.Files, int(c.Jobs), judge, c.JSON); {
	case err != nil:
		return err
	case tally.Failures > 0:
		return exitStatus(exitError)
	case tally.Verdicts[verdicts.Blocked] > 0:
		return exitStatus(exitBlocked)
	case tally.Verdicts[verdicts.Escalate] > 0:
		return exitStatus(exitEscalated)
	}
	return nil
}

func (c *checkCmd) remoteJudge() (check.Judge, error) {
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
			return nil, check.Stop(err)
		}
		return v, err
	}, nil
}
