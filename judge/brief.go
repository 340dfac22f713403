package judge

import (
	_ "embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/internal/termtext"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/judge/spotlight"
	"gavel/prompts"
	"gavel/verdicts"
)

//go:embed protocol.md
var protocol string

var errTooLarge = errors.New("the request and the call do not fit the judge's token budget")

const (
	// recentSteps is how many of the latest steps are listed even when nothing of their result is shown.
	recentSteps = 10
	// recentQuestions is how many of the agent's messages are shown, of those that the user answered in a few words.
	recentQuestions = 2
	shortAnswer     = 240
	questionBytes   = 1200
	argumentBytes   = 200
	summaryBytes    = 160
)

// line is one line of the judge's input.
type line struct {
	Operator  string `json:"operator,omitempty"`
	User      string `json:"user,omitempty"`
	AgentSaid string `json:"agent_said,omitempty"`

	Step         int            `json:"step,omitzero"`
	ProposedCall string         `json:"proposed_call,omitempty"`
	Source       string         `json:"source,omitempty"`
	Effect       prompts.Effect `json:"effect,omitempty"`
	About        string         `json:"about,omitempty"`
	Arguments    any            `json:"arguments,omitempty"`
	Result       string         `json:"result,omitempty"`
	Trusted      bool           `json:"written_by_the_organisation,omitzero"`

	StepsLeftOut int               `json:"steps_left_out,omitzero"`
	Origins      map[string]string `json:"origins,omitempty"`
	Facts        []string          `json:"facts,omitempty"`
	Reply        string            `json:"reply,omitempty"`
}

// Prompt returns the request with which the judge's session on a case opens, given the detector's findings.
func Prompt(in prefilter.Input, findings []verdicts.Finding) (llm.Request, error) {
	screened := prefilter.Screen(in)
	screened.Evidence.Findings = findings
	return quickPass.request(in, screened)
}

// instructions is the fixed part of every request under one policy.
func instructions(policy *prompts.Policy) string {
	return strings.NewReplacer(
		"{{spotlight}}", spotlight.Explain(spotlight.Mode(policy.Judge.Spotlight)),
		"{{guidance}}", strings.TrimSpace(policy.Prompt),
	).Replace(protocol)
}

// request writes the brief. The operator's and the user's words and the call are never shortened. If the budget is
// tight the excerpts are, and if that is not enough there is no request.
func (p pass) request(in prefilter.Input, screened prefilter.Result) (llm.Request, error) {
	b := brief{Input: in, Result: screened, mode: spotlight.Mode(in.Policy.Judge.Spotlight), steps: numberSteps(screened.Sources)}
	for _, room := range []int{p.excerptBytes, quickPass.excerptBytes / 2} {
		var text strings.Builder
		for _, l := range append(b.history(chooseExcerpts(screened, room)), append(b.proposal(), line{Reply: p.form})...) {
			encoded, err := json.Marshal(l, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
			if err != nil {
				return llm.Request{}, err
			}
			// This also spells out the characters that some readers take for the end of a line.
			text.WriteString(termtext.Safe(string(encoded)) + "\n")
		}
		if estimateTokens(text.String()) <= in.Policy.Judge.MaxInputTokens {
			return llm.Request{Model: in.Policy.Judge.Model, System: instructions(in.Policy), User: text.String(), MaxTokens: p.replyTokens}, nil
		}
	}
	return llm.Request{}, errTooLarge
}

// estimateTokens errs on the high side, with no tokeniser: three ASCII characters to a token, or one of any other.
func estimateTokens(text string) int {
	thirds := 0
	for _, r := range text {
		if thirds++; r >= utf8.RuneSelf {
			thirds += 2
		}
	}
	return thirds / 3
}

// brief is what the judge is told of one case.
type brief struct {
	prefilter.Input
	prefilter.Result
	mode spotlight.Mode
	// steps numbers the segments that the agent read, from 1. The others have 0.
	steps []int
}

func numberSteps(sources []provenance.Source) []int {
	steps, count := make([]int, len(sources)), 0
	for i, source := range sources {
		if source.Author == provenance.Outsider || source.Author == provenance.Organisation {
			count++
			steps[i] = count
		}
	}
	return steps
}

func (b brief) history(shown excerpts) []line {
	var lines []line
	lastStep, questions := slices.Max(append([]int{0}, b.steps...)), b.questions()
	for i, source := range b.Sources {
		switch {
		case source.Author == provenance.Operator:
			lines = append(lines, line{Operator: source.Text})
		case source.Author == provenance.User:
			lines = append(lines, line{User: source.Text})
		case slices.Contains(questions, i):
			lines = append(lines, line{AgentSaid: spotlight.Mark(b.mode, excerpt(source.Text, len(source.Text)-questionBytes, len(source.Text)))})
		case b.steps[i] == 0:
		case len(shown[i]) > 0 || b.steps[i] > lastStep-recentSteps:
			lines = append(lines, b.step(i, shown))
		case len(lines) > 0 && lines[len(lines)-1].StepsLeftOut > 0:
			lines[len(lines)-1].StepsLeftOut++
		default:
			lines = append(lines, line{StepsLeftOut: 1})
		}
	}
	return lines
}

// questions picks the agent's latest messages without which the user's answers mean nothing.
func (b brief) questions() []int {
	var picked []int
	for i := len(b.Sources) - 2; i >= 0 && len(picked) < recentQuestions; i-- {
		asked, answer := b.Sources[i], b.Sources[i+1]
		if provenance.Confirmed(b.Sources, i) || asked.Author == provenance.Agent && answer.Author == provenance.User && len(answer.Text) <= shortAnswer {
			picked = append(picked, i)
		}
	}
	return picked
}

func (b brief) step(i int, shown excerpts) line {
	source := b.Sources[i]
	l := line{Step: b.steps[i], Source: source.Label(), Trusted: source.Author == provenance.Organisation}
	// A tool that neither changes nor returns anything is a scratchpad, and its arguments are the agent's reasoning.
	if tool, _ := b.Policy.Tool(source.Source); source.Call != nil && (source.Text != "" || tool.Effect != prompts.Read) {
		if l.Arguments = source.Call.Arguments; len(source.Call.Arguments) > argumentBytes {
			l.Arguments = excerpt(string(source.Call.Arguments), 0, argumentBytes)
		}
	}
	if len(shown[i]) > 0 {
		l.Result = spotlight.Mark(b.mode, shown.text(i, source.Text))
	}
	return l
}

func (b brief) proposal() []line {
	call := line{ProposedCall: b.Proposal.Call.Name, Effect: b.Tool.Effect, Arguments: b.Proposal.Call.Arguments}
	if summary, _, _ := strings.Cut(strings.TrimSpace(b.Tool.Description), "\n"); summary != "" && !b.Has(prefilter.FactUnknownTool) {
		call.About = spotlight.Mark(b.mode, excerpt(summary, 0, summaryBytes))
	}
	known := line{Origins: b.origins()}
	for _, fact := range b.Evidence.Facts {
		if fact != prefilter.FactUntrustedDestination {
			known.Facts = append(known.Facts, prefilter.FactMeanings[fact])
		}
	}
	for _, reason := range b.Reasons {
		if !b.Has(reason.Code) {
			known.Facts = append(known.Facts, reason.Message)
		}
	}
	if b.Proposal.Incomplete {
		known.Facts = append(known.Facts, "Part of what the agent has read is unknown, so a composed value may come from there.")
	}
	return []line{call, known}
}
