package gate

import (
	"cmp"
	"context"
	"encoding/json/v2"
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
	if len(request.ID) > proposals.MaxName || strings.ContainsFunc(request.ID, unicode.IsControl) {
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
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		task, err := beginTask(tx, key.Tenant, policy.Name, request)
		if err != nil {
			return err
		}
		traceContext(ctx, task)
		if opening := ledger.Hash(string(encoded)); encoded != nil && opening != task.Opening {
			task.Opening = opening
			return g.extend(tx, task, encoded, request.Incomplete)
		}
		return g.extend(tx, task, nil, request.Incomplete)
	})
	if errors.Is(err, errTaskTooLarge) {
		err = g.RefuseContext(ctx, key, request.ID, err)
	}
	if err != nil {
		return "", err
	}
	g.warm(request.Segments)
	return request.ID, nil
}

// beginTask returns the task that a request names, opening it if need be. Its limits can never be widened.
func beginTask(tx *ledger.Tx, tenant, policy string, request proposals.Task) (*ledger.Task, error) {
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
	task.Generation, task.Policy = uuid.NewV7().String(), cmp.Or(request.Policy, policy)
	if task.Tools == nil {
		task.Tools = request.Tools
	} else if request.Tools != nil {
		task.Tools = narrow(task.Tools, request.Tools)
	}
	return task, tx.PutTaskActor(task, request.Actor)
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
	tools, err := g.judge.DeriveTools(ctx, policy, strings.Join(words, "\n\n"))
	if err != nil {
		return nil, refusal.New(refusal.DependencyFailed, "judge_unavailable", `cannot derive the task's tools: %v; or list them in "tools"`, err)
	}
	return append([]string{}, tools...), nil // Nil would mean no filter.
}

// AppendTask adds what the agent has read to a task, and has it screened in the background.
func (g *Gate) AppendTask(ctx context.Context, key ledger.Key, id string, read proposals.Context) (err error) {
	ctx, span := telemetry.Start(ctx, "gavel.context")
	defer endSpan(span, &err)
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	encoded, err := encodeContext(&read)
	if err != nil {
		return g.RefuseContext(ctx, key, id, err)
	}
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) error {
		task, err := openTask(tx.Reader, key.Tenant, id, tx.Now)
		if err != nil {
			return err
		}
		traceContext(ctx, task)
		return g.extend(tx, task, encoded, read.Incomplete)
	})
	switch {
	case errors.Is(err, errTaskTooLarge):
		return g.RefuseContext(ctx, key, id, err)
	case err != nil:
		return err
	}
	g.warm(read.Segments)
	return nil
}

// RefuseContext marks a task as incomplete because text meant for it was refused, and returns that refusal. The agent
// may have read the text all the same.
func (g *Gate) RefuseContext(ctx context.Context, key ledger.Key, id string, refused error) error {
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	// A caller whose upload broke off has gone, and its request's context with it.
	err := g.ledger.Write(context.WithoutCancel(ctx), func(tx *ledger.Tx) error {
		task, err := openTask(tx.Reader, key.Tenant, id, tx.Now)
		if err != nil {
			return err
		}
		return g.extend(tx, task, nil, true)
	})
	if err != nil && !refusal.Is(err, refusal.NotFound) {
		return err
	}
	return refused
}

var errTaskTooLarge = refusal.New(refusal.TooLarge, "too_large",
	"a task holds up to %d MiB of context: start a new one", MaxTaskBytes>>20)

// encodeContext normalises a context, and gives the JSON of its segments or nil if it has none.
func encodeContext(c *proposals.Context) ([]byte, error) {
	if err := c.Normalise(); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	if len(c.Segments) == 0 {
		return nil, nil
	}
	encoded, err := json.Marshal(c.Segments)
	if err != nil {
		return nil, refusal.Invalidf("the context cannot be stored as JSON: its text must be valid UTF-8")
	}
	return encoded, nil
}

// extend adds any encoded segments to a task and renews its idle time.
func (g *Gate) extend(tx *ledger.Tx, task *ledger.Task, encoded []byte, incomplete bool) error {
	if task.Bytes+len(encoded) > MaxTaskBytes {
		return errTaskTooLarge
	}
	if encoded != nil {
		if err := tx.AppendTask(task, encoded); err != nil {
			return err
		}
	}
	task.Incomplete = task.Incomplete || incomplete
	g.renew(tx, task)
	return tx.SaveTask(task)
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
		g.histories.forget(task)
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
func (g *Gate) joinTask(ctx context.Context, task *ledger.Task, facts *ledger.Snapshot) error {
	held, err := g.histories.get(g.ledger.Read(ctx), task)
	if errors.Is(err, ledger.ErrNotFound) {
		return noTask(task.ID)
	}
	if err != nil {
		return err
	}
	p, actor := facts.Proposal, held.actor
	p.Segments, p.Incomplete = held.segments, p.Incomplete || task.Incomplete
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
	facts.Tools = task.Tools
	facts.Spent, err = g.ledger.Read(ctx).Totals(task, time.Now())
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
