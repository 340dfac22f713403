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

	"gavel/internal/rollout"
	"gavel/internal/termtext"
	"gavel/judge/prefilter"
	"gavel/prompts"
)

type policyInitCmd struct {
	Tools            string `required:"" placeholder:"FILE" help:"The tool list, or - for stdin."`
	Profile          string `default:"default" help:"The built-in profile whose actions to start from."`
	Name             string `help:"The policy's name. By default the folder's."`
	TrustAnnotations bool   `help:"Believe an MCP server that calls a tool read-only, where nothing speaks against it."`
	Dir              string `arg:"" help:"The folder to write."`
}

func (c *policyInitCmd) Run() error {
	list, err := readToolList(c.Tools)
	if err != nil {
		return err
	}
	if c.Name == "" {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return err
		}
		c.Name = filepath.Base(dir)
	}
	files, err := prompts.DraftOptions{Profile: c.Profile, TrustAnnotations: c.TrustAnnotations}.Draft(c.Name, list)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Tools, err)
	}
	policy, err := prompts.Compile(files)
	if err != nil {
		return err
	}
	if err := prompts.WriteFiles(c.Dir, files); err != nil {
		return err
	}
	fmt.Printf("Drafted the policy %s with %s: %s.\nReview %s, then run \"gavel policy test %s\".\n",
		policy.Name, counted(len(policy.Tools), "tool"), effectCounts(policy), filepath.Join(c.Dir, prompts.PolicyFile), c.Dir)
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

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

type policyLintCmd struct {
	Dir string `arg:"" help:"A policy folder, or a built-in's name."`
}

func (c *policyLintCmd) Run() error {
	files, err := prompts.ReadFiles(c.Dir)
	if err != nil {
		return err
	}
	problems, err := prompts.Lint(files, time.Now(), prefilter.FactMeanings)
	if err != nil {
		return err
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s in the policy\n%w", counted(len(problems), "problem"), problems.In(c.Dir))
	}
	fmt.Printf("%s has no problems.\n", c.Dir)
	return nil
}

type policyTestCmd struct {
	jsonFlag `embed:""`
	Dir      string `arg:"" help:"A policy folder, or a built-in's name."`
}

func (c *policyTestCmd) Run(ctx context.Context) error {
	policy, err := prompts.Load(c.Dir)
	if err != nil {
		return err
	}
	cascade, err := newCascade()
	if err != nil {
		return err
	}
	report, err := rollout.TestPolicy(ctx, cascade, policy)
	if err != nil {
		return err
	}
	failures := report.Failures()
	err = c.print(report, func(w io.Writer) {
		for _, failure := range failures {
			fmt.Fprintf(w, "FAIL %s%c%s\n", filepath.Clean(c.Dir), filepath.Separator, failure)
		}
		for _, warning := range report.Warnings() {
			fmt.Fprintln(w, "warning, which stops a push:", warning)
		}
		fmt.Fprintf(w, "%d passed, %d failed\n", len(report.Tests)-len(failures), len(failures))
	})
	if err == nil && len(failures) > 0 {
		return exitStatus(exitError)
	}
	return err
}

type policySchemaCmd struct {
	Tests bool `help:"Print the schema of a file of tests instead."`
}

func (c *policySchemaCmd) Run() error {
	schema := prompts.PolicySchema
	if c.Tests {
		schema = prompts.TestsSchema
	}
	_, err := os.Stdout.Write(schema)
	return err
}

type policyAcceptCmd struct {
	Tools string   `required:"" placeholder:"FILE" help:"The newer tool list, or - for stdin."`
	Dir   string   `arg:"" type:"existingdir" help:"The policy folder, whose tools.json is rewritten."`
	Only  []string `arg:"" optional:"" name:"tool" help:"Accept only these tools."`
}

func (c *policyAcceptCmd) Run() error {
	policy, err := prompts.Load(c.Dir)
	if err != nil {
		return err
	}
	list, err := readToolList(c.Tools)
	if err != nil {
		return err
	}
	files, notes, err := policy.Accept(list, c.Only...)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Tools, err)
	}
	if bytes.Equal(files[prompts.ToolsFile], policy.Files[prompts.ToolsFile]) {
		fmt.Println("No definition has changed.")
		return nil
	}
	if err := os.WriteFile(filepath.Join(c.Dir, prompts.ToolsFile), files[prompts.ToolsFile], 0o644); err != nil {
		return err
	}
	fmt.Print(termtext.Safe(prompts.Diff(policy.Files, files)))
	for _, note := range notes {
		fmt.Println(termtext.Line(note))
	}
	fmt.Println("Read the changes above. Then lint, push and activate the policy to release the tools.")
	return nil
}
