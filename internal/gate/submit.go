package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"uuid"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// Answer is the state of a proposal.
type Answer struct {
	ID string
	// Verdict is nil while the proposal is open.
	Verdict *verdicts.Verdict
}

// Final reports whether there is a verdict and, if resolved is set, whether any review of it has closed.
func (a Answer) Final(resolved bool) bool {
	v := a.Verdict
	return v != nil && (!resolved || v.Decision != verdicts.Escalate || v.Resolution != nil)
}

// admission is a proposal on its way into the ledger.
type admission struct {
	key                         ledger.Key
	idempotencyKey, fingerprint string
	task                        *ledger.Task
	record                      ledger.Record
	snapshot                    ledger.Snapshot
	policy                      *prompts.Policy
	shadow                      string
	capturedUntil               time.Time
	// redeem asks that an approval by rule be spent as it is stored.
	redeem bool
	// screened is the prefilter's result, and raw the JSON of snapshot if that may have to be stored.
	screened prefilter.Result
	raw      []byte
	retry    retry
	cost     cost
	// size is the bulk of the proposal as it came, without its task's text.
	size int
	// quota is set if raw is.
	quota *quota
}

// Submit admits a normalised proposal. It returns once the ledger holds either the prefilter's verdict or the open
// proposal, and never waits for a worker.
func (g *Gate) Submit(ctx context.Context, key ledger.Key, p *proposals.Proposal) (Answer, error) {
	return g.submit(ctx, key, p, false)
}

// SubmitAndRedeem is Submit for a caller that will run the call at once. A new approval by rule is redeemed in the
// transaction that stores it, which saves a round trip and a commit. Only this answer's verdict says Redeemed.
func (g *Gate) SubmitAndRedeem(ctx context.Context, key ledger.Key, p *proposals.Proposal) (Answer, error) {
	return g.submit(ctx, key, p, true)
}

func (g *Gate) submit(ctx context.Context, key ledger.Key, p *proposals.Proposal, redeem bool) (_ Answer, err error) {
	ctx, span := telemetry.Start(ctx, "gavel.proposal")
	defer endSpan(span, &err)
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return Answer{}, err
	}
	a := &admission{key: key, idempotencyKey: p.IdempotencyKey, redeem: redeem, size: bulk(p)}
	if a.idempotencyKey != "" {
		a.fingerprint = p.Fingerprint()
		if answer, err := g.repeat(ctx, a); !errors.Is(err, ledger.ErrNotFound) {
			return answer, err
		}
	}
	if p.TaskID != "" {
		if a.task, err = openTask(g.ledger.Read(ctx), key.Tenant, p.TaskID, time.Now()); err != nil {
			return Answer{}, err
		}
		a.snapshot.Text = a.task.Text()
	}
	text, done, err := g.memory.startWork(ctx, key.Tenant, a.size, a.snapshot.Text)
	if err != nil {
		return Answer{}, err
	}
	defer done()
	if err := g.prepare(ctx, a, p, text); err != nil {
		return Answer{}, err
	}
	answer, err := g.admit(ctx, a)
	if errors.Is(err, ledger.ErrBound) {
		return g.repeat(ctx, a)
	}
	return answer, err
}

// prepare fixes all that the proposal will be judged on: its context, its actor's scopes and its policy's version.
func (g *Gate) prepare(ctx context.Context, a *admission, p *proposals.Proposal, text *taskText) error {
	proposal := *p
	a.snapshot.Proposal = &proposal
	var taskPolicy string
	if a.task != nil {
		if err := g.joinTask(ctx, a.task, text, &a.snapshot); err != nil {
			return err
		}
		taskPolicy = a.task.Policy
		traceTask(ctx, a.task)
	}
	a.snapshot.Scopes = slices.DeleteFunc(slices.Clone(narrow(a.key.Scopes, proposal.Actor.Scopes)), func(s string) bool { return s == "*" })

	capture, err := g.policies.Capture(ctx, a.key.Tenant)
	if err != nil {
		return err
	}
	if a.policy, a.shadow, err = g.policies.Choose(ctx, a.key, cmp.Or(p.Policy, taskPolicy)); err != nil {
		return err
	}
	if name, _, _ := strings.Cut(taskPolicy, "@"); name != "" && name != a.policy.Name {
		return refusal.Invalidf("the task runs under the policy %q, and its proposals cannot choose another", name)
	}
	now := time.Now().UTC()
	a.capturedUntil = capture.Keeps(now)
	a.record = ledger.Record{
		Verdict: verdicts.Verdict{
			ID:     uuid.NewV7().String(),
			Digest: p.Call.Digest(),
			Policy: verdicts.PolicyRef{Name: a.policy.Name, Version: a.policy.Version},
			TaskID: p.TaskID, IdempotencyKey: p.IdempotencyKey, Metadata: p.Metadata,
		},
		Tenant: a.key.Tenant, KeyID: a.key.ID, AdmittedAt: now, Trace: telemetry.Parent(ctx),
	}
	if a.task != nil {
		a.record.Generation = a.task.Generation
	}
	traceProposal(ctx, &a.record)
	return nil
}

// Restore makes a stored case ready for judging under a policy.
func Restore(c *ledger.Snapshot, policy *prompts.Policy, now time.Time) prefilter.Input {
	return prefilter.Input{
		Policy: policy, Proposal: c.Proposal, Now: now, Scopes: c.Scopes,
		Task: prefilter.TaskState{Tools: c.Tools, Spent: c.Spent}, Windows: c.Windows.Windows,
	}
}

// admit screens the proposal, which happens only here, and stores the outcome unless it joins an earlier one.
func (g *Gate) admit(ctx context.Context, a *admission) (_ Answer, err error) {
	r := &a.record
	if err := g.screen(ctx, a); err != nil {
		return Answer{}, err
	}
	if a.retry, err = g.asRetry(ctx, a); err != nil {
		return Answer{}, err
	}
	// Most verdicts need no context to be stored at all. One with charges may yet be escalated as it commits.
	if a.screened.Open || r.Decision == verdicts.Escalate || len(a.snapshot.Charges)+len(a.snapshot.WindowCharges) > 0 || !a.capturedUntil.IsZero() {
		if a.raw, err = a.snapshot.Encode(); err != nil {
			return Answer{}, refusal.Invalidf("the proposal cannot be stored as JSON: its text must be valid UTF-8")
		}
		if a.quota, err = g.quotaOf(ctx, r.Tenant, a.usage()); err != nil {
			return Answer{}, err
		}
		defer a.quota.settle()
	}
	var joined string
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		joined, err = g.joinOrStore(tx, a)
		return err
	})
	switch {
	case errors.Is(err, ledger.ErrFull):
		full := refusal.New(refusal.Overloaded, "queue_full", "%d of this tenant's proposals are waiting for a worker: try again soon", g.limits.MaxWaiting)
		full.RetryAfter = time.Second
		return Answer{}, full
	case err != nil:
		return Answer{}, err
	case joined != "":
		return g.state(ctx, r.Tenant, joined)
	}
	g.shadow(a)
	if !a.screened.Open {
		report(ctx, r)
		return Answer{r.ID, new(r.Verdict)}, nil // A copy, so that a caller who waits on does not hold the context.
	}
	g.queue.Enqueue()
	return Answer{ID: r.ID}, nil
}

// joinOrStore returns the id of the earlier proposal that this one is a retry of, or else stores it.
func (g *Gate) joinOrStore(tx *ledger.Tx, a *admission) (joined string, err error) {
	r := &a.record
	task, err := taskOf(tx, r)
	if err != nil {
		return "", err
	}
	if r.TaskID != "" {
		if ended(task, r, tx.Now) { // It has closed since it was read.
			return "", noTask(r.TaskID)
		}
		if joined, err = g.earlier(tx.Reader, a, a.retry, tx.Now); err != nil {
			return "", err
		}
	}
	if err := a.bind(tx, cmp.Or(joined, r.ID)); err != nil || joined != "" {
		return joined, err
	}
	return "", g.store(tx, a, task)
}

func (g *Gate) store(tx *ledger.Tx, a *admission, task *ledger.Task) (err error) {
	r := &a.record
	if !a.capturedUntil.IsZero() { // An owner may have turned capture off since this process last looked.
		capture, err := tx.CaptureOf(r.Tenant)
		if err != nil {
			return err
		}
		a.capturedUntil = capture.Keeps(tx.Now)
	}
	if a.screened.Open {
		err = tx.AddPending(&ledger.Pending{
			Draft: *r, Floor: new(a.screened.Floor()), Deadline: r.AdmittedAt.Add(g.limits.Deadline),
			Size: max(len(a.raw), a.size), Text: a.snapshot.Text, FileBytes: fileBytes(a.snapshot.Proposal.Segments),
		}, g.limits.MaxWaiting)
	} else {
		r.Redeemed = a.redeem
		err = g.commit(tx, r, task, a.cost)
	}
	undecided := a.screened.Open || r.Decision == verdicts.Escalate
	if err == nil && undecided && task != nil {
		err = tx.AddJoinable(r, a.retry.terms, a.screened.Action)
	}
	if err != nil || (!undecided && a.capturedUntil.IsZero()) {
		return err
	}
	if err = a.quota.take(a.usage()); err == nil {
		return tx.PutSnapshot(r.Tenant, r.ID, a.raw, a.snapshot.Text, a.capturedUntil)
	}
	if undecided {
		return err
	}
	return nil // Capture gives way, so that the verdict need not.
}
