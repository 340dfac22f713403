// Command gavel judges AI agents' tool calls before they run.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"gavel/internal/refusal"
	"gavel/internal/termtext"
)

// Exit statuses that mean the same for every verb.
const (
	exitError = 1
	exitUsage = 2
)

// exitStatus ends a verb with a status and no message of its own.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// verbs collects the commands. Each verb's file adds its own.
var verbs = map[string]kong.Option{}

// verb adds a command, whose Run method may take a context.Context that ends on SIGINT or SIGTERM.
func verb(name, help string, command any) {
	verbs[name] = kong.DynamicCommand(name, help, "", command)
}

// grammar gives the verb that the arguments name, or else all. Reading every verb's flags would slow each hook call.
func grammar(args []string) (commands []kong.Option) {
	if len(args) > 0 && verbs[args[0]] != nil {
		return []kong.Option{verbs[args[0]]}
	}
	for _, name := range slices.Sorted(maps.Keys(verbs)) {
		commands = append(commands, verbs[name])
	}
	return commands
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&struct{}{}, append(grammar(args),
		kong.Name("gavel"),
		kong.Description("Gavel judges AI agents' tool calls before they run."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "gavel: %s\nRun \"gavel --help\" for usage.\n", termtext.Safe(err.Error()))
		return exitUsage
	}
	err = command.Run()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "gavel: %s\n", termtext.Safe(refusal.ForOperator(err)))
		return exitError
	}
	return 0
}
