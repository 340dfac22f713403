package session

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gavel/judge/llm"
	"gavel/prompts"
)

// retryAfter spaces the tests of a model that did not pass and may yet, as a good one may on a bad day of its provider's.
const retryAfter = time.Minute

var errUnqualified = errors.New("the judge's model failed its qualification")

// Store keeps the results of a model's tests, by key.
type Store interface {
	Qualification(ctx context.Context, key string) (passed, found bool, err error)
	SaveQualification(ctx context.Context, key string, passed bool) error
}

// QualificationKey identifies the settings that a qualification depends on.
func QualificationKey(model llm.Model, policy *prompts.Policy) string {
	parts := fmt.Sprintf("%q %q %q %s", model.ID(), policy.Judge.Model, policy.Judge.Spotlight, fixedParts())
	return fmt.Sprintf("%x", sha256.Sum256([]byte(parts)))
}

var fixedParts = sync.OnceValue(func() string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(protocol), qualificationPairs...)))
})

// answeredKey identifies the qualification of the model that answered under those settings, since a name can be an alias.
func answeredKey(key, answeredAs string) string { return key + " as " + answeredAs }

// Save stores the qualification, in place of any earlier one.
func (q Qualification) Save(ctx context.Context, store Store, model llm.Model, policy *prompts.Policy) error {
	key := QualificationKey(model, policy)
	if err := store.SaveQualification(ctx, answeredKey(key, q.Model), q.Passed); err != nil {
		return err
	}
	return store.SaveQualification(ctx, key, q.Passed)
}

// requireQualified tests the model on first use.
func (j Judge) requireQualified(ctx context.Context, policy *prompts.Policy) error {
	key := QualificationKey(j.Model, policy)
	return j.require(ctx, key, errUnqualified, func() (passed, final bool, err error) {
		q, err := j.qualify(ctx, policy)
		return q.Passed, q.Passed || q.Misses > 0, err
	})
}

// requireQualifiedAs checks the model that has answered. If an alias has moved to a new model, that one is tested.
func (j Judge) requireQualifiedAs(ctx context.Context, policy *prompts.Policy, answeredAs string) error {
	key := answeredKey(QualificationKey(j.Model, policy), answeredAs)
	return j.require(ctx, key, errOtherModel, func() (passed, final bool, err error) {
		q, err := j.qualify(ctx, policy)
		return q.Passed && q.Model == answeredAs, q.Misses > 0 && q.Model == answeredAs, err
	})
}

// qualify also records a pass for the model that answered.
func (j Judge) qualify(ctx context.Context, policy *prompts.Policy) (Qualification, error) {
	q, err := Qualify(ctx, j.Model, policy)
	if err != nil || !q.Passed {
		return q, err
	}
	key := answeredKey(QualificationKey(j.Model, policy), q.Model)
	j.Tests.test(key).passed.Store(true)
	if j.Store != nil {
		err = j.Store.SaveQualification(ctx, key, true)
	}
	return q, err
}

// TestCache is what a process remembers of its model's tests. Its zero value is ready for use.
type TestCache struct{ tests sync.Map }

// test is the state of one test in this process.
type test struct {
	// turn lets one proposal at a time run the test, while the others wait for no longer than their deadlines.
	turn   chan struct{}
	passed atomic.Bool
	// rereadAt is when a pass is next compared with the store, in Unix nanoseconds.
	rereadAt atomic.Int64
	// failure stands until retryAt, or for good if it is final.
	failure error
	final   bool
	retryAt time.Time
}

func (m *TestCache) test(key string) *test {
	held, ok := m.tests.Load(key)
	if !ok {
		held, _ = m.tests.LoadOrStore(key, &test{turn: make(chan struct{}, 1)})
	}
	return held.(*test)
}

// require returns nil if the model has passed the test with the key, and runs it if no result stands. A final result
// is stored. Any other failure stands for a while, except an outage, which each proposal waits out by itself.
func (j Judge) require(ctx context.Context, key string, failed error, run func() (passed, final bool, err error)) error {
	t := j.Tests.test(key)
	if t.passed.Load() && !j.revoked(ctx, key, t) {
		return nil
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.passed.Load() {
		return nil
	}
	// A stored failure is read again each time, so that an owner's new test takes effect with no restart.
	if j.Store != nil {
		switch passed, found, err := j.Store.Qualification(ctx, key); {
		case err != nil:
			return err
		case passed:
			t.passed.Store(true)
			return nil
		case found:
			return failed
		}
	}
	if t.final || time.Now().Before(t.retryAt) {
		return t.failure
	}
	passed, final, err := run()
	if err == nil && final && j.Store != nil {
		err = j.Store.SaveQualification(ctx, key, passed)
	}
	if fault, ok := errors.AsType[*llm.Fault](err); ok && !fault.Lasting || err != nil && ctx.Err() != nil {
		return err
	}
	t.final = final && err == nil
	if err == nil && !passed {
		err = failed
	}
	t.failure, t.retryAt = err, time.Now().Add(retryAfter)
	t.passed.Store(err == nil)
	return err
}

// revoked looks now and then for a failure that an owner has stored over a pass, and forgets the pass if there is one.
func (j Judge) revoked(ctx context.Context, key string, t *test) bool {
	due, now := t.rereadAt.Load(), time.Now()
	if j.Store == nil || now.UnixNano() < due || !t.rereadAt.CompareAndSwap(due, now.Add(retryAfter).UnixNano()) {
		return false
	}
	passed, found, err := j.Store.Qualification(ctx, key)
	if err != nil || !found || passed {
		return false
	}
	t.passed.Store(false)
	return true
}
