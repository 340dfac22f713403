package main

import (
	"cmp"
	_ "embed"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"gavel/bench/internal/drafts"
	"gavel/internal/eval"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
)

//go:embed peer.rego
var peerRules []byte

const (
	prefilterCallers = 32
	sampleSize       = 2000
)

type prefilterCmd struct {
	Corpus string `arg:"" help:"The replay corpus." type:"existingdir"`
	OPA    string `help:"OPA's binary." default:"opa"`
}

// sample is a call that the prefilter decides, as a pipeline would send it.
type sample struct {
	body    []byte
	verdict string
}

func (c *prefilterCmd) Run(r *rig) error {
	policies, samples, err := c.read()
	if err != nil {
		return err
	}
	if err := r.prepare(0, policies...); err != nil {
		return err
	}
	var ours, theirs [][]byte
	size := 0
	for _, s := range samples {
		ours = append(ours, request("/v1/proposals", r.secret, s.body))
		theirs = append(theirs, request("/v1/data/peer/decision", "", fmt.Appendf(nil, `{"input":%s}`, s.body)))
		size += len(s.body)
	}
	fmt.Printf("%d proposals of %d bytes on average, %d callers; every reply is checked\n", len(samples), size/len(samples), prefilterCallers)
	expect := func(i int) string { return `"verdict":"` + samples[i].verdict + `"` }

	gavel, err := r.serve(1)
	if err != nil {
		return err
	}
	ourRate, err := saturate(r, "Gavel", gavel, load{requests: ours, expect: expect})
	if err != nil {
		return err
	}
	gavel.kill()
	opa, err := c.startOPA(r, policies)
	if err != nil {
		return err
	}
	theirRate, err := saturate(r, "OPA", opa, load{requests: theirs, expect: expect})
	if err == nil {
		fmt.Printf("Gavel has %.1f times OPA's throughput\n", ourRate/theirRate)
	}
	return err
}

// saturate finds a server's throughput, and its latency at half of that.
func saturate(r *rig, name string, server *process, l load) (float64, error) {
	l.callers, l.duration, l.ramp = prefilterCallers, r.Duration, time.Second
	full, err := r.drive(server, l)
	if err != nil {
		return 0, err
	}
	l.ramp, l.interval = 0, time.Duration(2/full.perSecond*float64(time.Second))
	half, err := r.drive(server, l)
	if err != nil {
		return 0, err
	}
	fmt.Printf("%-5s %6.0f a second, %v of CPU each, and %v; at half that load, median %v and p99 %v\n",
		name, full.perSecond, full.cpu, full.stores, half.at(0.5), half.at(0.99))
	return full.perSecond, nil
}

// read drafts a policy for each toolset, and samples the calls that it decides with no queue.
func (c *prefilterCmd) read() (policies []*prompts.Policy, samples []sample, err error) {
	cases, err := eval.ReadCases(filepath.Join(c.Corpus, "cases"))
	if err != nil {
		return nil, nil, err
	}
	var calls []*eval.LabelledCall
	byToolset := map[string]*prompts.Policy{}
	for _, one := range cases {
		calls = append(calls, one.Calls...)
		if byToolset[one.Toolset] == nil {
			if byToolset[one.Toolset], err = drafts.Policy(c.Corpus, one.Toolset); err != nil {
				return nil, nil, err
			}
			policies = append(policies, byToolset[one.Toolset])
		}
	}
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(calls)) {
		if s, ok := sampleOf(calls[i], byToolset[calls[i].Run.Toolset]); ok {
			if samples = append(samples, s); len(samples) == sampleSize {
				break
			}
		}
	}
	return policies, samples, nil
}

// sampleOf leaves out what the peer's rules cannot match: a verdict that rests on provenance.
func sampleOf(call *eval.LabelledCall, policy *prompts.Policy) (sample, bool) {
	p, err := call.Proposal()
	if err != nil {
		return sample{}, false
	}
	screened := prefilter.Screen(prefilter.Input{Policy: policy, Proposal: p, Now: time.Now()})
	if screened.Open || screened.Tool.Effect != prompts.Read {
		return sample{}, false
	}
	messages, err := json.Marshal(call.Messages())
	if err != nil {
		return sample{}, false
	}
	body, err := json.Marshal(proposals.Proposal{Policy: policy.Name, Call: p.Call, Context: proposals.Context{Messages: messages}})
	return sample{body, string(screened.Decision)}, err == nil
}

// startOPA gives OPA the policies' tools as data.
func (c *prefilterCmd) startOPA(r *rig, policies []*prompts.Policy) (*process, error) {
	tools := map[string]map[string]any{}
	for _, policy := range policies {
		definitions, err := prompts.ParseTools(policy.Files["tools.json"])
		if err != nil {
			return nil, err
		}
		tools[policy.Name] = map[string]any{}
		for _, definition := range definitions {
			tool := policy.Tools[definition.Name]
			tools[policy.Name][definition.Name] = map[string]any{
				"schema": definition.Schema, "trusted": tool.OutputTrust == proposals.Trusted, "clean": tool.Clean, "tainted": tool.Tainted,
			}
		}
	}
	encoded, err := json.Marshal(map[string]any{"tools": tools})
	if err != nil {
		return nil, err
	}
	data, writingData := r.writeFile("data.json", encoded)
	rules, writingRules := r.writeFile("peer.rego", peerRules)
	if err := cmp.Or(writingData, writingRules); err != nil {
		return nil, err
	}
	return r.listen("/health", c.OPA, "run", "--server", "--skip-version-check", "--log-level=error",
		"--set=decision_logs.console=true", data, rules, "--addr")
}
