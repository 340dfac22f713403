package gate

import (
	"cmp"
	"context"
	"encoding/json/v2"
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
	facts                       ledger.Snapshot
	policy                      *prompts.Policy
	shadow                      string
	capturedUntil               time.Time
	// redeem asks that an approval by rule be spent as it is stored.
	redeem bool
}

// errRepeated undoes an admission whose idempotency key another has bound in the meantime.
var errRepeated = errors.New("the idempotency key is bound")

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
	a := &admission{key: key, idempotencyKey: p.IdempotencyKey, redeem: redeem}
	if a.idempotencyKey != "" {
		a.fingerprint = p.Fingerprint()
		if answer, err := g.repeat(ctx, a); !errors.Is(err, ledger.ErrNotFound) {
			return answer, err
		}
	}
	size := bulk(p)
	if p.TaskID != "" {
		if a.task, err = openTask(g.ledger.Read(ctx), key.Tenant, p.TaskID, time.Now()); err != nil {
			return Answer{}, err
		}
		size += a.task.Bytes // A small request can bring in a large task.
	}
	release, err := g.admitting.reserve(ctx, size)
	if err != nil {
		return Answer{}, err
	}
	defer release()
	if err := g.prepare(ctx, a, p); err != nil {
		return Answer{}, err
	}
	answer, err := g.retry(ctx, a)
	if errors.Is(err, ledger.ErrNotFound) {
		answer, err = g.admit(ctx, a)
	}
	if errors.Is(err, errRepeated) {
		return g.repeat(ctx, a)
	}
	return answer, err
}

// repeat answers for the proposal to which the idempotency key is bound, or gives ErrNotFound.
func (g *Gate) repeat(ctx context.Context, a *admission) (Answer, error) {
	id, fingerprint, err := g.ledger.Read(ctx).Idempotent(a.key.Tenant, a.idempotencyKey)
	if err != nil {
		return Answer{}, err
	}
	if fingerprint != a.fingerprint {
		return Answer{}, refusal.Conflictf("idempotency_mismatch", "this idempotency key was used for a different proposal: use a new key for each")
	}
	return g.state(ctx, a.key.Tenant, id)
}

// retry answers for the task's earlier escalation of the same call, or gives ErrNotFound.
func (g *Gate) retry(ctx context.Context, a *admission) (Answer, error) {
	r := &a.record
	if r.TaskID == "" {
		return Answer{}, ledger.ErrNotFound
	}
	earlier, err := g.ledger.Read(ctx).EarlierEscalation(r.Tenant, r.TaskID, r.Digest, r.AdmittedAt)
	if err != nil {
		return Answer{}, err
	}
	if a.idempotencyKey != "" {
		if !earlier.RedeemedAt.IsZero() { // The call has run, and a new key says that this is another, not a retry.
			return Answer{}, ledger.ErrNotFound
		}
		if err := g.ledger.Write(ctx, func(tx *ledger.Tx) error { return a.bind(tx, earlier.ID) }); err != nil {
			return Answer{}, err
		}
	}
	return g.state(ctx, r.Tenant, earlier.ID)
}

func (a *admission) bind(tx *ledger.Tx, id string) error {
	if a.idempotencyKey == "" {
		return nil
	}
	bound, err := tx.BindIdempotent(a.key.Tenant, a.idempotencyKey, id, a.fingerprint)
	if err == nil && !bound {
		return errRepeated
	}
	return err
}

// prepare fixes all that the proposal will be judged on: its context, its actor's scopes and its policy's version.
func (g *Gate) prepare(ctx context.Context, a *admission, p *proposals.Proposal) error {
	proposal := *p
	a.facts.Proposal = &proposal
	var taskPolicy string
	if a.task != nil {
		if err := g.joinTask(ctx, a.task, &a.facts); err != nil {
			return err
		}
		taskPolicy = a.task.Policy
		traceTask(ctx, a.task)
	}
	a.facts.Scopes = slices.DeleteFunc(slices.Clone(narrow(a.key.Scopes, proposal.Actor.Scopes)), func(s string) bool { return s == "*" })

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
		},
		Tenant: a.key.Tenant, KeyID: a.key.ID, TaskID: p.TaskID, AdmittedAt: now, Trace: telemetry.Parent(ctx),
	}
	traceProposal(ctx, &a.record)
	return nil
}

// Restore makes a stored case ready for judging under a policy.
func Restore(c *ledger.Snapshot, policy *prompts.Policy, now time.Time) prefilter.Input {
	return prefilter.Input{
		Policy: policy, Proposal: c.Proposal, Now: now, Scopes: c.Scopes,
		Task: prefilter.TaskState{Tools: c.Tools, Probing: c.Probing, Spent: c.Spent},
	}
}

// admit screens the proposal and stores the outcome.
func (g *Gate) admit(ctx context.Context, a *admission) (Answer, error) {
	r := &a.record
	screened := prefilter.Screen(Restore(&a.facts, a.policy, r.AdmittedAt))
	r.Ruling, a.facts.Charges = screened.Ruling, screened.Charges

	// Most verdicts need no context to be stored at all. One with charges may yet be escalated as it commits.
	var raw []byte
	if screened.Open || r.Decision == verdicts.Escalate || len(screened.Charges) > 0 || !a.capturedUntil.IsZero() {
		var err error
		if raw, err = json.Marshal(&a.facts); err != nil {
			return Answer{}, refusal.Invalidf("the proposal cannot be stored as JSON: its text must be valid UTF-8")
		}
	}
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) error { return g.store(tx, a, screened.Open, raw) })
	if errors.Is(err, ledger.ErrFull) {
		full := refusal.New(refusal.Overloaded, "queue_full", "%d of this tenant's proposals are waiting for a worker: try again soon", g.limits.MaxWaiting)
		full.RetryAfter = time.Second
		return Answer{}, full
	}
	if err != nil {
		return Answer{}, err
	}
	g.shadow(a)
	if !screened.Open {
		report(ctx, r)
		return Answer{r.ID, new(r.Verdict)}, nil // A copy, so that a caller who waits on does not hold the context.
	}
	g.queue.Enqueue()
	return Answer{ID: r.ID}, nil
}

func (g *Gate) store(tx *ledger.Tx, a *admission, open bool, raw []byte) (err error) {
	r := &a.record
	if err := a.bind(tx, r.ID); err != nil {
		return err
	}
	if !a.capturedUntil.IsZero() { // An owner may have turned capture off since this process last looked.
		capture, err := tx.CaptureOf(r.Tenant)
		if err != nil {
			return err
		}
		a.capturedUntil = capture.Keeps(tx.Now)
	}
	if open {
		err = tx.AddPending(&ledger.Pending{Draft: *r, Deadline: r.AdmittedAt.Add(g.limits.Deadline), Size: max(len(raw), bulk(a.facts.Proposal))}, g.limits.MaxWaiting)
	} else {
		r.Redeemed = a.redeem
		err = g.decide(tx, r, a.policy, a.facts.Charges)
	}
	if err != nil || (!open && r.Decision != verdicts.Escalate && a.capturedUntil.IsZero()) {
		return err
	}
	return tx.PutSnapshot(r.Tenant, r.ID, raw, a.capturedUntil)
}
