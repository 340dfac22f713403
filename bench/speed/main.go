// Command speed measures Gavel's speed through its binary, each figure beside its baseline, all on loopback.
// It needs Linux and redis-server. Run it from the checkout, on a quiet machine.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"github.com/alecthomas/kong"
)

// options are shared by every figure.
type options struct {
	Gavel    string        `help:"A built gavel. Without one, the checkout is built." type:"existingfile"`
	Duration time.Duration `help:"The length of each timed phase." default:"10s"`
	Postgres bool          `help:"Keep the ledger in a new PostgreSQL, and not in SQLite."`
	Distance time.Duration `help:"Add this much to each round trip to PostgreSQL, by means of a proxy."`
}

var cli struct {
	options
	Prefilter prefilterCmd `cmd:"" help:"Prefilter verdicts over HTTP, against OPA."`
	Roundtrip roundtripCmd `cmd:"" help:"The queued round trip when idle, against asynq as it comes."`
	Inflight  inflightCmd  `cmd:"" help:"Queued verdicts a second, with 500 in flight at a judge that takes 500 ms."`
	Kill      killCmd      `cmd:"" help:"The time to answer a killed worker's proposals."`
	Context   contextCmd   `cmd:"" help:"Time and memory for contexts of 10 KB, 100 KB and 1 MB."`
	Waiters   waitersCmd   `cmd:"" help:"Memory and idle CPU with 10,000 waiting callers."`
	Tasks     tasksCmd     `cmd:"" help:"CPU for each call in tasks of 0.1, 1 and 10 MiB."`
	Clients   clientsCmd   `cmd:"" help:"A guarded call through each client, in tasks of 0.1 and 10 MiB."`
	Growth    growthCmd    `cmd:"" help:"The ledger's size after a task of 300 calls."`
	Floods    floodsCmd    `cmd:"" help:"Floods of large requests, under a memory cap of 2 GiB."`
	Fairness  fairnessCmd  `cmd:"" help:"One tenant's call while another's large calls wait for the judge."`
	Frozen    frozenCmd    `cmd:"" help:"Replies while PostgreSQL does not answer."`
	Hang      hangCmd      `cmd:"" hidden:""`
}

func main() {
	command := kong.Parse(&cli)
	command.FatalIfErrorf(run(command))
}

func run(command *kong.Context) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r := &rig{options: cli.options, ctx: ctx}
	if command.Command() == "hang <redis>" {
		return command.Run(r)
	}
	var err error
	if r.dir, err = os.MkdirTemp("", "gavel-speed-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)
	defer r.stop()
	if r.Gavel == "" {
		r.Gavel = filepath.Join(r.dir, "gavel")
		if output, err := exec.Command("go", "build", "-o", r.Gavel, "gavel/cmd/gavel").CombinedOutput(); err != nil {
			return fmt.Errorf("build gavel: %w\n%s", err, output)
		}
	}
	fmt.Printf("%d cores, shared by the servers and the load\n", runtime.NumCPU())
	return command.Run(r)
}
