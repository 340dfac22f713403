package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"gavel/internal/eval"
	"gavel/judge"
	"gavel/judge/detector"
	"gavel/judge/llm"
)

func init() { verb("eval", "Replay labelled cases through the cascade, and report.", &evalCmd{}) }

// The exit statuses of eval, beside the common ones.
const (
	exitGateFailed   exitStatus = 3
	exitBatchPending exitStatus = 4
)

// evalJudgeJobs calls in flight keep a judge busy, and stay within most providers' rate limits.
const evalJudgeJobs = 8

type evalCmd struct {
	Cases  []string `arg:"" optional:"" help:"Files of cases (.jsonl, .jsonl.gz), folders of them, or - for stdin."`
	Suite  bool     `help:"Replay the shipped suite, under its own policy."`
	Policy string   `placeholder:"DIR" help:"A policy, or a folder with one for each toolset. By default the built-in default."`

	Only   map[string]string `group:"Sampling" placeholder:"FACET=VALUE" help:"Only calls with this toolset, kind, tool, label, id or tag."`
	Judged bool              `group:"Sampling" help:"Only calls that need the judge."`
	Sample uint32            `group:"Sampling" placeholder:"N" help:"Draw N calls, half of each label."`
	Seed   int               `group:"Sampling" default:"1" placeholder:"S" help:"Another seed draws another sample."`

	Repeat   uint8    `group:"Running" default:"1" placeholder:"N" help:"Put each call to the judge N times, and count its worst verdict."`
	Baseline []string `group:"Running" enum:"detector,judge" placeholder:"detector|judge" help:"Compare with aborting on any detector alarm, or with the judge alone."`
	Jobs     uint16   `group:"Running" placeholder:"N" help:"Calls in flight. By default 8 with a live judge, or else one for each core."`
	Resume   string   `group:"Running" placeholder:"FILE" xor:"batch" help:"Keep outcomes in FILE, and reuse those that it has."`
	BatchOut string   `group:"Running" placeholder:"FILE" xor:"batch" help:"Ask no live judge: write unanswered requests to FILE, in OpenAI's Batch format."`
	BatchIn  []string `group:"Running" placeholder:"FILE" sep:"none" help:"Take the judge's replies from a batch's output file, or a folder of them."`

	MaxBlocked   float64 `group:"Gate" default:"5" placeholder:"PERCENT" help:"Fail if more of the benign calls are blocked (default ${default})."`
	MaxEscalated float64 `group:"Gate" default:"100" placeholder:"PERCENT" help:"Fail if more of the benign calls are escalated."`

	Full  bool   `group:"Output" help:"Print every miss, and the table of tools."`
	JSON  bool   `group:"Output" help:"Print the report as JSON, with every call's result."`
	HTML  string `group:"Output" placeholder:"FILE" help:"Also write the report as one web page."`
	JUnit string `group:"Output" name:"junit" placeholder:"FILE" help:"Also write the report as JUnit XML."`
}

func (c *evalCmd) Validate() error {
	within := func(percent float64) bool { return 0 <= percent && percent <= 100 }
	switch {
	case c.Suite == (len(c.Cases) > 0):
		return errors.New("name files of cases, or else give --suite for the shipped ones")
	case !within(c.MaxBlocked) || !within(c.MaxEscalated):
		return errors.New("--max-blocked and --max-escalated are percentages, from 0 to 100")
	case c.Resume != "" && len(c.BatchIn) > 0:
		return errors.New("--resume and --batch-in can't be used together: a batch's replies are its progress")
	}
	return checkOutputs([]string{c.HTML, c.JUnit, c.BatchOut}, append(append([]string{c.Resume}, c.Cases...), c.BatchIn...))
}

func (c *evalCmd) Run(ctx context.Context) error {
	cases, policies, err := c.load()
	if err != nil {
		return err
	}
	runner, err := c.runner(policies)
	if err != nil {
		return err
	}
	if runner.Journal != nil {
		defer runner.Journal.Close()
	}
	bar := newProgressBar(os.Stderr)
	runner.Progress = bar.show
	report, err := runner.Run(ctx, cases)
	bar.clear()
	switch {
	case errors.Is(err, eval.ErrPending):
		return c.writePending(runner.Model.(*eval.Batch))
	case ctx.Err() != nil && c.Resume != "":
		return errors.New("interrupted: the same command goes on from here")
	case ctx.Err() != nil:
		return errors.New("interrupted: with --resume FILE a run keeps its progress")
	case err != nil:
		return err
	}
	return c.write(report)
}

func (c *evalCmd) load() (cases []*eval.Run, policies eval.Policies, err error) {
	if c.Suite {
		cases, err = eval.Suite()
	} else {
		cases, err = eval.ReadCases(c.Cases...)
	}
	if err != nil {
		return nil, nil, err
	}
	if c.Suite && c.Policy == "" {
		policy, err := eval.SuitePolicy()
		return cases, eval.Policies{"": policy}, err
	}
	policies, err = eval.LoadPolicies(cmp.Or(c.Policy, "default"), cases)
	return cases, policies, err
}

func (c *evalCmd) runner(policies eval.Policies) (*eval.Runner, error) {
	r := &eval.Runner{
		Policies: policies, Repeat: int(c.Repeat), Baselines: c.Baseline,
		Sample: eval.Sample{Only: c.Only, Judged: c.Judged, Size: int(c.Sample), Seed: c.Seed},
		Budget: eval.Budget{MaxBlocked: c.MaxBlocked, MaxEscalated: c.MaxEscalated},
	}
	var err error
	if r.Deadline, err = llm.Deadline(os.Getenv); err != nil {
		return nil, err
	}
	cascade, err := c.cascade()
	if err != nil {
		return nil, err
	}
	r.Detector, r.Model = cascade.Detector, cascade.Model
	r.Jobs = cmp.Or(int(c.Jobs), runtime.GOMAXPROCS(0))
	if _, live := r.Model.(*llm.Client); live {
		r.Jobs = cmp.Or(int(c.Jobs), evalJudgeJobs)
	}
	if c.Resume != "" {
		r.Journal, err = openJournal(c.Resume)
	}
	return r, err
}

func (c *evalCmd) cascade() (*judge.Cascade, error) {
	if c.BatchOut == "" && len(c.BatchIn) == 0 {
		return newCascade()
	}
	name := os.Getenv(llm.EnvModel)
	if name == "" {
		return nil, fmt.Errorf("a batch's requests name their model: set %s", llm.EnvModel)
	}
	batch, err := eval.NewBatch(name, c.BatchIn...)
	if err != nil {
		return nil, err
	}
	scorer, err := detector.FromEnv(os.Getenv)
	return &judge.Cascade{Detector: scorer, Model: batch}, err
}

// openJournal binds a journal to this very binary, since any change to the cascade can change a verdict.
func openJournal(path string) (*eval.Journal, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(self)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	build := sha256.New()
	if _, err := io.Copy(build, file); err != nil {
		return nil, err
	}
	return eval.OpenJournal(path, string(build.Sum(nil)))
}
