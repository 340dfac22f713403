package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"gavel/internal/termtext"
	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

type policyPushCmd struct {
	Remote   remoteFlags `embed:""`
	Note     string      `short:"m" help:"Why this version exists."`
	Shadow   bool        `xor:"then" help:"Start a shadow run of it."`
	Activate bool        `xor:"then" help:"Activate it."`
	Dir      string      `arg:"" help:"The policy folder."`
}

// Run prints name@version alone on stdout, for the next command.
func (c *policyPushCmd) Run(ctx context.Context) error {
	policy, err := prompts.Load(c.Dir)
	if err != nil {
		return err
	}
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	pushed, err := api.PushPolicy(ctx, policyapi.Push{Files: policyapi.FilesOf(policy.Files), Note: c.Note})
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", pushed.Name, pushed.Version)
	outcome := "Stored"
	if !pushed.New {
		outcome = "Stored already"
	}
	fmt.Fprintf(os.Stderr, "%s; %s passed.\n", outcome, counted(len(pushed.Checks.Tests), "test"))
	if !pushed.Checks.Screened {
		fmt.Fprintln(os.Stderr, "The tools' definitions were not screened: the server's detector is off.")
	}
	move := api.StartShadow
	if c.Activate {
		move = api.ActivatePolicy
	} else if !c.Shadow {
		return nil
	}
	status, err := move(ctx, pushed.Name, pushed.Version)
	if err == nil {
		fmt.Fprintln(os.Stderr, describeStatus(status))
	}
	return err
}

type policyListCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
}

func (c *policyListCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	policies, err := api.Policies(ctx)
	if err != nil {
		return err
	}
	return c.print(policies, func(w io.Writer) {
		fmt.Fprintln(w, "NAME\tACTIVE\tSHADOW\tPREVIOUS")
		for _, p := range policies {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", p.Name, cmp.Or(p.Active, "-"), cmp.Or(p.Shadow, "-"), cmp.Or(p.Previous, "-"))
		}
	})
}

type policyLogCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Name     string `arg:"" help:"The policy's name."`
}

func (c *policyLogCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	versions, err := api.PolicyLog(ctx, c.Name)
	if err != nil {
		return err
	}
	return c.print(versions, func(w io.Writer) { printVersions(w, versions...) })
}

func printVersions(w io.Writer, versions ...policyapi.Version) {
	fmt.Fprintln(w, "VERSION\tUSE\tSTORED\tAUTHOR\tNOTE")
	for _, v := range versions {
		use := "-"
		if v.Active {
			use = "active"
		} else if v.Shadow {
			use = "shadow"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", v.Version, use, v.CreatedAt.Format(time.RFC3339), termtext.Line(v.Author), termtext.Line(v.Note))
	}
}

type policyShowCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Version  string `arg:"" name:"name[@version]" help:"By default the active version."`
}

func (c *policyShowCmd) Run(ctx context.Context) error {
	version, err := fetchVersion(ctx, c.Remote, c.Version)
	if err != nil {
		return err
	}
	if err := c.print(version, func(w io.Writer) { printVersions(w, version) }); err != nil || c.JSON {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(version.Files)) {
		if text := version.Files[name]; name == prompts.PolicyFile || name == prompts.PromptFile {
			fmt.Printf("\n==> %s\n%s", name, termtext.Safe(text))
		} else {
			fmt.Printf("\n==> %s, %d bytes\n", termtext.Line(name), len(text))
		}
	}
	return nil
}

type policyDiffCmd struct {
	Remote remoteFlags `embed:""`
	From   string      `arg:"" help:"A folder or name[@version]. Alone, it is compared with the active version."`
	To     string      `arg:"" optional:"" help:"A folder or name[@version]."`
}

func (c *policyDiffCmd) Run(ctx context.Context) error {
	if c.To == "" {
		c.From, c.To = "", c.From
	}
	from, to, err := loadPair(ctx, c.Remote, c.From, c.To)
	if err == nil {
		fmt.Print(termtext.Safe(prompts.Diff(from.Files, to.Files)))
	}
	return err
}

// loadPair loads a candidate and what to compare it with: by default the active version of the same name.
func loadPair(ctx context.Context, remote remoteFlags, base, candidate string) (from, to *prompts.Policy, err error) {
	if to, err = loadPolicy(ctx, remote, candidate); err != nil {
		return nil, nil, err
	}
	from, err = loadPolicy(ctx, remote, cmp.Or(base, to.Name+"@active"))
	return from, to, err
}

type policyPullCmd struct {
	Remote  remoteFlags `embed:""`
	Version string      `arg:"" name:"name[@version]" help:"By default the active version."`
	Dir     string      `arg:"" help:"The folder to write."`
}

func (c *policyPullCmd) Run(ctx context.Context) error {
	version, err := fetchVersion(ctx, c.Remote, c.Version)
	if err != nil {
		return err
	}
	if err := prompts.WriteFiles(c.Dir, version.Files.Bytes()); err != nil {
		return err
	}
	fmt.Printf("Wrote %s@%s to %s.\n", version.Name, version.Version, c.Dir)
	return nil
}
