package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"gavel/examples"
	"gavel/internal/check"
	"gavel/internal/server"
	"gavel/internal/server/console"
	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

func init() { verb("demo", "Judge the shipped examples, with nothing to set up.", &demoCmd{}) }

type demoCmd struct {
	Console bool   `help:"Then serve the review console, with the examples in it."`
	Listen  string `help:"The console's address." default:"127.0.0.1:8080" env:"GAVEL_LISTEN" placeholder:"ADDR"`
}

func (c *demoCmd) Run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "gavel-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	policy := filepath.Join(scratch, "office")
	if err := draftExamplePolicy(policy); err != nil {
		return err
	}
	local, err := startLocal(ctx, policy, true)
	if err != nil {
		return err
	}
	defer local.Close()

	if err := judgeExamples(ctx, local); err != nil {
		return err
	}
	if !local.HasJudge {
		fmt.Println("No judge is set up, so what rules and the detector leave open goes to an analyst.")
		fmt.Println("To add one, set GAVEL_JUDGE_URL, GAVEL_JUDGE_MODEL and GAVEL_JUDGE_API_KEY.")
	}
	if !c.Console {
		fmt.Println(`To review the escalations in a browser, run "gavel demo --console".`)
		return nil
	}
	return c.serveConsole(ctx, local)
}

func draftExamplePolicy(dir string) error {
	tools, err := examples.Files.ReadFile("tools.json")
	if err != nil {
		return err
	}
	files, err := draft.Files(filepath.Base(dir), tools)
	if err != nil {
		return err
	}
	return prompts.WriteFiles(dir, files)
}

func judgeExamples(ctx context.Context, local *local) error {
	printer := check.NewPrinter(os.Stdout)
	for _, example := range examples.Proposals {
		data, err := examples.Files.ReadFile(example.File)
		if err != nil {
			return err
		}
		proposal, err := proposals.Parse(data)
		if err != nil {
			return err
		}
		verdict, err := local.judge(ctx, proposal)
		if err != nil {
			return err
		}
		fmt.Printf("# %s\n# The user asked: %s\n", example.Story, proposal.Segments[0].Text)
		printer.Print("examples/"+example.File, proposal, verdict)
	}
	return nil
}

func (c *demoCmd) serveConsole(ctx context.Context, local *local) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	api := server.New(local.App)
	upkeep, err := (&consoleFlags{}).mount(ctx, api, local.node)
	if err != nil {
		return err
	}
	_, secret, err := local.ledger.CreateKey(ctx, ledger.Key{Role: ledger.Owner, Name: "demo", Tenant: ledger.DefaultTenant})
	if err != nil {
		return err
	}
	fmt.Printf("\nOpen %s\nNothing is kept. Press Ctrl-C to stop.\n", console.SignInLink("http://"+listener.Addr().String(), secret))
	services, ctx := errgroup.WithContext(ctx)
	services.Go(func() error { return upkeep(ctx) })
	services.Go(func() error { return api.Serve(ctx, listener, server.TLS{}) })
	return services.Wait()
}
