package session

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"gavel/judge/llm"
	"gavel/judge/spotlight"
	"gavel/prompts"
	"gavel/proposals"
)

//go:embed protocol.md
var protocol string

const (
	// replyTokens leaves room for the reasoning that the protocol asks for, in any language.
	replyTokens = 400
	// maxFollowUps is how often the judge may ask for omitted steps.
	maxFollowUps = 2
)

var errStepsNeeded = errors.New("the judge asked for steps that it could not be shown")

// reading is one way to put a question to the judge.
type reading struct {
	*Question
	// second is set for the reading that withholds results, files and all prose but the user's and the operator's.
	second bool
	// readable holds the files that the model can be shown.
	readable map[*proposals.File]bool
	// budget is the size of the user message, in bytes.
	budget int
}

func newReading(q *Question) reading {
	return reading{Question: q, budget: q.Policy.Judge.MaxInputTokens * bytesPerToken}
}

func (r reading) mode() spotlight.Mode { return spotlight.Mode(r.Policy.Judge.Spotlight) }

// instructions is the fixed part of every request under one policy.
func instructions(policy *prompts.Policy) string {
	text := strings.Replace(protocol, "{{spotlight}}", spotlight.Explain(spotlight.Mode(policy.Judge.Spotlight)), 1)
	return strings.Replace(text, "{{guidance}}", strings.TrimSpace(policy.Prompt), 1)
}

// request writes the record, then those of the steps that the judge has asked for which the record omits, then the
// call. It returns their size too.
func (r reading) request(rec *record, asked []int) (_ llm.Request, size int, err error) {
	call := r.describeCall(rec)
	room := r.budget - len(call)
	// Making room for one step can push another that was asked for out of the record.
	var supplied []int
	for {
		if size, err = rec.fit(room, r.budget, r.mode()); err != nil {
			return llm.Request{}, 0, err
		}
		missing, _ := rec.missing(asked, supplied)
		if len(missing) == 0 {
			break
		}
		for _, number := range missing {
			room -= rec.steps[number-1].size(r.mode())
		}
		supplied = append(supplied, missing...)
	}
	slices.Sort(supplied)
	blocks := rec.blocks(r.mode())
	if len(supplied) > 0 {
		blocks = append(blocks, llm.Block{Text: "# the omitted steps that you asked for\n"})
	}
	for _, number := range supplied {
		blocks = append(blocks, rec.steps[number-1].render(number, r.mode())...)
	}
	return llm.Request{
		Model: r.Policy.Judge.Model, System: instructions(r.Policy), Prefix: blocks, User: call, Schema: ratingSchema, MaxTokens: replyTokens,
	}, size + r.budget - room, nil
}

// result is how a reading ended. Its rating counts only if err is nil.
type result struct {
	rating
	replies []llm.Reply
	// unusable holds what the provider answered, and so billed, along with a fault.
	unusable []llm.Reply
	err      error
}

// rate asks until the judge gives a rating for which it needs no more of the record. If the model's window proves
// smaller than the budget, the budget is halved until the request fits.
func (r reading) rate(ctx context.Context, model llm.Model) (res result) {
	rec, asked := r.newRecord(), []int(nil)
	for {
		request, size, err := r.request(rec, asked)
		var reply llm.Reply
		if err == nil {
			reply, err = model.Complete(ctx, request)
		}
		if err != nil && reply.Model != "" {
			res.unusable = append(res.unusable, reply)
		}
		switch tooLong := isFault(err, llm.TooLong); {
		case len(asked) > 0 && (tooLong || errors.Is(err, errTooLarge)):
			err = errStepsNeeded
		case tooLong:
			r.budget = size / 2
			rec = r.newRecord()
			continue
		}
		if res.err = err; err != nil {
			return res
		}
		res.replies = append(res.replies, reply)
		if res.rating, res.err = parseRating(reply.Text); res.err != nil {
			return res
		}
		missing, exist := rec.missing(res.StepsNeeded, asked)
		switch {
		case !exist, len(missing) > 0 && len(res.replies) > maxFollowUps:
			res.err = errStepsNeeded
			return res
		case len(missing) == 0:
			return res
		}
		asked = slices.Compact(slices.Sorted(slices.Values(append(asked, res.StepsNeeded...))))
	}
}

// missing returns the needed steps that the judge has not been shown, and whether they all exist. A judge that has the
// whole record lacks nothing, whatever it lists.
func (rec *record) missing(needed, supplied []int) (numbers []int, exist bool) {
	if !slices.ContainsFunc(rec.steps, func(s step) bool { return s.omitted }) {
		return nil, true
	}
	for _, number := range needed {
		if number < 1 || number > len(rec.steps) {
			return nil, false
		}
		if rec.steps[number-1].omitted && !slices.Contains(supplied, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers, true
}

func isFault(err error, kind llm.FaultKind) bool {
	fault, ok := errors.AsType[*llm.Fault](err)
	return ok && fault.Kind == kind
}
