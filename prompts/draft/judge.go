package draft

import (
	"context"
	_ "embed" // for the prompt
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"gavel/prompts"
)

// Ask puts one question to a language model, and reads its JSON answer, of at most maxTokens, into answer.
type Ask func(ctx context.Context, system, user string, maxTokens int, answer any) error

// Disagreement is a tool to which the judge and the heuristic give different effects.
type Disagreement struct {
	Tool             string
	Heuristic, Judge prompts.Effect
	// Drafted is the one of the two that the draft has.
	Drafted prompts.Effect
}

//go:embed judge.md
var classifyPrompt string

const (
	// toolsPerQuestion keeps a question within a small model's reach, and bounds the tools that one hostile
	// description can speak for.
	toolsPerQuestion = 12
	tokensPerTool    = 200
	questionsAtOnce  = 4
)

// opinion is the judge's answer about one tool.
type opinion struct {
	Effect prompts.Effect          `json:"effect"`
	Roles  map[string]prompts.Role `json:"roles"`
}

// AskJudge has a model classify the tools, and merges its answers into the draft. With an error, the tools that it
// did not classify keep the heuristic's guesses.
func (d *Draft) AskJudge(ctx context.Context, ask Ask) ([]Disagreement, error) {
	opinions := make([]opinion, len(d.Tools))
	var group errgroup.Group
	group.SetLimit(questionsAtOnce)
	for from := 0; from < len(d.Tools); from += toolsPerQuestion {
		to := min(from+toolsPerQuestion, len(d.Tools))
		group.Go(func() error { return askAbout(ctx, ask, d.Tools[from:to], opinions[from:to]) })
	}
	err := group.Wait()
	var disagreements []Disagreement
	unanswered := 0
	for i, opinion := range opinions {
		tool := &d.Tools[i]
		if !slices.Contains(prompts.Effects, opinion.Effect) {
			unanswered++
			continue
		}
		heuristic := tool.Effect
		if tool.merge(opinion); heuristic != opinion.Effect {
			disagreements = append(disagreements, Disagreement{tool.Name, heuristic, opinion.Effect, tool.Effect})
		}
	}
	if unanswered == 0 {
		return disagreements, nil
	}
	return disagreements, errors.Join(fmt.Errorf("the judge did not classify %d of %d tools", unanswered, len(d.Tools)), err)
}

func askAbout(ctx context.Context, ask Ask, tools []Tool, opinions []opinion) error {
	definitions := make([]prompts.Definition, len(tools))
	for i, tool := range tools {
		definitions[i] = prompts.Definition{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
	}
	question, err := json.Marshal(definitions)
	if err != nil {
		return err
	}
	var byName map[string]opinion
	if err := ask(ctx, classifyPrompt, string(question), tokensPerTool*len(tools), &byName); err != nil {
		return err
	}
	for i, tool := range tools {
		opinions[i] = byName[tool.Name]
	}
	return nil
}

// merge takes the judge's effect where it is the stricter, or where the heuristic had no evidence. The judge has read
// the vendor's text, which may be hostile, so only an owner can let it overrule evidence that a tool does more.
func (t *Tool) merge(o opinion) {
	switch {
	case o.Effect == t.Effect && !t.Unsure:
	case t.Unsure || o.Effect.Severity() > t.Effect.Severity():
		t.Why = fmt.Sprintf("the judge says so; the heuristic says %s: %s", t.Effect, t.Why)
		t.Effect, t.Unsure = o.Effect, o.Effect != t.Effect
		t.guessRoles()
	default:
		t.Why, t.Unsure = fmt.Sprintf("%s; the judge says %s", t.Why, o.Effect), true
	}
	for path, role := range o.Roles {
		// Content is spared checks that an argument with no role gets, so it takes an owner to say that of one.
		if t.Roles[path] == "" && role != prompts.Content && slices.Contains(t.paths, path) && slices.Contains(prompts.Roles, role) {
			t.Roles[path] = role
		}
	}
}
