package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gavel/internal/termtext"
	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/prompts/draft"
)

type toolListFlag struct {
	Tools []string `required:"" sep:"none" placeholder:"FILE" help:"A tool list, or - for stdin. Repeat it for several."`
}

// addTo reads the lists into a draft, and names the tools that cannot be read.
func (f toolListFlag) addTo(d *draft.Draft) error {
	for _, name := range f.Tools {
		list, err := readToolList(name)
		if err != nil {
			return err
		}
		named := len(d.Unread)
		if err := d.Add(list); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, problem := range d.Unread[named:] {
			fmt.Fprintf(os.Stderr, "Left out of %s: %s\n", name, termtext.Line(problem))
		}
	}
	return nil
}

// readToolList reads a file, or stdin for "-". It stops once the list is too large for a policy.
func readToolList(name string) ([]byte, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(file, prompts.MaxBytes+1))
}

type policyInitCmd struct {
	toolListFlag     `embed:""`
	Profile          string `default:"default" help:"The built-in profile whose actions to start from."`
	Name             string `help:"The policy's name. By default the folder's."`
	TrustAnnotations bool   `help:"Believe an MCP server that calls a tool read-only, where nothing speaks against it."`
	Judge            bool   `default:"true" negatable:"" help:"Ask the judge to classify the tools, if one is set up."`
	Dir              string `arg:"" help:"The folder to write."`
}

func (c *policyInitCmd) Run(ctx context.Context) error {
	drafted := &draft.Draft{Options: draft.Options{Profile: c.Profile, TrustAnnotations: c.TrustAnnotations}}
	if err := c.addTo(drafted); err != nil {
		return err
	}
	if c.Name == "" {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return err
		}
		c.Name = filepath.Base(dir)
	}
	if c.Judge {
		if err := askJudge(ctx, drafted); err != nil {
			fmt.Fprintln(os.Stderr, "Some guesses are the heuristic's alone:", termtext.Line(err.Error()))
		}
	}
	files, err := drafted.Files(c.Name)
	if err != nil {
		return err
	}
	policy, err := prompts.Compile(files)
	if err != nil {
		return err
	}
	if err := prompts.WriteFiles(c.Dir, files); err != nil {
		return err
	}
	fmt.Printf("Drafted the policy %s with %s: %s.\nThese are guesses. Review them with \"gavel policy confirm %s\".\n",
		policy.Name, counted(len(policy.Tools), "tool"), effectCounts(policy), c.Dir)
	return nil
}

// classifyDeadline bounds one question about a dozen tools.
const classifyDeadline = time.Minute

// askJudge has the judge, if there is one, classify a draft's tools, and prints where it differs from the heuristic.
func askJudge(ctx context.Context, drafted *draft.Draft) error {
	model, err := llm.FromEnv(os.Getenv)
	if err != nil || model == nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Asking the judge about %s.\n", counted(len(drafted.Tools), "tool"))
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	disagreements, err := drafted.AskJudge(ctx, func(ctx context.Context, system, user string, maxTokens int, answer any) error {
		ctx, cancel := context.WithTimeout(ctx, classifyDeadline)
		defer cancel()
		reply, err := model.Complete(ctx, llm.Request{System: system, User: user, MaxTokens: maxTokens})
		if ctx.Err() != nil {
			giveUp() // Each further question would wait as long.
		}
		if err != nil {
			return err
		}
		return llm.ParseJSON(reply.Text, answer)
	})
	for _, d := range disagreements {
		fmt.Printf("%s: the heuristic says %s and the judge says %s. Drafted as %s.\n", termtext.Line(d.Tool), d.Heuristic, d.Judge, d.Drafted)
	}
	return err
}

func effectCounts(policy *prompts.Policy) string {
	counts := map[prompts.Effect]int{}
	for _, tool := range policy.Tools {
		counts[tool.Effect]++
	}
	var parts []string
	for _, effect := range prompts.Effects {
		if counts[effect] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[effect], effect))
		}
	}
	return strings.Join(parts, ", ")
}

type policyAcceptCmd struct {
	toolListFlag `embed:""`
	Dir          string   `arg:"" type:"existingdir" help:"The policy folder, whose tools.json is rewritten."`
	Only         []string `arg:"" optional:"" name:"tool" help:"Accept only these tools."`
}

func (c *policyAcceptCmd) Run() error {
	policy, err := prompts.Load(c.Dir)
	if err != nil {
		return err
	}
	var newer draft.Draft
	if err := c.addTo(&newer); err != nil {
		return err
	}
	files, notes, err := newer.Accept(policy, c.Only...)
	if err != nil {
		return err
	}
	if bytes.Equal(files[prompts.ToolsFile], policy.Files[prompts.ToolsFile]) {
		fmt.Println("No definition has changed.")
		return nil
	}
	if err := writeChanged(c.Dir, policy, files); err != nil {
		return err
	}
	fmt.Print(termtext.Safe(prompts.Diff(policy.Files, files)))
	for _, note := range notes {
		fmt.Println(termtext.Line(note))
	}
	fmt.Println("Read the changes above. Then lint, push and activate the policy to release the tools.")
	return nil
}

// writeChanged writes into a policy's folder the files that differ from the policy's.
func writeChanged(dir string, policy *prompts.Policy, files map[string][]byte) error {
	for name, data := range files {
		if bytes.Equal(data, policy.Files[name]) {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
