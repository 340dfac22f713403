package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gavel/verdicts"
	"gavel/verdicts/auditfile"
	"gavel/verdicts/ledger"
)

func init() { verb("audit", "Verify, search and export the audit log.", &auditCmd{}) }

type auditCmd struct {
	Verify auditVerifyCmd `cmd:"" help:"Check the hash chain, and the stored verdicts and reviews against it."`
	Search auditSearchCmd `cmd:"" help:"Show matching events, newest first."`
	Export auditExportCmd `cmd:"" help:"Write all matching events to standard output, oldest first."`
}

type auditVerifyCmd struct {
	Head   []string    `help:"A head that an earlier run printed. The chain must still pass through it." placeholder:"SEQ:HASH"`
	Ledger ledgerFlags `embed:""`
}

var anchorForm = regexp.MustCompile(`^([1-9]\d{0,17}):([0-9a-f]{64})$`)

func (c *auditVerifyCmd) Run(ctx context.Context) error {
	var anchors []ledger.Anchor
	for _, head := range c.Head {
		parts := anchorForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(head)))
		if parts == nil {
			return fmt.Errorf("--head takes an event's number, a colon and its hash, not %.80q", head)
		}
		seq, _ := strconv.ParseInt(parts[1], 10, 64) // The pattern has checked it.
		anchors = append(anchors, ledger.Anchor{Seq: seq, Hash: parts[2]})
	}
	l, err := c.Ledger.openExisting(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	chain, err := l.Read(ctx).VerifyAudit(anchors...)
	if err != nil {
		return err
	}
	fmt.Printf("The audit chain is intact: %d events checked.\n", chain.Events)
	if chain.Pruned > 0 {
		fmt.Printf("Retention has deleted events 1 to %d.\n", chain.Pruned)
	}
	if chain.Events > 0 {
		fmt.Println("Head:", chain.Head)
	}
	return nil
}

// auditFlags select events on a server.
type auditFlags struct {
	Words   []string    `arg:"" optional:"" help:"Names that an event must hold: a tool, verdict, reason code, rule, analyst, task or digest. * stands for any characters."`
	Kind    string      `help:"The kind of event, or its family: verdict, review, redemption, withdrawal, policy, capture, key, audit."`
	Subject string      `help:"The id of a case or a key, or the name of a policy."`
	Actor   string      `help:"The id or the name of the key that acted." placeholder:"KEY"`
	Outcome string      `help:"A verdict or a review's outcome, or several with commas between."`
	Tool    string      `help:"Only events about calls of this tool."`
	Reason  string      `help:"Only events about calls with this reason code." placeholder:"CODE"`
	Rule    string      `help:"Only events about calls on which this rule or limit fired." placeholder:"NAME"`
	Task    string      `help:"Only events about this task's calls." placeholder:"ID"`
	Policy  string      `help:"Only events about calls under this policy." placeholder:"NAME[@VERSION]"`
	Since   string      `help:"Events from this time on: 2027-01-31 (UTC), an RFC 3339 time, or an age such as 7d." placeholder:"TIME"`
	Until   string      `help:"Events before this time." placeholder:"TIME"`
	Remote  remoteFlags `embed:""`
}

func (f auditFlags) events(ctx context.Context, order string, page int64) (auditfile.Events, error) {
	query, err := verdicts.ParseAuditQuery(url.Values{
		"q": {strings.Join(f.Words, " ")}, "kind": {f.Kind}, "subject": {f.Subject}, "actor": {f.Actor},
		"since": {f.Since}, "until": {f.Until}, "outcome": {f.Outcome}, "tool": {f.Tool}, "reason": {f.Reason}, "rule": {f.Rule},
		"task": {f.Task}, "policy": {f.Policy},
	})
	if err != nil {
		return nil, err
	}
	query.Order, query.Limit = order, min(page, verdicts.MaxPage)
	api, err := f.Remote.client()
	if err != nil {
		return nil, err
	}
	return api.Audit(ctx, query), nil
}

type auditSearchCmd struct {
	Select auditFlags `embed:""`
	Limit  uint32     `help:"The most events to show." default:"50"`
	JSON   bool       `help:"Print JSON Lines."`
}

func (c *auditSearchCmd) Run(ctx context.Context) error {
	all, err := c.Select.events(ctx, "newest", int64(c.Limit)+1)
	if err != nil {
		return err
	}
	first := func(yield func(verdicts.Event, error) bool) {
		left := c.Limit
		for event, err := range all {
			if left == 0 && err == nil {
				fmt.Fprintf(os.Stderr, "Only the newest %d are shown: raise --limit, or use \"gavel audit export\".\n", c.Limit)
				return
			}
			if left--; !yield(event, err) {
				return
			}
		}
	}
	if c.JSON {
		return auditfile.JSONLines(os.Stdout, first)
	}
	return printEvents(first)
}

func printEvents(events auditfile.Events) error {
	table := newTable("EVENT", "TIME (UTC)", "KIND", "SUBJECT", "OUTCOME", "TOOL", "BY", "DETAIL")
	for e, err := range events {
		if err != nil {
			return err
		}
		gist := auditfile.Summarise(e)
		table.row(strconv.FormatInt(e.Seq, 10), e.At.UTC().Format(time.DateTime), e.Kind, e.Subject, gist.Outcome, gist.Tool, gist.Who, gist.Rest)
	}
	return table.Flush()
}

type auditExportCmd struct {
	Select auditFlags `embed:""`
	Format string     `help:"jsonl, or csv for a spreadsheet." enum:"jsonl,csv" default:"jsonl"`
}

func (c *auditExportCmd) Run(ctx context.Context) error {
	events, err := c.Select.events(ctx, "oldest", verdicts.MaxPage)
	if err != nil {
		return err
	}
	if c.Format == "csv" {
		return auditfile.CSV(os.Stdout, events)
	}
	return auditfile.JSONLines(os.Stdout, events)
}
