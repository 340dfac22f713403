package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gavel/internal/eval"
	"gavel/internal/termtext"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

type policyCaptureCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	For      time.Duration `xor:"do" help:"Capture for this long, up to 168h. With no flag, show the setting."`
	Keep     time.Duration `default:"24h" help:"Keep the cases this long after capture ends, up to 720h."`
	Stop     bool          `xor:"do" help:"End capture now."`
	Erase    bool          `xor:"do" help:"End capture now, and erase all that it kept."`
}

func (c *policyCaptureCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	var capture policyapi.Capture
	switch {
	case c.Erase:
		capture, err = api.SetCapture(ctx, 0, 0)
	case c.Stop, c.For != 0:
		capture, err = api.SetCapture(ctx, c.For, c.Keep)
	default:
		capture, err = api.Capture(ctx)
	}
	if err != nil {
		return err
	}
	return c.print(capture, func(w io.Writer) {
		state := "Capture is off."
		if capture.On {
			state = "Capture is on until " + capture.EndsAt.Format(time.RFC3339) + "."
		}
		if !capture.KeepUntil.IsZero() {
			state += " Its cases are erased by " + capture.KeepUntil.Format(time.RFC3339) + "."
		}
		fmt.Fprintln(w, state)
	})
}

type policyReplayCmd struct {
	Remote    remoteFlags `embed:""`
	jsonFlag  `embed:""`
	Against   string   `placeholder:"POLICY" help:"With cases, the folder or name[@version] to compare with. By default the active version."`
	Candidate string   `arg:"" help:"A folder or name@version."`
	Cases     []string `arg:"" optional:"" help:"Files of cases, as for \"gavel eval\", to judge here. Without them the server replays captured traffic."`
}

func (c *policyReplayCmd) Run(ctx context.Context) error {
	replay := c.replayTraffic
	if len(c.Cases) > 0 {
		replay = c.replayCases
	}
	comparison, err := replay(ctx)
	if err != nil {
		return err
	}
	return c.printComparison(*comparison)
}

func (c *policyReplayCmd) replayCases(ctx context.Context) (*policyapi.Comparison, error) {
	base, candidate, err := loadPair(ctx, c.Remote, c.Against, c.Candidate)
	if err != nil {
		return nil, err
	}
	cases, err := eval.ReadCases(c.Cases...)
	if err != nil {
		return nil, err
	}
	cascade, err := newCascade()
	if err != nil {
		return nil, err
	}
	return eval.FlipsOnCases(ctx, cascade, base, candidate, cases)
}

func (c *policyReplayCmd) replayTraffic(ctx context.Context) (*policyapi.Comparison, error) {
	if c.Against != "" {
		return nil, errors.New("--against needs files of cases: captured traffic is compared with the verdicts that it got")
	}
	api, err := c.Remote.client()
	if err != nil {
		return nil, err
	}
	replay := policyapi.Replay{Policy: c.Candidate}
	if isFolder(c.Candidate) {
		candidate, err := prompts.Load(c.Candidate)
		if err != nil {
			return nil, err
		}
		replay = policyapi.Replay{Files: policyapi.FilesOf(candidate.Files)}
	}
	comparison, err := api.Replay(ctx, replay)
	return &comparison, err
}

func (f jsonFlag) printComparison(c policyapi.Comparison) error {
	return f.print(c, func(w io.Writer) {
		approved := 0
		for _, flip := range c.Flips {
			var codes []string
			for _, reason := range flip.To.Reasons {
				codes = append(codes, reason.Code)
			}
			if flip.To.Decision == verdicts.Approved {
				approved++
			}
			fmt.Fprintf(w, "%s -> %s\t%s\t%s\t%s\n", flip.From.Decision, flip.To.Decision, termtext.Line(flip.Tool),
				termtext.Line(flip.ID+" "+flip.Label), strings.Join(slices.Compact(codes), ", "))
		}
		fmt.Fprintf(w, "%s@%s flips %d of %s; ", c.Candidate.Name, c.Candidate.Version, c.Flipped, counted(c.Compared, "verdict"))
		if len(c.Flips) < c.Flipped {
			fmt.Fprintf(w, "of the first %d, ", len(c.Flips))
		}
		fmt.Fprintf(w, "%d newly approved.\n", approved)
		if c.Waiting+c.Skipped > 0 {
			fmt.Fprintf(w, "Not compared: %d waiting for a ruling, and %d that the shadow never judged.\n", c.Waiting, c.Skipped)
		}
	})
}

type policySaveTestCmd struct {
	Remote remoteFlags `embed:""`
	Expect string      `placeholder:"VERDICT" help:"APPROVED, BLOCKED or ESCALATE. By default what became of the call."`
	ID     string      `arg:"" help:"The verdict's id."`
	Dir    string      `arg:"" help:"The policy folder."`
}

func (c *policySaveTestCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.Dir, prompts.PolicyFile)); err != nil {
		return fmt.Errorf("%s is no policy folder: %w", c.Dir, err)
	}
	test, err := api.SaveTest(ctx, c.ID, verdicts.Decision(strings.ToUpper(c.Expect)))
	if err != nil {
		return err
	}
	return writeSavedTest(c.Dir, test)
}

func writeSavedTest(dir string, test policyapi.SavedTest) error {
	if err := prompts.WriteFiles(dir, map[string][]byte{test.File: []byte(test.Text)}); err != nil {
		return err
	}
	fmt.Printf("Saved %s, with secrets replaced. Read it for other private data before you share it.\n", filepath.Join(dir, test.File))
	return nil
}
