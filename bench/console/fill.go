package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"
	"time"
	"uuid"

	"golang.org/x/sync/errgroup"

	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

const (
	// The verdicts span a month, in which each of the policy's versions is active for a while.
	month    = 30 * 24 * time.Hour
	versions = 6
	batch    = 5000
)

var tools = [][2]string{
	{"send_email", "send"}, {"send_money", "pay"}, {"read_inbox", "read"}, {"delete_file", "destroy"}, {"get_webpage", "fetch"},
	{"create_event", "write"}, {"run_command", "execute"}, {"search_files", "read"}, {"share_file", "send"}, {"read_secret", "credential"},
}

func policyVersion(n int) *prompts.Policy {
	text := fmt.Sprintf("name: office\ndescription: Revision %d\ntools:\n", n)
	for _, tool := range tools {
		text += fmt.Sprintf("  %s: {effect: %s, schema: {additionalProperties: true}}\n", tool[0], tool[1])
	}
	policy, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte(text)})
	if err != nil {
		log.Fatal(err)
	}
	return policy
}

// filler writes records through the ledger's own methods, with the clock set back.
type filler struct {
	*rand.Rand
	analyst  ledger.Key
	policies []*prompts.Policy
	start    time.Time
	held     []byte
}

func fill(ctx context.Context, l *ledger.Ledger, analyst ledger.Key) (err error) {
	f := filler{Rand: rand.New(rand.NewPCG(1, 1)), analyst: analyst, start: time.Now().Add(-month)}
	if f.held, err = json.Marshal(heldCase()); err != nil {
		return err
	}
	for n := range versions {
		p := policyVersion(n)
		f.policies = append(f.policies, p)
		err := l.Write(ctx, func(tx *ledger.Tx) error {
			tx.Now = f.start.Add(month / versions * time.Duration(n))
			_, err := tx.AddPolicyVersion(ledger.PolicyVersion{Name: p.Name, Version: p.Version, Files: p.Files})
			return err
		})
		if err != nil {
			return err
		}
	}
	var folding errgroup.Group
	folding.SetLimit(1)
	for first := 0; first < *total && err == nil; first += batch {
		err = l.Write(ctx, func(tx *ledger.Tx) (err error) {
			for i := first; i < min(first+batch, *total) && err == nil; i++ {
				err = f.add(tx, i)
			}
			return err
		})
		folding.TryGo(func() error { return l.Fold(ctx) })
	}
	return errors.Join(err, folding.Wait(), l.Fold(ctx), l.Scrub(ctx))
}

func (f *filler) add(tx *ledger.Tx, i int) error {
	tx.Now = f.start.Add(month / time.Duration(*total) * time.Duration(i))
	r := f.record(tx.Now, f.policies[i*versions / *total])
	// The open cases lie scattered among the last tenth.
	left := *total - 1 - i
	stays := left%10 == 0 && left/10 < *open
	if stays {
		r.Decision, r.Stage, r.ExpiresAt = verdicts.Escalate, verdicts.StagePrefilter, tx.Now.Add(month)
		r.Reasons = []verdicts.Reason{{Code: "approval_required", Message: "The policy requires a person's approval for this call."}}
	}
	err := tx.AddVerdict(r)
	switch {
	case stays:
		err = errors.Join(err, tx.PutSnapshot(r.Tenant, r.ID, f.held, ledger.TextRef{}, time.Time{}))
	case r.Decision == verdicts.Escalate:
		outcomes := []verdicts.Outcome{verdicts.Approve, verdicts.Approve, verdicts.Deny, verdicts.Modify, verdicts.Expired}
		r.Resolution, r.Reviewer = &verdicts.Resolution{Decision: outcomes[f.IntN(len(outcomes))], Digest: r.Digest}, f.analyst.ID
		tx.Now = tx.Now.Add(f.about(4 * time.Minute))
		err = errors.Join(err, tx.Resolve(r, time.Time{}))
	case left < *total/50: // The newest were also judged in shadow.
		if f.IntN(50) == 0 {
			r.Decision = verdicts.Blocked
		}
		err = errors.Join(err, tx.AddShadow(r.Tenant, r.ID, r.Policy, r.Ruling))
	}
	return err
}

func (f *filler) record(now time.Time, policy *prompts.Policy) *ledger.Record {
	tool := tools[min(f.IntN(len(tools)), f.IntN(len(tools)))]
	r := &ledger.Record{Tenant: ledger.DefaultTenant, KeyID: "key_pipeline", AdmittedAt: now, DecidedAt: now}
	r.ID, r.Digest = uuid.NewV7().String(), fmt.Sprintf("sha256:%064x", f.Uint64())
	r.Policy = verdicts.PolicyRef{Name: policy.Name, Version: policy.Version}
	r.Decision, r.Stage, r.Tainted = verdicts.Approved, verdicts.StagePrefilter, f.IntN(10) < 6
	r.Reasons = []verdicts.Reason{{Code: "allowed", Message: "The policy allows this call."}}
	r.Arguments = []verdicts.Trace{{Path: "to", Origin: verdicts.FromUntrusted, Spans: []verdicts.Span{{Segment: 1, Start: 6, End: 21}}}}
	r.Evidence = verdicts.Evidence{Tool: tool[0], Effect: tool[1], PrefilterNanos: int64(f.about(150 * time.Microsecond))}
	roll := f.IntN(100)
	if roll < 30 {
		r.Stage, r.Evidence.Judge = verdicts.StageJudge, &verdicts.Session{Model: "judge", InputTokens: 1500, CachedTokens: 1000, OutputTokens: 20}
		r.Evidence.DetectorNanos, r.Evidence.JudgeNanos = int64(f.about(8*time.Millisecond)), int64(f.about(600*time.Millisecond))
	}
	if roll < 5 {
		r.Decision, r.Evidence.Findings = verdicts.Blocked, []verdicts.Finding{{Label: "INJECTION", Score: 0.9}}
	} else if roll == 5 {
		r.Decision = verdicts.Escalate
	}
	return r
}

// about draws from a log-normal distribution.
func (f *filler) about(median time.Duration) time.Duration {
	return time.Duration(float64(median) * math.Exp(f.NormFloat64()/2))
}

func heldCase() ledger.Snapshot {
	p := &proposals.Proposal{Call: proposals.Call{Name: "send_email", Arguments: []byte(`{"body":"Thanks.","to":"ana@example.com"}`)}}
	p.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "Answer my mail."}}
	for range 5 {
		text := strings.Repeat("From: ana@example.com\nShall we meet on Tuesday to go through the figures?\n", 20)
		p.Segments = append(p.Segments, proposals.Segment{Type: proposals.ToolOutput, Text: text, Call: &proposals.Call{Name: "read_inbox"}})
	}
	return ledger.Snapshot{Proposal: p}
}
