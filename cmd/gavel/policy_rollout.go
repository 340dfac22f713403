package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"gavel/verdicts/policyapi"
)

type policyShadowCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Report   bool   `xor:"do" help:"Report on the named version's run, even a past one, and start none."`
	Stop     bool   `xor:"do" help:"End the run."`
	Version  string `arg:"" name:"name[@version]" help:"With a version, start a run. Without, report on the current one."`
}

func (c *policyShadowCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	name, version, _ := strings.Cut(c.Version, "@")
	switch {
	case c.Stop:
		return c.printStatus(api.StopShadow(ctx, name))
	case version != "" && !c.Report:
		return c.printStatus(api.StartShadow(ctx, name, version))
	}
	report, err := api.ShadowReport(ctx, name, version)
	if err != nil {
		return err
	}
	return c.printComparison(report)
}

type policyActivateCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Version  string `arg:"" name:"name@version" help:"A stored version, or name@shadow."`
}

func (c *policyActivateCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	name, version, _ := strings.Cut(c.Version, "@")
	return c.printStatus(api.ActivatePolicy(ctx, name, version))
}

type policyRollbackCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Name     string `arg:"" help:"The policy's name."`
}

func (c *policyRollbackCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	return c.printStatus(api.RollBackPolicy(ctx, c.Name))
}

func (f jsonFlag) printStatus(status policyapi.Status, err error) error {
	if err != nil {
		return err
	}
	return f.print(status, func(w io.Writer) { fmt.Fprintln(w, describeStatus(status)) })
}

func describeStatus(s policyapi.Status) string {
	text := fmt.Sprintf("%s@%s is active", s.Name, s.Active)
	if s.Shadow != "" {
		text += fmt.Sprintf(", with %s in shadow", s.Shadow)
	}
	if s.Previous != "" {
		text += fmt.Sprintf(". \"gavel policy rollback %s\" returns to %s", s.Name, s.Previous)
	}
	return text + "."
}
