package gate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"uuid"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// MaxTaskBytes bounds the context of one task.
const MaxTaskBytes = 4 * proposals.MaxBytes

// OpenTask opens a task and returns its id. Opening an open task again keeps it as it is, and appends the context if
// that is new. A closed task's id can be opened again, but its lost history taints it.
func (g *Gate) OpenTask(ctx context.Context, key ledger.Key, request proposals.Task) (_ string, err error) {
	ctx, span := telemetry.Start(ctx, "gavel.context")
	defer endSpan(span, &err)
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return "", err
	}
	if max(len(request.ID), len(request.Continues)) > proposals.MaxName || strings.ContainsFunc(request.ID+request.Continues, unicode.IsControl) {
		return "", refusal.Invalidf("a task's id has up to %d bytes, and no control characters", proposals.MaxName)
	}
	request.ID = cmp.Or(request.ID, uuid.NewV7().String())
	encoded, err := encodeContext(&request.Context)
	if err != nil {
		return "", g.RefuseContext(ctx, key, request.ID, err)
	}
	policy, _, err := g.policies.Choose(ctx, key, request.Policy)
	if err != nil {
		return "", err
	}
	if request.DeriveTools {
		if request.Tools, err = g.deriveTools(ctx, key.Tenant, policy, request); err != nil {
			return "", err
		}
	}
	most := ledger.Usage{OpenTasks: 1, RawBytes: int64(len(encoded))}
	err = g.addContext(ctx, key, request.ID, request.Context, most, func(tx *ledger.Tx, held *quota) (*ledger.Task, []byte, error) {
		task, err := g.beginTask(tx, held, key.Tenant, policy.Name, request)
		opening := ledger.Hash(string(encoded))
		if err != nil || encoded == nil || opening == task.Opening {
			return task, nil, err
		}
		task.Opening = opening
		return task, encoded, nil
	})
	if err != nil {
		return "", err
	}
	return request.ID, nil
}

// beginTask returns the task that a request names, opening it if need be. Its limits can never be widened.
func (g *Gate) beginTask(tx *ledger.Tx, held *quota, tenant, policy string, request proposals.Task) (*ledger.Task, error) {
	task, err := tx.Task(tenant, request.ID)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		task = &ledger.Task{Tenant: tenant, ID: request.ID}
	case err != nil:
		return nil, err
	case task.OpenAt(tx.Now):
		name, _, _ := strings.Cut(task.Policy, "@")
		if (request.Policy != "" && name != policy) || (request.Tools != nil && !request.DeriveTools && !sameTools(request.Tools, task.Tools)) {
			return nil, refusal.Conflictf("task_mismatch", "the task is open already, with another policy or other tools")
		}
		return task, nil
	default:
		if err := tx.CloseTask(task); err != nil { // It may have expired without being swept yet.
			return nil, err
		}
	}
	if err := carryOver(tx, task, request.Continues); err != nil {
		return nil, err
	}
	if err := held.take(ledger.Usage{OpenTasks: 1}); err != nil {
		return nil, err
	}
	task.Generation, task.Policy = uuid.NewV7().String(), cmp.Or(request.Policy, policy)
	if task.Tools == nil {
		task.Tools = request.Tools
	} else if request.Tools != nil {
		task.Tools = narrow(task.Tools, request.Tools)
	}
	return task, tx.PutTaskActor(task, request.Actor)
}

// carryOver starts a task with no less than an earlier one has used. Its live approvals count, since they can still
// be redeemed.
func carryOver(tx *ledger.Tx, task *ledger.Task, earlierID string) error {
	if earlierID == "" || earlierID == task.ID {
		return nil
	}
	earlier, err := tx.Task(task.Tenant, earlierID)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	totals, err := tx.Totals(earlier, tx.Now)
	for name, total := range totals {
		task.Spend(map[string]float64{name: max(0, total-task.Spent[name])})
	}
	task.Blocks = max(task.Blocks, earlier.Blocks)
	return err
}

func sameTools(a, b []string) bool {
	return b != nil && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// deriveTools has the judge choose a new task's tools from the user's own words.
func (g *Gate) deriveTools(ctx context.Context, tenant string, policy *prompts.Policy, request proposals.Task) ([]string, error) {
	var words []string
	for _, segment := range request.Segments {
		if segment.Type == proposals.UserInput && cmp.Or(segment.Trust, proposals.Trusted) == proposals.Trusted {
			words = append(words, segment.Text)
		}
	}
	if request.Tools != nil || len(words) == 0 {
		return nil, refusal.Invalidf(`"derive_tools" needs the user's request, and cannot be combined with "tools"`)
	}
	if task, err := g.ledger.Read(ctx).Task(tenant, request.ID); err == nil && task.OpenAt(time.Now()) {
		if task.Tools == nil {
			return nil, refusal.Conflictf("task_mismatch", "the task is open already, with no tool filter")
		}
		return task.Tools, nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.limits.Deadline)
	defer cancel()
	tools, err := g.judge.DeriveTools(g.meter.For(ctx, tenant), policy, strings.Join(words, "\n\n"))
	if err != nil {
		return nil, refusal.New(refusal.DependencyFailed, "judge_unavailable", `cannot derive the task's tools: %v; or list them in "tools"`, err)
	}
	return append([]string{}, tools...), nil // Nil would mean no filter.
}

// CloseTask ends a task, erases its context and withdraws its cases. Closing it again changes nothing.
func (g *Gate) CloseTask(ctx context.Context, key ledger.Key, id string) error {
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	err := g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		task, err := tx.Task(key.Tenant, id)
		if errors.Is(err, ledger.ErrNotFound) {
			return noTask(id)
		}
		if err != nil {
			return err
		}
		g.memory.texts.forget(task.Generation)
		return tx.CloseTask(task)
	})
	if err != nil {
		return err
	}
	return g.withdrawCases(context.WithoutCancel(ctx), key, id)
}

func noTask(id string) error {
	return refusal.New(refusal.NotFound, "task_not_found", "there is no open task %.80q: it may have been closed or left idle", id)
}

func openTask(r ledger.Reader, tenant, id string, now time.Time) (*ledger.Task, error) {
	task, err := r.Task(tenant, id)
	if errors.Is(err, ledger.ErrNotFound) || (err == nil && !task.OpenAt(now)) {
		return nil, noTask(id)
	}
	return task, err
}

// joinTask gives a case the context, actor and state of its proposal's task.
func (g *Gate) joinTask(ctx context.Context, task *ledger.Task, text *taskText, snapshot *ledger.Snapshot) error {
	actor, segments, err := text.read(ctx, g.ledger, task.Text())
	if errors.Is(err, ledger.ErrNotFound) {
		return noTask(task.ID)
	}
	if err != nil {
		return err
	}
	p := snapshot.Proposal
	p.Segments, p.Incomplete = segments, p.Incomplete || task.Incomplete
	// The task's actor stands. A proposal can fill in what it left open, and narrow its scopes.
	p.Actor.User = cmp.Or(actor.User, p.Actor.User)
	p.Actor.Attributes = maps.Clone(p.Actor.Attributes)
	if p.Actor.Attributes == nil {
		p.Actor.Attributes = map[string]any{}
	}
	maps.Copy(p.Actor.Attributes, actor.Attributes)
	if actor.Scopes != nil {
		p.Actor.Scopes = narrow(actor.Scopes, p.Actor.Scopes)
	}
	snapshot.Tools = task.Tools
	snapshot.Spent, err = g.ledger.Read(ctx).Totals(task, time.Now())
	return err
}

// narrow returns the scopes that are both held and asked for. Asking for nil narrows nothing, and holding "*"
// grants whichever are asked for.
func narrow(held, asked []string) []string {
	switch {
	case asked == nil:
		return held
	case slices.Contains(held, "*"):
		return asked
	}
	both := []string{}
	for _, scope := range held {
		if slices.Contains(asked, scope) {
			both = append(both, scope)
		}
	}
	return both
}
