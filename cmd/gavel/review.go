package main

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"strings"
	"time"

	"gavel/internal/review"
	"gavel/internal/server/casefile"
	"gavel/verdicts"
)

func init() { verb("review", "List, read and decide escalated calls.", &reviewCmd{}) }

type reviewCmd struct {
	List    reviewListCmd    `cmd:"" help:"List the open cases, the most urgent first."`
	Show    reviewShowCmd    `cmd:"" help:"Show a case: the request, the call, and where each value came from."`
	Claim   reviewClaimCmd   `cmd:"" help:"Tell other analysts that you are working on a case."`
	Approve reviewApproveCmd `cmd:"" help:"Let the call run."`
	Deny    reviewDenyCmd    `cmd:"" help:"Refuse the call."`
	Modify  reviewModifyCmd  `cmd:"" help:"Let the call run with other arguments."`
}

type reviewListCmd struct {
	Words  []string    `arg:"" optional:"" help:"Words to find in a case's values, user, tool, reason codes, rules, policy, task, digest or id."`
	Effect string      `help:"Only calls with this effect, such as pay."`
	Policy string      `help:"Only cases under this policy." placeholder:"NAME"`
	Claim  string      `help:"Only cases that you have claimed (mine), or that nobody has (none)." enum:",mine,none" default:""`
	Group  string      `help:"Only the cases of this group of alike ones." placeholder:"KEY"`
	Limit  uint32      `help:"The most cases to list, up to 1000." default:"50"`
	Offset uint32      `help:"The number of cases to skip."`
	JSON   bool        `help:"Print JSON Lines."`
	Remote remoteFlags `embed:""`
}

func (c *reviewListCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	queue, err := api.Cases(ctx, verdicts.QueueQuery{
		Text: strings.Join(c.Words, " "), Effect: strings.ToLower(c.Effect), Policy: c.Policy, Claim: c.Claim, Group: c.Group,
		Limit: int64(c.Limit), Offset: int64(c.Offset),
	})
	if err != nil {
		return err
	}
	if shown := int64(len(queue.Cases)); shown < queue.Total {
		defer fmt.Fprintf(os.Stderr, "%d of %d cases are shown; --limit and --offset show others.\n", shown, queue.Total)
	}
	if c.JSON {
		return printCasesAsJSON(queue.Cases...)
	}
	if queue.Total == 0 {
		none := "No open cases."
		if len(c.Words) > 0 || c.Effect+c.Policy+c.Claim+c.Group != "" {
			none = "No open case matches."
		}
		_, err := fmt.Println(none)
		return err
	}
	table := newTable("ID", "TIME LEFT", "TOOL", "EFFECT", "POLICY", "CLAIMED BY", "REASONS", "VALUES")
	for _, one := range queue.Cases {
		v := one.Verdict
		table.row(v.ID, casefile.Duration(time.Until(v.ExpiresAt)), casefile.Reveal(one.Evidence.Tool).String(), one.Evidence.Effect,
			v.Policy.Name, one.ClaimedBy.String(), strings.Join(v.Codes(), ","), casefile.Headline(one.Summary))
	}
	if err := table.Flush(); err != nil || c.Group != "" {
		return err
	}
	for _, group := range queue.Groups {
		fmt.Fprintf(os.Stderr, "%d calls of %s are alike: --group %s lists them.\n", group.Count, casefile.Reveal(group.Case.Evidence.Tool), group.Key)
	}
	return nil
}

func printCasesAsJSON(cases ...*verdicts.Case) error {
	for _, one := range cases {
		line, err := json.Marshal(one)
		if err != nil {
			return err
		}
		if _, err := fmt.Println(casefile.EscapeJSON(line)); err != nil {
			return err
		}
	}
	return nil
}

type reviewShowCmd struct {
	ID      string      `arg:"" help:"The case's id."`
	Context bool        `help:"Show all that the agent read, and not only the passages that matter."`
	JSON    bool        `help:"Print JSON."`
	Remote  remoteFlags `embed:""`
}

func (c *reviewShowCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	found, err := api.Case(ctx, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return printCasesAsJSON(found)
	}
	return casefile.Print(os.Stdout, found, c.Context)
}

type reviewClaimCmd struct {
	ID      string      `arg:"" help:"The case's id."`
	Release bool        `help:"End your claim instead."`
	Remote  remoteFlags `embed:""`
}

func (c *reviewClaimCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	change, done := api.ClaimCase, "Claimed for "+casefile.Duration(review.ClaimTTL)+"."
	if c.Release {
		change, done = api.ReleaseCase, "Released."
	}
	if err := change(ctx, c.ID); err != nil {
		return err
	}
	_, err = fmt.Println(done)
	return err
}
