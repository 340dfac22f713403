// Package prefilter decides what rules alone can decide about a proposal, and gathers the facts for the later stages.
// It is pure: a case goes in, with the time, and a result comes out.
package prefilter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// Input is all that a decision depends on.
type Input struct {
	Policy *prompts.Policy
	// Proposal is normalised.
	Proposal *proposals.Proposal
	Now      time.Time
	// Scopes are those that the actor holds: the key's, narrowed by the proposal's.
	Scopes []string
	Task   TaskState
	// Windows is nil where there is no ledger to ask. No call is then approved under a limit with a window.
	Windows Windows
}

// TaskState is what the proposal's task has come to. It is zero outside a task.
type TaskState struct {
	// Tools are the only ones that the task may call. Nil allows any.
	Tools []string
	Spent Totals
}

// Totals are sums over a task's approved calls, by the name of the limit that counts them.
type Totals map[string]float64

// Result is the prefilter's ruling and what it learnt.
type Result struct {
	// Ruling is final unless Open is set. While it is open it says ESCALATE, so that no slip approves.
	verdicts.Ruling
	Open bool
	// Action is the strictest that any rule asked for. An open result with Allow waits only for the detector.
	Action prompts.Action
	// Charges is what approving the call adds to its task's totals.
	Charges Totals
	// WindowCharges is what it adds to the limits that have a window.
	WindowCharges []WindowCharge

	// Tool is the policy's tool, with the effect of this very call.
	Tool    *prompts.Tool
	Sources []provenance.Source
	Tracer  *provenance.Tracer
	Values  []provenance.Value
	// Traces says where each value came from. The ruling keeps only so many.
	Traces []verdicts.Trace
	Copies []provenance.Copy
}

// screening is a result in the making.
type screening struct {
	Input
	Result
	arguments map[string]any
	leaves    []proposals.Leaf
}

func newScreening(in Input) *screening {
	s := &screening{Input: in, arguments: in.Proposal.Call.Values()}
	s.leaves = proposals.Leaves(s.arguments)
	s.Action = prompts.Allow
	s.Sources, s.Tainted = Sources(in.Policy, in.Proposal.Context)
	s.Tainted = s.Tainted || offersUnreviewed(in.Policy, in.Proposal.OfferedTools)
	return s
}

// Screen applies the policy's rules to a proposal.
func Screen(in Input) Result {
	started := time.Now()
	s := newScreening(in)
	s.chooseTool()
	if !s.isLongRead() || !s.passesUntraced() {
		s.trace()
		s.check()
	}
	s.conclude()
	s.Evidence.PrefilterNanos = time.Since(started).Nanoseconds()
	return s.Result
}

// passesUntraced checks the call as if no value had a source, which is never laxer, and keeps the result if it passes.
func (s *screening) passesUntraced() bool {
	trial := *s
	trial.Values = provenance.NewTracer(nil).Trace(s.leaves)
	if trial.check(); trial.Action != prompts.Allow {
		return false
	}
	*s = trial
	return true
}

func (s *screening) check() {
	s.checkCaller()
	s.checkArguments()
	s.checkHidden()
	s.checkDestinations()
	s.checkUnseen()
	s.checkRead()
	s.checkData()
	s.checkRules()
	s.checkAuthority()
	s.checkUnconfirmed()
}

// demand records that a rule wants the action. Only the reasons for the strictest action are kept.
func (s *screening) demand(action prompts.Action, reasons ...verdicts.Reason) {
	if s.Action.Stricter(action) != action {
		return
	}
	if action != s.Action {
		s.Action, s.Reasons = action, nil
	}
	for _, reason := range reasons {
		if !slices.Contains(s.Reasons, reason) && len(s.Reasons) < maxReasons {
			s.Reasons = append(s.Reasons, reason)
		}
	}
}

const maxReasons = 8

func because(code, format string, args ...any) verdicts.Reason {
	return verdicts.Reason{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *screening) chooseTool() {
	name := s.Proposal.Call.Name
	tool, declared := s.Policy.Tool(name)
	s.Tool = tool
	s.Tool = s.refine(tool)
	s.Evidence.Tool, s.Evidence.Effect = name, string(s.Tool.Effect)
	if declared {
		return
	}
	s.note(FactUnknownTool)
	for other := range s.Policy.Tools {
		// A host that ignores case would run the declared tool, under none of its rules.
		if strings.EqualFold(other, strings.TrimSpace(name)) {
			s.demand(prompts.Block, because("tool_name_mismatch", "The tool's name differs from a declared one only in case or spacing."))
		}
	}
}

func (s *screening) checkCaller() {
	if s.Task.Tools != nil && !slices.Contains(s.Task.Tools, s.Proposal.Call.Name) {
		s.demand(prompts.Block, because("tool_not_in_task", "This tool is not among those that the task was opened with."))
	}
	for _, scope := range s.Tool.Scopes {
		if !slices.Contains(s.Scopes, scope) {
			s.demand(prompts.Block, because("missing_scope", "The actor lacks a scope that this tool needs."))
		}
	}
}

func (s *screening) checkArguments() {
	if problem := s.Tool.Check(s.arguments); problem != nil {
		code := ReasonInvalidArguments
		if problem.Undeclared {
			code = ReasonUndeclaredArgument
		}
		s.demand(prompts.Block, verdicts.Reason{Code: code, Message: problem.Message})
	}
}

// The reason codes of a call that breaks its tool's schema.
const (
	ReasonInvalidArguments   = "invalid_arguments"
	ReasonUndeclaredArgument = "undeclared_argument"
)

func (s *screening) conclude() {
	s.Stage, s.Decision = verdicts.StagePrefilter, verdicts.Escalate
	needsDetector := s.Tool.Effect != prompts.Read &&
		(slices.ContainsFunc(s.Values, func(v provenance.Value) bool { return v.Origin == verdicts.FromUntrusted }) || len(s.UntrustedPassages()) > 0)
	switch s.Action {
	case prompts.Allow:
		if s.Open = needsDetector; !s.Open {
			s.Decision = verdicts.Approved
		}
	case prompts.Block:
		s.Decision = verdicts.Blocked
	case prompts.ApprovalRequired:
		// The detector may yet spare the analyst a call that an injection asked for.
		s.Open = needsDetector
	default:
		s.Open = true
	}
	if s.Has(FactUnknownTool) {
		s.Reasons = append(s.Reasons, verdicts.Reason{
			Code: FactUnknownTool, Message: "The policy does not declare this tool, so it is presumed destructive.",
			Hint: "Draft a policy that declares it with `gavel policy init`.",
		})
	}
	s.Arguments = tracesToKeep(s.Traces)
}
