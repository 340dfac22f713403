package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gavel/client"
	"gavel/internal/testenv"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
)

func init() { scriptCommands["judgeby"] = scriptJudgeBy }

// TestEveryRouteAgrees sends one set of proposals by every way that there is to get a verdict.
func TestEveryRouteAgrees(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams(t, "testdata/routes", pythonPath(t), "REDIS="+testenv.Redis(t)))
}

// judgeby library|client|http FILE prints the verdict on each line of a file, under the policy in ./policy.
func scriptJudgeBy(ts *testscript.TestScript, _ bool, args []string) {
	policy, err := prompts.Load(ts.MkAbs("policy"))
	ts.Check(err)
	cascade, err := newCascade()
	ts.Check(err)
	ctx, api := context.Background(), client.New(ts.Getenv("GAVEL_URL"), ts.Getenv("GAVEL_KEY"))
	defer api.HTTP.CloseIdleConnections()
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		if args[0] == "http" {
			scriptHTTP(ts, false, []string{"200", "POST", "/v1/proposals?wait=1m", line})
			continue
		}
		var p proposals.Proposal
		ts.Check(proposals.Unmarshal([]byte(line), &p))
		var verdict any
		if args[0] == "client" {
			verdict, err = api.Judge(ctx, &p)
		} else if err = p.Normalise(); err == nil {
			verdict = cascade.Decide(ctx, prefilter.Input{Policy: policy, Proposal: &p, Now: time.Now()})
		}
		ts.Check(errors.Join(err, json.MarshalWrite(ts.Stdout(), verdict)))
	}
}
