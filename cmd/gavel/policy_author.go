package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"gavel/internal/rollout"
	"gavel/judge/prefilter"
	"gavel/prompts"
)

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
