package rollout

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

const (
	// ownerJobs is the most of the judge's concurrency that an owner's tests or replay take from live traffic.
	ownerJobs = 4
	// ownerDeadline is how long one of their calls may take.
	ownerDeadline = 2 * time.Minute
)

// Engine is the cascade, as a policy's tests and replays use it.
type Engine interface {
	Decide(context.Context, prefilter.Input) verdicts.Ruling
	Alarms(ctx context.Context, text string) (alarms []string, screened bool, err error)
}

var errNoTests = refusal.New(refusal.Unprocessable, "no_tests",
	`the policy has no tests, so nothing shows that it works: add a file to tests/, as "gavel policy init" does`)

// Test compiles a policy's files and runs its tests.
func (s *Service) Test(ctx context.Context, key ledger.Key, files policyapi.Files) (policyapi.TestReport, error) {
	if err := access.Require(key, ledger.Owner); err != nil {
		return policyapi.TestReport{}, err
	}
	policy, err := Compile(files)
	if err != nil {
		return policyapi.TestReport{}, err
	}
	return TestPolicy(ctx, s.engine, policy)
}

// TestPolicy runs a policy's tests on the production cascade, and screens its tools' definitions.
func TestPolicy(ctx context.Context, engine Engine, policy *prompts.Policy) (report policyapi.TestReport, err error) {
	if len(policy.Tests) == 0 {
		return report, errNoTests
	}
	// Tests give the same result on a machine that lacks the real secrets.
	tested := *policy
	if len(policy.Secrets)+len(policy.MissingSecrets) > 0 {
		tested.Secrets, tested.MissingSecrets = append([]string{prompts.TestSecret}, policy.Secrets...), nil
	}
	report.Tests = make([]policyapi.TestResult, len(policy.Tests))
	err = inParallel(ctx, len(policy.Tests), func(ctx context.Context, i int) error {
		test := policy.Tests[i]
		report.Tests[i] = policyapi.TestResult{Name: test.Name, Where: test.Position.String(), Failure: runTest(ctx, engine, &tested, test)}
		return nil
	})
	if err != nil {
		return report, err
	}
	report.Alarms, report.Screened, err = screenTools(ctx, engine, policy)
	return report, err
}

func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(ownerJobs)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error {
			limited, cancel := context.WithTimeout(running, ownerDeadline)
			defer cancel()
			return work(limited, i)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// runTest returns what went wrong, or "".
func runTest(ctx context.Context, engine Engine, policy *prompts.Policy, test prompts.Test) string {
	c := prefilter.InputOfTest(policy, test)
	screened := prefilter.Screen(c)
	ruling := screened.Ruling
	if screened.Open && slices.Contains(test.Expect, prompts.Open) {
		ruling.Decision = prompts.Open
	} else if screened.Open {
		ruling = engine.Decide(ctx, c)
	}
	var want, got []string
	for _, decision := range test.Expect {
		want = append(want, string(decision))
	}
	for _, reason := range ruling.Reasons {
		got = append(got, reason.Code+": "+reason.Message)
	}
	reasoned := test.Reason == "" || slices.ContainsFunc(ruling.Reasons, func(r verdicts.Reason) bool { return r.Code == test.Reason })
	switch {
	case !slices.Contains(test.Expect, ruling.Decision):
		return fmt.Sprintf("want %s, got %s (%s)", strings.Join(want, " or "), ruling.Decision, strings.Join(got, " "))
	case !reasoned:
		return fmt.Sprintf("want the reason %s, got %s (%s)", test.Reason, ruling.Decision, strings.Join(got, " "))
	}
	return ""
}

// screenTools scores all that each definition says to the agent, its schema's descriptions included.
func screenTools(ctx context.Context, engine Engine, policy *prompts.Policy) (alarms []policyapi.Alarm, screened bool, err error) {
	screened = true
	for _, definition := range policy.Definitions() {
		if tool, _ := policy.Tool(definition.Name); tool.Reviewed {
			continue
		}
		text, err := json.Marshal(definition)
		if err != nil {
			return nil, false, err
		}
		var passages []string
		if passages, screened, err = engine.Alarms(ctx, string(text)); err != nil {
			return nil, false, refusal.New(refusal.Unavailable, "unavailable", "the detector could not screen the tools: %v", err)
		}
		if len(passages) > 0 {
			alarms = append(alarms, policyapi.Alarm{Tool: definition.Name, Digest: definition.Digest(), Passage: passages[0]})
		}
	}
	return alarms, screened, nil
}
